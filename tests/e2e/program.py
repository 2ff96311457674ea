"""Runs the build in OXBENCH_BIN_DIR as a user would."""

import functools
import json
import os
import subprocess
import sys
from pathlib import Path

import h5py
import pytest

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("OXBENCH_BIN_DIR", ROOT / "build/openmp/bin")).resolve()
ANALYZE = [sys.executable, "-m", "oxbench"]
BRIEF = ["--min-time", "0", "--max-time", "0"]
CORES = len(os.sched_getaffinity(0))
# Variables and not options, which another MPI's mpirun would refuse.
FOR_OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}


def command(*arguments, ranks=0, name="oxbench", binding="none"):
    launcher = ["mpirun", "-n", ranks, "--bind-to", binding] if ranks else []
    return [str(word) for word in (*launcher, BIN / name, *arguments)]


def environment(**variables):
    """The user's, without what would choose threads for us."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("OMP_")}
    given = {name: str(value) for name, value in variables.items()}
    return {**kept, **FOR_OPEN_MPI, **given}


def run(words, status=0, env=None, **options):
    options = {"input": "", "stdout": subprocess.PIPE, **options}
    done = subprocess.run(
        words,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        env=environment(**(env or {})),
        timeout=600,
        check=False,
        **options,
    )
    assert status in (None, done.returncode), f"{done.returncode}: {done.stderr}{done.stdout}"
    return done


def oxbench(*arguments, ranks=0, name="oxbench", binding="none", **options):
    return run(command(*arguments, ranks=ranks, name=name, binding=binding), **options)


def parse_rows(text):
    return [json.loads(line) for line in text.splitlines()]


def measure(*arguments, **options):
    """The rows of a run that samples each case once, unless told otherwise."""
    return parse_rows(oxbench("run", *BRIEF, "--format", "json", *arguments, **options).stdout)


def plan(*arguments, **options):
    return parse_rows(oxbench("run", "--dry-run", "--format", "json", *arguments, **options).stdout)


def faulty(fault, *arguments, rank="", **options):
    """Measures with tests/support/faulty_main.cpp."""
    variables = {"OXBENCH_FAULT": fault, "OXBENCH_FAULT_RANK": rank}
    return measure(*arguments, name="oxbench_faulty", env=variables, **options)


def descendants(pid):
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in map(int, children.read_text().split()):
            yield child
            yield from descendants(child)


def pid_of(job, rank):
    marks = {f"PMIX_RANK={rank}".encode(), f"PMI_RANK={rank}".encode()}
    for pid in descendants(job.pid):
        if marks & set(Path(f"/proc/{pid}/environ").read_bytes().split(b"\0")):
            return pid
    raise LookupError(f"no rank {rank}")


def table(path, name="results"):
    """A group of a results file, as one dict for each line."""
    with h5py.File(path, locking=False) as file:
        columns = {
            key: (column.asstr() if column.dtype == object else column)[:].tolist()
            for key, column in file[name].items()
        }
    assert len({len(values) for values in columns.values()}) == 1
    return [dict(zip(columns, line)) for line in zip(*columns.values())]


@functools.cache
def listing():
    return oxbench("list").stdout


def backends():
    return listing().split("backends: ")[1].split()[0].split(",")


def variants(*names):
    """These, less `vendor` where the build has none."""
    lacks_vendor = "no Kokkos Kernels" in listing()
    return ",".join(name for name in names if not (name == "vendor" and lacks_vendor))


def needs(backend):
    return pytest.mark.skipif(backend not in backends(), reason=f"the build has no {backend}")


DEVICE = next((name for name in backends() if name in ("cuda", "hip", "sycl")), None)
needs_device = pytest.mark.skipif(DEVICE is None, reason="the build has no device backend")
HOST = "openmp" if "openmp" in backends() else "serial"
