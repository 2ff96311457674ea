"""The build's device, whichever it is, against Serial."""

import h5py
import pytest

from expected import assert_all_ok
from program import ANALYZE, DEVICE, measure, needs, needs_device, run, table

pytestmark = needs_device

EVERY_FORM = {
    "stream,daxpy": ["--variant", "tuned,naive", "--size", "1,1025,300007"],
    "gemm": ["--variant", "tuned,naive,portable", "--size", "1,129x65x33,24x8x8200,301"],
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
    options = ["--kernel", "daxpy,gemm,invert", "--size", 9, "--variant", "tuned,vendor"]
    rows = measure(*options, "--backend", DEVICE, "--launch", "fenced,graph")
    for row in rows:
        if row["launch"] == "graph":
            assert (row["status"], "has no graphs" in row["message"]) == ("skipped", True)
        elif row["variant"] == "vendor":
            assert (row["status"], "does not call" in row["message"]) == ("skipped", True)
        else:
            assert (row["status"], row["power_w"], row["gpu_clock_mhz"]) == ("ok", None, None)
    assert {r["implementation"] for r in rows if (r["kernel"], r["status"]) == ("gemm", "ok")} == {
        "portable"
    }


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
