"""--resume, given a results file that another program has changed."""

import resource
from pathlib import Path

import h5py
import numpy as np
import pytest

from program import HOST, measure, oxbench, table

DOTS = ["--kernel", "dot", "--backend", HOST, "-o", "r.h5"]
TEXT = h5py.string_dtype()
HUGE = {"shape": (2**28,), "chunks": (1024,)}
DAMAGE = [
    ("results/n", {"data": [1.5, 2.5]}, "/results/n does not hold signed 64-bit integers"),
    ("results/n", {"data": [1, 2**63], "dtype": "u8"}, "/results/n does not hold signed"),
    (
        "results/gflops",
        {"data": ["a", "b"], "dtype": TEXT},
        "/results/gflops does not hold doubles",
    ),
    ("results/status", {"data": [1, 2]}, "/results/status does not hold text"),
    ("results/n", {"data": [[1], [2]]}, "/results/n is not a column"),
    ("results/n", {"data": [1, 2, 3]}, "differ in length: kernel has 2, and n 3"),
    ("results/n", {"shape": (2,), "dtype": "i8"}, "/results/n declares a length of 2"),
    ("results/kernel", {**HUGE, "dtype": TEXT}, "/results/kernel declares a length of 268435456"),
    ("samples/row", {"data": np.zeros(2**20, "i8"), "compression": 9}, "/samples/row declares"),
    ("results/n", None, "could not find a dataset /results/n"),
    ("deck", {**HUGE, "dtype": TEXT}, "/deck is not a single text"),
]


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))


def refusal():
    before = Path("r.h5").read_bytes()
    done = oxbench("run", *DOTS, "--resume", status=2, preexec_fn=cap_memory)
    assert Path("r.h5").read_bytes() == before
    (line,) = done.stderr.splitlines()
    assert line.startswith("oxbench: cannot resume r.h5: ")
    return line


def test_a_wrong_column_is_refused_by_name_before_memory_is_taken():
    measure(*DOTS, "--size", "1,2")
    whole = Path("r.h5").read_bytes()
    for name, dataset, cause in DAMAGE:
        Path("r.h5").write_bytes(whole)
        with h5py.File("r.h5", "r+") as file:
            del file[name]
            if dataset:
                file.create_dataset(name, **dataset)
        assert cause in refusal()


@pytest.mark.parametrize("value", [[], [1, 2]])
def test_an_attribute_is_one_value(value):
    measure(*DOTS, "--size", 1)
    with h5py.File("r.h5", "r+") as file:
        file["provenance/run"].attrs["seed"] = value
    assert "the attribute seed is not a single value" in refusal()


def test_a_compressed_file_resumes():
    measure(*DOTS, "--size", "1:50:+1")
    with h5py.File("r.h5", "r+") as file:
        for name in ("results/n", "results/m", "results/kernel", "samples/row"):
            values, dtype = file[name][:], file[name].dtype
            del file[name]
            file.create_dataset(name, data=values, dtype=dtype, compression=9)
    measure(*DOTS, "--size", "1:51:+1", "--resume")
    assert [row["n"] for row in table("r.h5")] == list(range(1, 52))
