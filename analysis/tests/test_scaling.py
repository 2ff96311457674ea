"""Scaling curves."""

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


def test_communication_explains_its_part_of_the_loss(findings, summary):
    def shares(*points):
        rows = [row(ranks=ranks, time=time, communication_s=own) for ranks, time, own in points]
        (curve,) = findings(rows)["scaling"]
        return [point["communication_share_of_loss"] for point in curve["points"][1:]]

    one = (1, 1, math.nan)
    assert shares(one, (2, 0.7, 0.05), (4, 0.35, 0.2)) == pytest.approx([0.25, 1])
    assert shares(one, (2, 0.502, 0.001), (4, 0.5, math.nan)) == [None, None]
    # Of 0.15 s, the ideal keeps half of the baseline's 0.2 s.
    assert shares((2, 1, 0.2), (4, 0.7, 0.15)) == pytest.approx([0.25])
    text = summary(scaling_study())
    assert "32% 53%" in text
    assert "waiting for a slower rank" in text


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


def test_a_thread_sweep_joins_over_files_by_its_true_size(write, systems, tmp_path):
    for threads, size in ((1, "auto"), (2, "1000"), (4, "auto")):
        made = row(n=1000, size=size, threads=threads, time=1 / min(threads, 2))
        write([made], f"{threads}.h5", machine={"host": f"node{threads}"})
    (only,) = systems(tmp_path)
    (curve,) = only["scaling"]
    assert curve["over"] == "threads"
    assert values(curve, "efficiency") == pytest.approx([1, 1, 0.5])
    assert only["withheld"] == []


@pytest.mark.parametrize("second_size", [2**24, 2**26])
def test_threads_on_other_sizes_make_no_curve(second_size, write, systems, analyze, tmp_path):
    write([row("triad", n=2**25, size="auto", threads=1)], "scaling.h5")
    write([row("triad", n=second_size, size="auto", threads=2)], "backends.h5")
    assert systems(tmp_path)[0]["scaling"] == []
    text = " ".join(analyze("summary", "--all", tmp_path)[1].split())
    assert "keeps" not in text
    assert "sizes-differ: give every count of threads the same --size" in text


def test_weak_runs_of_a_users_kernel_join_only_if_auto_chose_alike(write, systems, tmp_path):
    def weak(share, ranks):
        return row("halo", kind="custom", scaling="weak", size="auto", n=share * ranks, ranks=ranks,
                   flops=share * ranks, memory_bytes=8 * share + 64 * (ranks > 1))  # fmt: skip

    write([weak(1024, 1), weak(1024, 2)], "a.h5")
    write([weak(1024, 4)], "b.h5")
    write([weak(2048, 2), weak(2048, 8)], "c.h5")
    curves = systems(tmp_path)[0]["scaling"]
    assert [[point["count"] for point in c["points"]] for c in curves] == [[1, 2, 4], [2, 8]]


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
