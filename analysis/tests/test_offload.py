"""Break-even, reuse and launch cost."""

import math
from pathlib import Path

import numpy as np
import pytest

from oxbench.topics.offload.summary import Findings
from synthetic import in_memory, modelled, offload_study, row, sampled

SIZES = [2**power for power in range(10, 17)]


def race(gpu_times, **gpu_fields):
    """The CPU takes one second at every size."""
    cpu = [row(n=n, time=1.0) for n in SIZES]
    gpu = [row(backend="cuda", n=n, time=t, **gpu_fields) for n, t in zip(SIZES, gpu_times)]
    return cpu + gpu


@pytest.mark.parametrize(
    ("gpu_times", "expected", "words"),
    [
        ([8, 4, 2, 0.5, 0.4, 0.3, 0.2], ("from", 8192, 4096, 8192), "8192 (4096..8192)"),
        ([2, 0.5, 0.5, 2, 2, 0.5, 0.5], ("from", 32768, 16384, 32768), "2^15 (16384..2^15)"),
        ([2, 2, 1.005, 0.995, 0.999, 0.5, 0.5], ("from", 8192, 2048, 32768), "8192 (2048..2^15)"),
        ([2, 2, 2, 2, 2, 2, 0.999], ("from", 65536, 32768, None), "2^16 (2^15..?)"),
        ([0.5] * 7, ("always", 1024, None, 1024), "f64 always"),
        ([0.999] + [0.5] * 6, ("always", 1024, None, 2048), "always? (?..2048)"),
        ([2] * 7, ("never", None, 65536, None), "never, up to 2^16"),
        ([2] * 6 + [1.001], ("never", None, 32768, None), "never? (2^15..?)"),
        ([2, 0.5, 0.5, 2, 2, 2, 2], ("never", None, 65536, None), "only at 2048..4096"),
    ],
)
def test_verdict_and_interval(findings, summary, gpu_times, expected, words):
    (found,) = findings(race(gpu_times))["break_even"]
    assert (found["verdict"], found["size"], found["low"], found["high"]) == expected
    assert words in summary(race(gpu_times))


def test_crossing_is_interpolated(findings):
    (found,) = findings(race([8, 4, 2, 0.5, 0.4, 0.3, 0.2]))["break_even"]
    assert found["crossing"] == pytest.approx(4096 * math.sqrt(2))


def test_rows_without_an_interval_are_not_taken_as_exact(findings):
    (found,) = findings(race([2, 2, 1.05, 0.95, 0.5, 0.5, 0.5], noise=None))["break_even"]
    assert (found["low"], found["size"], found["high"]) == (2048, 8192, 16384)


def test_each_opponent_gets_its_own_verdict(findings):
    rows = race([16, 8, 3, 1.5, 0.5, 0.5, 0.5])
    rows += [row(n=n, time=0.1 if n < 2**16 else 2, variant="vendor") for n in SIZES]
    rows += [row(backend="serial", n=n, time=4) for n in SIZES]
    rows += [row(backend="serial", n=n, time=100, variant="naive") for n in SIZES]
    rows += [row(backend="cuda", n=n, time=50, variant="naive") for n in SIZES]
    sizes = {found["against"]: found["size"] for found in findings(rows)["break_even"]}
    assert sizes == {"best-cpu": 65536, "one-thread": 4096, "textbook": 1024}


def test_a_size_that_only_one_thread_ran_is_no_win_over_all_cores(findings):
    rows = race([2] * 7)
    rows += [row(backend="serial", n=2**20, time=9), row(backend="cuda", n=2**20, time=2)]
    (found,) = findings(rows)["break_even"]
    assert (found["verdict"], found["largest"]) == ("never", 2**16)


def test_both_sides_are_named_and_part_of_a_cpu_is_a_warning(summary):
    part = summary(race([2] * 7), machine={"cpu_cores": 64})
    assert "One Hen 100 against 8 of 64 cores. Warning: that is only part of the CPU" in part
    assert "Warning" not in summary(race([2] * 7))


def test_a_failed_row_decides_nothing(findings):
    rows = [*race([2] * 6), row(backend="cuda", n=2**16, status="failed") | {"time_median_s": 0.1}]
    (found,) = findings(rows)["break_even"]
    assert (found["verdict"], found["largest"]) == ("never", 2**15)


def test_reuse_of_a_modelled_machine(findings):
    found = findings(offload_study(["daxpy"]))["reuse"]
    calls = {one["data"]: {p["n"]: p["calls"]["value"] for p in one["points"]} for one in found}
    # A call saves 1/100 - 1/2000 ns per byte; a byte's trip costs 1/10 or 1/50 ns.
    assert calls["pageable"][2**28] == math.ceil((1 / 10) / (1 / 100 - 1 / 2000)) == 11
    assert calls["pinned"][2**28] == 3
    assert calls["pinned"][16] is None


def test_reuse_takes_the_kernel_phase_when_no_resident_row_ran(findings):
    (found,) = findings(race([4.6] * 7, data="pinned", compute_s=0.2))["reuse"]
    assert {point["calls"]["value"] for point in found["points"]} == {6}


@pytest.mark.parametrize("sigma", [0.02, 0.2])
@pytest.mark.parametrize("early_win", [False, True])
def test_intervals_cover_the_truth(sigma, early_win):
    rng = np.random.default_rng(2024)
    trials, covered, bounded = 100, np.zeros(2), 0
    for _ in range(trials):
        crossing, trip = 2 ** rng.uniform(13, 16), rng.uniform(3, 30)
        rows = []
        for n in (round(2 ** (half / 2)) for half in range(20, 41)):
            gpu = 0.1 * n if early_win and n < 2048 else (crossing + n) / 2
            rows.append(sampled(rng, n, sigma, n=n))
            rows.append(sampled(rng, gpu, sigma, n=n, backend="cuda"))
        rows.append(sampled(rng, gpu + trip * n, sigma, n=n, backend="cuda", data="pinned"))
        rows.append(sampled(rng, trip * n, sigma, n=1024, backend="cuda", data="pinned"))
        found = Findings(in_memory(rows))
        even, calls = found.break_even[0], found.reuse[0].points[-1].calls
        true_calls = math.ceil(trip * n / (n - gpu))
        covered += (even.low <= crossing <= even.high, calls.low <= true_calls <= calls.high)
        bounded += even.high <= (2 if sigma < 0.1 else 8) * even.low
    assert min(covered) >= 0.9 * trials
    assert bounded >= 0.9 * trials


def test_launch_modes_are_compared_at_one_size_and_kept_out_of_the_fenced_verdict(findings):
    rows = race([2] * 7) + [row(backend="cuda", n=n, time=0.1, launch="graph") for n in SIZES]
    found = findings(rows)
    (cost,) = found["launch"]
    assert {mode: time["value"] for mode, time in cost["time_s"].items()} == {
        "fenced": 2,
        "graph": 0.1,
    }
    verdicts = {one["launch"]: one["verdict"] for one in found["break_even"]}
    assert verdicts == {"fenced": "never", "graph": "always"}


def test_sizes_below_those_where_one_thread_is_best_are_left_out(findings):
    rows = [made for made in offload_study(["triad"]) if made["backend"] != "serial"]
    rows += [modelled("triad", "serial", 4**power) for power in range(4, 15)]
    assert {one["smallest"] for one in findings(rows)["break_even"]} == {256}


@pytest.mark.parametrize(
    ("path", "gemm", "daxpy", "dot"),
    [
        ("analysis/sample/h100.h5", [125, 250, 640], 327680, 2**20),  # as in the README
        ("tests/data/h100-1.1.h5", [128, 512, 2048], 2**20, 2**22),
        ("tests/data/h100-1.0.h5", [128, 256, 512], 2**18, 2**20),
    ],
)
def test_each_releases_sample_keeps_its_findings(systems, path, gemm, daxpy, dot):
    (found,) = systems(Path(__file__).parents[2] / path)
    verdicts = {
        (one["kernel"], one["data"]): one["size"]
        for one in found["break_even"]
        if (one["type"], one["against"], one["launch"]) == ("f64", "best-cpu", "fenced")
    }
    modes = ("resident", "pinned", "pageable")
    assert [verdicts["gemm", data] for data in modes] == gemm
    assert [verdicts["daxpy", data] for data in modes] == [daxpy, None, None]
    assert [verdicts["dot", data] for data in modes] == [dot, None, None]
