"""The build's device, whichever it is, against Serial."""

import os
import re

import h5py
import pytest

from expected import assert_all_ok, measurable
from program import ANALYZE, DEVICE, HOST, measure, needs, needs_device, oxbench, run, table

pytestmark = needs_device

EVERY_FORM = {
    "stream,daxpy": ["--variant", "tuned,naive", "--size", "1,1025,300007"],
    "gemm": ["--variant", "tuned,naive,portable,emulated", "--size", "1,129x65x33,24x8x8200,301"],
    "invert": ["--size", "1,67,300"],
    "peak,intensity,ilp,concurrency,branch": ["--parameter", 4, "--size", 1001],
    "latency": ["--parameter", 4096, "--size", 1001],
}
ROUNDING = {"f64": 1e-10, "i32": 0, "i8": 0, "f8": 0.05}


def case(row):
    return tuple(row[name] for name in ("kernel", "variant", "type", "size", "parameter"))


@needs("serial")
@pytest.mark.parametrize("kernels", EVERY_FORM)
def test_checksums_agree_with_serials_in_every_type_and_data_mode(kernels):
    options = [
        "--kernel",
        kernels,
        *EVERY_FORM[kernels],
        "--type",
        "f64,f32,i32,f16,bf16,tf32,f8,i8",
    ]
    options += ["--data", "resident,pageable,pinned,pipelined"]
    rows = measure(*options, "--backend", f"serial,{DEVICE}")
    assert_all_ok(rows)
    serial = {case(row): row["checksum"] for row in rows if row["backend"] == "serial"}
    on_device = [row for row in rows if row["backend"] == DEVICE]
    assert {case(row) for row in on_device} == set(serial)
    for row in on_device:
        # The tour of `latency` has a step for each line of the backend's cache.
        if row["kernel"] != "latency":
            rounding = ROUNDING.get(row["type"], 1e-3)
            assert row["checksum"] == pytest.approx(serial[case(row)], rounding, rounding), row


@pytest.mark.parametrize("buffers", ["auto", "pinned"])
def test_ranks_pass_the_devices_memory(buffers):
    options = ["--kernel", "gemm,allreduce,pingpong", "--size", 300, "--mpi-buffers", buffers]
    assert_all_ok(measure(*options, "--backend", DEVICE, "--threads", 1, ranks=2))


@pytest.mark.skipif(DEVICE == "cuda", reason="CUDA lacks none of this")
def test_what_the_backend_lacks_is_skipped_with_its_reason():
    options = ["--size", 9, "--backend", DEVICE]
    rows = measure("--kernel", "daxpy,gemm,invert", *options, "--launch", "fenced,graph")
    rows += measure("--kernel", "invert", *options, "--variant", "tuned,vendor")
    for row in rows:
        if row["launch"] == "graph":
            assert (row["status"], "has no graphs" in row["message"]) == ("skipped", True)
        elif row["variant"] == "vendor":
            assert (row["status"], "no vendor's LAPACK" in row["message"]) == ("skipped", True)
        else:
            assert (row["status"], row["power_w"], row["gpu_clock_mhz"]) == ("ok", None, None)
    assert {r["implementation"] for r in rows if (r["kernel"], r["status"]) == ("gemm", "ok")} == {
        "portable"
    }


def needs_vendor_library():
    """Returns its name. Where MKLROOT is set, a SYCL build must have found oneMKL."""
    library = {"cuda": "cuBLAS", "hip": "rocBLAS", "sycl": "oneMKL"}[DEVICE]
    options = ["--kernel", "daxpy", "--size", 9, "--backend", DEVICE, "--variant", "tuned,vendor"]
    message = measure(*options)[-1]["message"]
    assert not (message == "this build has no oneMKL" and "MKLROOT" in os.environ)
    if message in (f"this build has no {library}", "oneMKL has no code for this device"):
        pytest.skip(message)
    return library


def test_the_vendors_blas_validates_and_is_named():
    library = needs_vendor_library()
    options = ["--kernel", "daxpy,dot,gemm", "--type", "f64,f32,f16,bf16,i8", "--size", "16,304"]
    options += ["--backend", DEVICE, "--variant", "vendor"]
    rows = measure(*options, "--launch", "fenced,queued") + measure(*options, "--data", "pipelined")
    rows = measurable(rows)
    assert_all_ok(rows)
    assert all(row["implementation"].startswith(library) for row in rows)
    assert {(row["kernel"], row["type"]) for row in rows} >= {
        (kernel, type_) for kernel in ("daxpy", "dot", "gemm") for type_ in ("f64", "f32")
    }


@pytest.mark.parametrize(
    ("backend", "name", "value", "changed"),
    [
        ("cuda", "NVIDIA_TF32_OVERRIDE", "1", "f32"),
        ("cuda", "NVIDIA_TF32_OVERRIDE", "0", "tf32"),
        ("cuda", "CUBLAS_EMULATE_DOUBLE_PRECISION", "1", "f64"),
        ("hip", "HIPBLASLT_EMULATE_DOUBLE_PRECISION", "1", "f64"),
        ("sycl", "MKL_BLAS_COMPUTE_MODE", "FLOAT_TO_BF16", "f32"),
    ],
)
def test_a_variable_that_changes_the_vendors_arithmetic_is_named(backend, name, value, changed):
    if backend != DEVICE:
        pytest.skip(f"the build has no {backend}")
    needs_vendor_library()
    options = ["--kernel", "gemm", "--type", f"{changed},bf16", "--size", 256, "--backend", DEVICE]
    rows = measure(*options, "--variant", "tuned,vendor", env={name: value})
    (row,) = [row for row in rows if row["status"] != "ok"]
    assert (row["variant"], row["type"], row["status"]) == ("vendor", changed, "skipped")
    assert name in row["message"]


@needs("cuda")
def test_only_a_build_for_an_older_gpu_has_that_note():
    info = oxbench("info").stdout
    found = re.search(r"gpu_compute_capability +(\d+)\.(\d)", info)
    older = int(re.search(r"gpu_arch +(\d+)", info)[1]) < int(found[1] + found[2])
    rows = measure("--kernel", "triad,gemm", "--size", 99, "--backend", f"{HOST},cuda")
    assert_all_ok(rows)
    for row in rows:
        assert ("older-gpu-build" in row["notes"]) == (older and row["backend"] == "cuda")


@needs("sycl")
def test_a_device_that_is_no_gpu_is_never_called_one():
    options = ["--kernel", "triad,gemm", "--size", "8,64", "--data", "resident,pinned"]
    rows = measure(*options, "-o", "r.h5")
    with h5py.File("r.h5") as file:
        if "gpu" in file["provenance/machine"].attrs:
            pytest.skip("SYCL has a GPU here")
    assert {row["device"] for row in rows if row["backend"] == "sycl"} == {"other"}
    assert {line["gpu_uuid"] for line in table("r.h5", "rank_times")} == {""}
    summary = run([*ANALYZE, "summary", "--all", "r.h5"]).stdout
    assert "the SYCL device is" in summary
    assert "GPU" not in summary.replace("the cores or the GPU", "")
