"""Scaling curves and outliers."""

import math

import numpy as np
import pytest

from synthetic import row, sampled, scaling_study


def values(curve, name):
    return [point[name]["value"] for point in curve["points"]]


def test_amdahl_gives_back_its_serial_fraction(findings):
    (curve,) = findings(scaling_study())["scaling"]
    counts = [1, 2, 4, 8, 16]
    assert values(curve, "efficiency") == pytest.approx([1 / (0.1 * p + 0.9) for p in counts])
    assert [point["serial_fraction"] for point in curve["points"][1:]] == pytest.approx([0.1] * 4)
    assert curve["points"][1]["communication_share"] == pytest.approx(0.05 / 0.55)
    assert [point["nodes"] for point in curve["points"]] == [1, 1, 1, 2, 4]


def test_weak_gemm_is_perfect_although_its_time_grows(findings):
    rows = []
    for own in (500, 1000):
        for ranks in (1, 2, 3, 4, 7):
            n = round(own * math.sqrt(ranks))
            rows.append(
                row("gemm", n=n, time=n**3 / ranks, ranks=ranks, scaling="weak", size="auto")
            )
    curves = findings(rows)["scaling"]
    assert [curve["shape"] for curve in curves] == [[500] * 3, [1000] * 3]
    for curve in curves:
        assert values(curve, "efficiency") == pytest.approx([1] * 5)
        assert curve["points"][-1]["serial_fraction"] is None


def test_the_baseline_is_named_when_it_is_not_one_rank(findings, summary):
    rows = [row(ranks=2, time=1.0), row(ranks=8, time=0.5)]
    assert values(findings(rows)["scaling"][0], "efficiency") == pytest.approx([1, 0.5])
    assert "efficiency against 2 ranks of 8 threads" in summary(rows)


def test_placements_and_buffers_are_separate_curves(findings):
    rows = [row(placement=placement, time=1.0) for placement in ("packed", "spread")]
    rows.append(row(ranks=2, time=0.5, placement="spread", nodes=2))
    rows += [row(ranks=2, time=t, mpi_buffers=b) for t, b in ((0.625, "device"), (1.0, "pinned"))]
    last = {
        (curve["placement"], curve["mpi_buffers"]): values(curve, "efficiency")[-1]
        for curve in findings(rows)["scaling"]
    }
    assert last == pytest.approx(
        {("spread", ""): 1, ("packed", "device"): 0.8, ("packed", "pinned"): 0.5}
    )


def test_a_thread_sweep_joins_over_files_even_as_auto_grows(write, systems, tmp_path):
    for threads, n in ((1, 1000), (2, 1000), (4, 2000)):
        made = row(n=n, size="auto", threads=threads, time=n / min(threads, 2))
        write([made], f"{threads}.h5", machine={"host": f"node{threads}"})
    (only,) = systems(tmp_path)
    (curve,) = only["scaling"]
    assert curve["over"] == "threads"
    assert values(curve, "efficiency") == pytest.approx([1, 1, 0.5])


@pytest.mark.parametrize(
    "other", [{"label": "x"}, {"build": {"flags": "-O1"}}, {"machine": {"cpu": "Ox 8000"}}]
)
def test_other_builds_machines_and_labels_never_join(write, systems, other):
    found = systems(write([row(threads=1)], "a.h5"), write([row(threads=2)], "b.h5", **other))
    assert [system["scaling"] for system in found] == [[], []]
    assert found[0]["name"] != found[1]["name"]


def test_the_interval_of_efficiency_covers_the_truth(findings):
    rng = np.random.default_rng(7)
    rows = [
        sampled(rng, time, 0.1, n=trial, ranks=ranks)
        for trial in range(1, 201)
        for ranks, time in ((1, 1.0), (4, 0.3125))
    ]
    found = [curve["points"][1]["efficiency"] for curve in findings(rows)["scaling"]]
    assert sum(one["low"] <= 0.8 <= one["high"] for one in found) >= 180
    assert max(one["high"] / one["low"] for one in found) < 1.5


def replicated(times, backend="openmp", status="ok", **each):
    ranks = [
        {"host": f"node{rank}", "time_median_s": time} | {k: v[rank] for k, v in each.items()}
        for rank, time in enumerate(times)
    ]
    for rank in ranks:
        rank["status"] = "ok" if rank["time_median_s"] > 0 else "failed"
    count = len(times)
    fields = {"ranks": count, "nodes": count, "status": status, "rank_times": ranks}
    return row("triad", backend, scaling="replicated", **fields)


def slow_hosts(found):
    return [outlier["host"] for outlier in found["node_check"]["outliers"]]


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        ([1, 1.02, 0.99, 1.04], []),
        ([1, 1.15], ["node1"]),
        ([1, 1.3, 1.01, 2, 0.99], ["node3", "node1"]),
        ([1, 0.5, 1.01, 1.02], []),
        ([1, 1.1, 0.9, 1.2, 0.8, 1.05, 0.95], []),
    ],
)
def test_outliers(findings, times, expected):
    assert slow_hosts(findings([replicated(times)])) == expected


def test_a_gpu_is_judged_only_against_its_own_model(findings, summary):
    made = replicated(
        [1, 1, 1, 3, 3, 4.5],
        "cuda",
        gpu=["new"] * 3 + ["old"] * 3,
        gpu_uuid=[f"GPU-{rank}" for rank in range(6)],
        gpu_link_width=[16.0] * 5 + [8.0],
    )
    (outlier,) = findings([made])["node_check"]["outliers"]
    assert (outlier["gpu_uuid"], outlier["slowdown"]) == ("GPU-5", 1.5)
    assert "GPU-5 link x8" in summary([made])


def test_a_failed_rank_is_named_and_the_others_still_count(findings):
    found = findings([replicated([1, math.nan, 1, 2], status="failed")])
    assert slow_hosts(found) == ["node1", "node3"]
    assert [outlier["failed"] for outlier in found["node_check"]["outliers"]] == [True, False]


def test_ranks_that_share_a_host_are_not_held_against_a_lone_one(findings):
    assert slow_hosts(findings([replicated([2, 2, 1], host=["a", "a", "b"])])) == []


def test_one_job_per_node_is_a_node_check_too(write, systems, tmp_path):
    for host, time in (("a", 1.0), ("b", 1.0), ("c", 1.4)):
        write([replicated([time], host=[host])], f"{host}.h5", machine={"host": host})
    assert slow_hosts(systems(tmp_path)[0]) == ["c"]
