"""Burn-ins, and work per joule."""

import math

import pytest

from oxbench.render.canvas import build
from oxbench.topics.health import plots
from oxbench.topics.health.summary import Findings
from synthetic import after, burn_in, in_memory, row


def overheating(rank, turn):
    hot = {"time_median_s": 1.25, "gpu_temperature_c": 91.0, "gpu_throttled": 1.0}
    return hot if rank == 5 and turn > 6 else {"gpu_ecc_errors": 2.0 * (rank == 1)}


def test_a_healthy_burn_in(summary):
    text = summary(burn_in(8))
    assert "8 ranks on 2 nodes under load for 20.0 min, from 2026-03-01 00:00:00 UTC" in text
    assert "No call gave a wrong result" in text
    assert "gemm f64 cuda 8r 10000 10.0 min 2000 2000 2000 GFLOP/s 100%" in text
    assert "Throttling: 0 of 8 GPUs. Uncorrected ECC errors: 0 of 8 GPUs." in text
    assert "slowed down" not in text


def test_heat_throttling_and_ecc_errors_are_named(summary):
    text = summary(burn_in(8, each=overheating))
    assert "2000 1600 1600 GFLOP/s 80%" in text
    assert "10000 slowed down, and at the end the slowest was node1 GPU-5." in text
    assert "The highest temperature was 91 C, on node1 GPU-5" in text
    assert "throttled uncorrected node0 GPU-1 60 C 2 node1 GPU-5 91 C yes" in text


def test_what_could_not_be_read_is_not_called_healthy(summary):
    unread = dict.fromkeys(("gpu_temperature_c", "gpu_throttled", "gpu_ecc_errors"), math.nan)
    assert summary(burn_in(1, each=lambda rank, turn: unread)).count("could not be read") == 3


@pytest.mark.parametrize("duration_s", [0.0, math.nan])
def test_a_wrong_call_has_its_host_gpu_and_time(summary, duration_s):
    rows = burn_in(8)
    line = {"rank": 6, "host": "node1", "gpu_uuid": "GPU-6", "status": "failed"}
    wrong = {"status": "failed", "started": after(307), "rank_times": [line], "message": "a bit"}
    text = summary([*rows, rows[5] | wrong | {"duration_s": duration_s}])
    assert "It had 1 failure" in text
    assert "2026-03-01 00:05:07 node1 GPU-6 gemm" in text
    assert "No call gave a wrong result" not in text


def test_a_pause_before_a_resume_is_no_load(findings):
    rows = burn_in(1, turns=3)
    rows[4:] = [made | {"started": after(9000)} for made in rows[4:]]
    assert findings(rows)["burn_ins"][0]["duration_s"] == 360


def test_turns_are_no_passes_of_the_ordinary_case(findings):
    rows = burn_in(1)
    ordinary = rows[0] | {"duration_s": math.nan, "time_median_s": 0.5, "energy_j": math.nan}
    assert [best["rate"]["value"] for best in findings([*rows, ordinary])["best_rates"]] == [48]
    assert findings(rows)["best_rates"] == []


def test_the_search_for_slow_nodes_uses_a_burn_in(findings):
    rows = burn_in(8, each=lambda rank, turn: {"time_median_s": 1.5 if rank == 2 else 1.0})
    (outlier,) = findings(rows)["node_check"]["outliers"]
    assert (outlier["gpu_uuid"], outlier["kernels"]) == ("GPU-2", ["gemm burn-in", "triad burn-in"])


def test_busy_turns_count_as_load_but_give_no_rate(findings):
    (found,) = findings([made | {"notes": "busy"} for made in burn_in(1)])["burn_ins"]
    assert (found["duration_s"], found["loads"][0]["last_rate"]) == (1200, None)
    system = in_memory([made | {"notes": "busy"} for made in burn_in(1)])
    (plot,) = plots.plot_burn_ins(Findings(system))
    assert "cuda" in plot.title  # The host's turns have nothing left to show.


def test_the_plot_has_a_panel_for_what_was_read():
    drawn = plots.plot_burn_ins(Findings(in_memory(burn_in(8, each=overheating))))
    host, gpu = (build(plot).axes for plot in drawn)
    assert [axes.get_ylabel() for axes in gpu[1:]] == ["temperature, °C", "power, W"]
    assert len(host) == 1
    assert list(gpu[0].lines[0].get_xdata()) == [1, 5, 9, 13, 17]
    assert (gpu[0].dataLim.y0, gpu[1].dataLim.y1) == (0.8, 91)


def test_work_per_joule(findings, summary):
    rows = [
        row("gemm", "cuda", 1000, energy_j=0.04, power_w=400.0),
        row("triad", "cuda", 10**9, energy_j=4.0, power_w=300.0),
        row("dot", "cuda", 10**9, energy_j=4.0, notes="busy"),
        row("gemm", "openmp", 1000),
    ]
    found = [(one["flops_per_joule"], one["bytes_per_joule"]) for one in findings(rows)["energy"]]
    assert found == [(5e8, 6e9), (5e10, None)]
    assert "triad f64 cuda 1e9 300 0.500 6.00" in summary(rows)
