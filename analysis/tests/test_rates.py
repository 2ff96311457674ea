"""Best rates, peers, limits and probes."""

import pytest

from synthetic import offload_study, probe_study, row, whole_study


def test_the_best_rate_is_not_the_caches(findings):
    rows = [row(n=1000, time=1e-9, notes="in-cache"), row(n=10**9, time=0.24)]
    (best,) = findings(rows)["best_rates"]
    assert (best["rate"]["value"], best["unit"]) == (pytest.approx(100), "GB/s")


def test_repeats_give_their_median_and_span_their_intervals(write, systems, tmp_path):
    for time in (0.12, 0.24, 0.48):
        write([row(n=10**9, time=time)], f"{time}.h5")
    (best,) = systems(tmp_path)[0]["best_rates"]
    assert best["rate"] == pytest.approx({"value": 100, "low": 50 / 1.01, "high": 200 / 0.99})


def test_peer_ratios_pair_equal_cases(findings, summary):
    rows = [
        row("gemm", n=64, time=1.0),
        row("gemm", n=64, time=0.5, variant="vendor"),
        row("gemm", m=512, n=512, k=8, time=1.0),
        row("gemm", m=512, n=512, k=8, time=2.0, variant="vendor"),
        row("gemm", n=64, time=9.0, variant="vendor", threads=2),
    ]
    (peers,) = findings(rows)["peers"]
    assert [case["ratio"]["value"] for case in peers["cases"]] == [0.5, 2]
    assert "gemm f64 openmp 8t 1.00 64: 0.50, 512x512x8: 2.00" in summary(rows)


@pytest.mark.parametrize(
    ("notes", "share"), [("", 0.8), ("reference-blas", None), ("noisy;no-vendor-library", None)]
)
def test_only_a_real_vendor_library_is_the_vendor(findings, notes, share):
    found = findings([row("gemm", time=1.0), row("gemm", time=0.8, variant="vendor", notes=notes)])
    assert found["best_rates"][0]["share_of_vendor"] == pytest.approx(share)
    assert len(found["peers"]) == (share is not None)


def test_steps_are_of_one_case(summary):
    times = {"naive": 2.0, "portable": 0.2, "tuned": 0.1, "vendor": 0.08}
    rows = [row("gemm", n=1000, time=time, variant=variant) for variant, time in times.items()]
    assert "openmp 8t 1000 1.00 10.0 20.0 25.0 GFLOP/s" in summary([*rows, row("gemm", n=4000)])


def test_cpu_beside_gpu(findings):
    _, cpu, gpu = findings(offload_study() + probe_study())["devices"]
    assert (cpu["hardware"], gpu["hardware"]) == ("8 of 8 cores", "one Hen 100")
    assert cpu["ridge_flops_per_byte"] == pytest.approx({"f64": 4, "f32": 8}, rel=0.01)
    assert gpu["peak_gflops"]["f64"]["share_of_nominal"] == pytest.approx(2e4 / (128 * 100 * 1.75))
    assert gpu["gbytes_per_s"]["share_of_nominal"] == pytest.approx(0.8, rel=0.01)
    assert gpu["upload_gbytes_per_s"] == pytest.approx({"pageable": 10, "pinned": 50}, rel=0.01)
    assert (gpu["latency_ns"], gpu["launch_s"]) == pytest.approx((600, 1e-5), rel=0.01)


def test_a_blas_call_that_starts_no_threads_is_not_the_launch_cost(findings):
    (cpu,) = findings([row(n=64, time=5e-6), row(n=64, time=3e-8, variant="vendor")])["devices"]
    assert cpu["launch_s"] == 5e-6


def test_tensor_cores_are_a_ceiling_apart(findings):
    tensor = row("gemm", "cuda", 10**4, time=0.05, implementation="cuBLAS", variant="vendor")
    found = findings([*probe_study(), tensor])
    assert found["devices"][-1]["matrix_unit_gflops"]["f64"]["rate"] == pytest.approx(4e4)
    assert found["devices"][-1]["peak_gflops"]["f64"]["rate"] == pytest.approx(2e4)
    assert found["best_rates"][0]["share_of_nominal"] is None


@pytest.mark.parametrize(
    ("gpu", "type_name", "peak"),
    [
        ("NVIDIA H100 80GB HBM3", "bf16", 989e3),
        ("NVIDIA H200", "f8", 1979e3),
        ("NVIDIA H200 NVL", "i8", 1671e3),
        ("NVIDIA A100-SXM4-40GB", "tf32", 156e3),
        ("NVIDIA A100-SXM4-40GB", "f8", None),
        ("NVIDIA A100-SXM4-40GB MIG 1g.5gb", "f16", None),
        ("NVIDIA H20", "f16", None),
    ],
)
def test_a_tensor_peak_goes_by_the_gpus_name(write, systems, gpu, type_name, peak):
    tensor = row("gemm", "cuda", 10**4, time=0.02, type=type_name, implementation="wgmma")
    (found,) = systems(write([tensor], machine={"gpu": gpu}))
    assert found["best_rates"][0]["share_of_nominal"] == pytest.approx(peak and 1e5 / peak)


def test_probes(findings):
    probes = findings(probe_study())["probes"]
    assert probes["peak"]["CPU"] == pytest.approx({"simd_gain": 4, "f32_over_f64": 2})
    assert probes["intensity"]["GPU"]["ridge_flops_per_byte"] == pytest.approx(10)
    assert probes["ilp"]["CPU"]["reached_at"] == 8
    assert probes["gpu_overtakes_at"] == 512
    assert probes["branch"]["GPU"] == {"paths": 32, "shuffled_over_sorted": 32}
    assert probes["latency"]["CPU"]["largest_ns"] == 30


def test_a_kernel_that_a_user_added_is_a_vector_kernel(summary):
    assert "waxpby f64 openmp 8t 1024 4.00 GB/s" in summary([row("waxpby", time=1.0, bytes=4e9)])


def test_the_summary_fits_100_columns_and_lists_what_went_wrong(write, analyze):
    rows = [*whole_study(), row("add", status="skipped", message="a long reason " * 30)]
    _, out, _ = analyze("summary", "--all", write(rows))
    assert max(map(len, out.splitlines())) <= 100
    assert out.index("wrong sum") < out.index("Best rates") < out.index("needs 90 GiB")


def test_a_long_table_says_what_it_leaves_out(write, analyze):
    path = write([row(n=n, status="skipped", message=f"reason {n}.") for n in range(1, 51)])
    assert "and 10 more: --all" in analyze("summary", path)[1]
    assert "reason 50." in analyze("summary", "--all", path)[1]
