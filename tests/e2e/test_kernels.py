"""Every kernel is right in every form, and a wrong one is caught."""

import itertools

import h5py
import numpy as np
import pytest

from expected import assert_all_ok, assert_checksum, inputs, measurable
from program import (
    DEVICE,
    HOST,
    backends,
    faulty,
    measure,
    needs,
    needs_device,
    plan,
    table,
    variants,
)

EVERY_VARIANT = variants("tuned", "naive", "portable", "vendor")
OUTPUTS = {
    "copy": lambda a, b: a,
    "scale": lambda a, b: 0.4 * a,
    "add": lambda a, b: a + b,
    "triad": lambda a, b: a + 0.4 * b,
    "daxpy": lambda a, b: 0.4 * a + b,
    "dot": lambda a, b: np.array([a @ b]),
}
VECTORS = ",".join(OUTPUTS)
PROBES = {
    "peak": 16,
    "intensity": 2,
    "ilp": 4,
    "concurrency": 5,
    "branch": 7,
    "latency": 4096,
    "clock": 3,
}


def test_vector_checksums_are_numpys():
    options = ["--kernel", VECTORS, "--variant", EVERY_VARIANT, "--type", "f64,f32"]
    rows = measurable(measure(*options, "--size", "1,3,1025,100003", "--seed", 7))
    assert_all_ok(rows)
    ours = {(r["kernel"], r["backend"], r["variant"]) for r in rows if r["variant"] != "vendor"}
    assert ours == set(itertools.product(OUTPUTS, backends(), ["tuned", "naive"]))
    for row in rows:
        a, b = (inputs(7, operand, row["n"], row["type"]) for operand in (0, 1))
        assert_checksum(row, OUTPUTS[row["kernel"]](a, b))


def test_gemm_checksums_are_numpys():
    options = [
        "--kernel",
        "gemm",
        "--variant",
        EVERY_VARIANT,
        "--type",
        "f64,f32,i32,f16,bf16,tf32,f8,i8",
    ]
    rows = measurable(measure(*options, "--size", "1x1x1,129x65x33,1x4096x1,211,48x16x160"))
    assert_all_ok(rows)
    assert len([row for row in rows if row["variant"] != "vendor"]) == 3 * 8 * 5 * len(backends())
    for row in rows:
        m, n, k = row["m"], row["n"], row["k"]
        a = inputs(1, 0, m * k, row["type"]).reshape((m, k), order="F")
        b = inputs(1, 1, k * n, row["type"]).reshape((k, n), order="F")
        assert_checksum(row, a @ b)


def test_streaming_stores_validate_beyond_the_cache():
    rows = measure("--kernel", "stream", "--backend", HOST)
    assert_all_ok(rows)
    assert not any("in-cache" in row["notes"] for row in rows)


@pytest.mark.parametrize("fault", ["nothing", "wrong", "nan"])
def test_a_faulty_kernel_fails(fault):
    options = ["--kernel", f"{VECTORS},gemm,invert", "--type", "f64,f32,i32,f16,bf16,tf32,f8,i8"]
    rows = faulty(fault, *options, "--size", 67, "--data", "resident,pinned", status=1)
    assert {row["kernel"] for row in rows} == {*OUTPUTS, "gemm", "invert"}
    for row in rows:
        assert row["status"] == "failed", row
        assert "wrong result" in row["message"]
        assert row["gflops"] is row["gbytes_per_s"] is row["time_median_s"] is None


@pytest.mark.parametrize("probe", PROBES)
def test_a_probe_validates_and_a_faulty_one_fails(probe):
    options = ["--kernel", probe, "--parameter", PROBES[probe], "--size", 1001]
    assert_all_ok(measure(*options, "--type", "f64,f32,i32"))
    for fault in ("nothing", "wrong", "nan"):
        rows = faulty(fault, *options, "--type", "f64,f32,i32", status=1)
        assert {row["status"] for row in rows} == {"failed"}


def test_the_peak_has_vectors_as_wide_as_gemms_whatever_the_builds_flags():
    options = ["--kernel", "peak,gemm", "--variant", "tuned", "--size", 300]
    peak, gemm = measure(*options, "--backend", HOST)
    bits = {"avx2": 256, "avx512": 512}.get(gemm["implementation"], "")
    assert peak["implementation"].endswith(f"{bits}-bit vectors")


def test_a_step_of_the_clock_is_one_addition_of_each_thread():
    options = ["--kernel", "clock", "--size", 1000, "--parameter", 16]
    rows = measure(*options, "--backend", ",".join(backends()))
    assert {row["device"] for row in rows} == {"host"}
    for row in rows:
        assert row["ns_per_step"] * 16 * 63 == pytest.approx(1e9 * row["time_median_s"])


def test_a_long_f32_dot_passes_and_zero_or_half_of_it_fails():
    # Both are past 2^24, where a plain f32 sum stalls. SYCL's CPU device reduces very slowly.
    size = "2^26" if DEVICE == "sycl" else "2^28"
    options = ["--kernel", "dot", "--type", "f32", "--size", size, "--backend", backends()[-1]]
    rows = measure(*options, "--variant", "tuned,naive", status=None)
    if rows[0]["status"] == "skipped":
        pytest.skip(rows[0]["message"])
    assert_all_ok(rows)
    for fault in ("zero", "half"):
        assert faulty(fault, *options, status=1)[0]["status"] == "failed"


def test_a_long_narrow_sum_on_a_cpu_gets_no_allowance_for_tensor_cores():
    options = ["--kernel", "gemm", "--type", "f16,tf32", "--backend", HOST]
    assert_all_ok(measure(*options, "--size", "4x4x1000000", "--variant", "tuned,naive"))
    rows = faulty("zero", *options, "--size", "64x64x1000000", status=1)
    assert [row["status"] for row in rows] == ["failed", "failed"]


def test_the_verdict_does_not_depend_on_the_number_of_calls():
    options = ["--kernel", "stream,daxpy,gemm", "--type", "f32", "--size", 3]
    options += ["--backend", backends()[0]]
    few = measure(*options)
    many = measure(*options, "--min-time", 0.5, "--max-time", 0.5)
    assert_all_ok(few + many)
    assert [row["checksum"] for row in few] == [row["checksum"] for row in many]
    assert min(row["samples"] for row in many) > max(row["samples"] for row in few)


def test_counts_are_exact_past_32_bits():
    (triad,) = plan("--kernel", "triad", "--size", "2^30", "--backend", HOST)
    (gemm,) = plan("--kernel", "gemm", "--size", 65536, "--backend", HOST)
    assert triad["bytes"] == triad["memory_bytes"] == 3 * 8 * 2**30
    assert (gemm["flops"], gemm["bytes"]) == (2 * 65536**3, 3 * 8 * 65536**2)


def test_rates_follow_from_the_saved_samples():
    (row,) = measure(
        *("--kernel", "triad", "--size", 5000, "--backend", HOST, "-o", "r.h5"),
        *("--min-time", 0.2, "--max-time", 1),
    )
    times = [sample["time_s"] for sample in table("r.h5", "samples")]
    assert (row["samples"], row["time_min_s"]) == (len(times), min(times))
    assert row["time_low_s"] <= row["time_median_s"] == np.median(times) <= row["time_high_s"]
    assert row["gbytes_per_s"] == pytest.approx(24 * 5000 / np.median(times) / 1e9)
    assert "in-cache" in row["notes"]


def test_launch_modes_agree_and_only_cuda_has_graphs():
    rows = measure("--kernel", "daxpy,dot,gemm", "--size", 99, "--launch", "fenced,queued,graph")
    for row in rows:
        if row["launch"] == "graph" and row["backend"] != "cuda":
            assert (row["status"], "has no graphs" in row["message"]) == ("skipped", True)
        else:
            first = next(other for other in rows if other["kernel"] == row["kernel"])
            assert (row["status"], row["checksum"]) == ("ok", pytest.approx(first["checksum"]))


# Large enough for several pieces. On SYCL's CPU device, a large square would take minutes.
@needs_device
@pytest.mark.parametrize(
    ("kernel", "size"),
    [("stream,daxpy", "1,5000011"), ("gemm", "1,65x20011x33" if DEVICE == "sycl" else "1,1501")],
)
def test_data_modes_agree_and_record_their_phases(kernel, size):
    options = ["--kernel", kernel, "--size", size, "--backend", DEVICE, "--variant", EVERY_VARIANT]
    rows = measurable(measure(*options, "--data", "resident,pageable,pinned,pipelined"))
    assert_all_ok(rows)
    for row in rows:
        first = next(o for o in rows if (o["kernel"], o["n"]) == (row["kernel"], row["n"]))
        assert row["checksum"] == pytest.approx(first["checksum"], rel=1e-9)
        assert (row["upload_bytes"] > 0) == (row["data"] != "resident")
        if row["data"] in ("pageable", "pinned"):
            phases = row["upload_s"] + row["compute_s"] + row["download_s"]
            assert phases == pytest.approx(row["time_median_s"])


@needs("cuda")
def test_the_vendors_calls_run_in_every_launch_mode():
    options = ["--kernel", "dot,daxpy,gemm", "--size", 999, "--backend", "cuda"]
    assert_all_ok(measure(*options, "--variant", "vendor", "--launch", "fenced,queued,graph"))


@needs("cuda")
def test_the_clock_waits_for_the_gpu():
    options = ["--kernel", "stream,daxpy", "--backend", "cuda", "--variant", EVERY_VARIANT]
    rows = measure(*options, "--launch", "fenced,queued,graph", "--max-time", 0.02, "-o", "r.h5")
    with h5py.File("r.h5") as file:
        limit = file["provenance/machine"].attrs["gpu_nominal_gbytes_per_s"]
    assert max(row["gbytes_per_s"] or 0 for row in rows) < limit
    assert "failed" not in {row["status"] for row in rows}
