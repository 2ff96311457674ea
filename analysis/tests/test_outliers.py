"""The search for slow nodes."""

import math

import numpy as np
import pytest

from oxbench.render.canvas import build
from oxbench.topics.health import plots
from oxbench.topics.health.outliers import check_nodes
from oxbench.topics.health.series import find_series
from oxbench.topics.health.summary import Findings
from synthetic import in_memory, row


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
        ([1, 1.15], []),
        ([1, 1.3], ["node1"]),
        ([1, 1.3, 1.01, 2, 0.99], ["node3", "node1"]),
        ([1, 0.85, 1.01, 1.02], []),
        ([1, 0.5, 1.01, 1.02], ["node3", "node2", "node0"]),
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
    assert (outlier["gpu_uuid"], outlier["slowdown"]) == ("GPU-5", pytest.approx(1.5))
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


def named(rows):
    return [outlier.host for outlier in check_nodes(rows, find_series(rows)).outliers]


@pytest.mark.parametrize(("ranks", "scatter"), [(4096, 0.03), (4096, 0.05), (16, 0.05)])
def test_scatter_names_no_host_and_hides_no_laggard(ranks, scatter):
    rng = np.random.default_rng(5)
    (made,) = in_memory([replicated([1.0] * ranks)]).all_rows

    def trial(lag):
        times = 1 + scatter * rng.standard_normal(ranks)
        times[7] *= lag
        own = (rank._replace(time_median_s=time) for rank, time in zip(made.rank_times, times))
        return named([made._replace(rank_times=tuple(own))])

    assert sum(bool(trial(1)) for _ in range(40)) <= 2
    assert [trial(1.5) for _ in range(3)] == [["node7"]] * 3


def test_a_laggard_among_four_is_named():
    times = (1 + 0.05 * np.random.default_rng(5).standard_normal((40, 4))) * [1, 1, 1, 1.5]
    assert sum("node3" in named(in_memory([replicated(own)]).all_rows) for own in times) >= 38


def days(count, hosts, slow_from):
    times = np.exp(0.03 * np.random.default_rng(6).standard_normal((count, hosts)))
    times[slow_from:, 0] *= 1.5
    return [(f"2026-03-{day:02}T06:00:00Z", replicated(own)) for day, own in enumerate(times, 1)]


@pytest.mark.parametrize(
    ("count", "hosts", "slow_from", "when"),
    [
        (9, 4, 8, "2026-03-09"),
        (2, 8, 1, "2026-03-02"),
        (12, 1, 11, "2026-03-12"),
        (9, 4, 6, "2026-03-07 to 2026-03-09"),
        (9, 8, 2, "2026-03-03 to 2026-03-09"),
    ],
)
def test_a_node_that_turns_slow_is_named_with_the_date(
    write, analyze, systems, tmp_path, count, hosts, slow_from, when
):
    for index, (started, made) in enumerate(days(count, hosts, slow_from)):
        write([made], f"job{99 - index}.h5", run={"started": started})
    assert slow_hosts(systems(tmp_path)[0]) == ["node0"]
    assert f"  {when}\n" in analyze("summary", tmp_path)[1]


def test_a_folder_shows_each_nodes_trend(write, systems, analyze, tmp_path):
    for day in range(9):
        made = replicated([1, 1 + day / 100, 2 if day == 8 else 1])
        write([made], f"{9 - day}.h5", run={"started": f"2026-03-0{day + 1}T06:00:00Z"})
    found = [(t["host"], t["drift"], t["latest"]) for t in systems(tmp_path)[0]["trends"]]
    slowly = ("node1", pytest.approx(1.01 / 1.07), pytest.approx(1.035 / 1.08))
    assert found == [("node2", 1, 0.5), slowly, ("node0", 1, 1)]
    text = " ".join(analyze("summary", tmp_path)[1].split())
    assert "node1 0.94 0.96 triad 9 2026-03-01 to 2026-03-09" in text
    assert systems(tmp_path / "1.h5")[0]["trends"] == []


def test_the_plot_of_trends_names_the_node_that_lags():
    rows = [made | {"started": started, "file": started} for started, made in days(9, 16, 6)]
    (plot,) = plots.plot_trends(Findings(in_memory(rows)))
    figure = build(plot)
    assert [text.get_text() for text in figure.legends[0].texts] == ["node0", "others"]
    assert figure.axes[0].lines[0].get_ydata()[-1] == pytest.approx(1 / 1.5, rel=0.1)


def test_healthy_days_name_no_host():
    rows = [made | {"started": started, "file": started} for started, made in days(28, 64, 28)]
    assert named(in_memory(rows).all_rows) == []


def test_a_busy_row_names_only_the_rank_that_failed(findings):
    made = replicated([1, math.nan, 1, 2], status="failed") | {"notes": "busy"}
    assert slow_hosts(findings([made])) == ["node1"]
