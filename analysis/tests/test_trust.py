"""Rows that their conditions spoiled give no finding, and the summary says why."""

import re

import numpy as np
import pytest

from oxbench.render.canvas import Layout, build
from oxbench.render.notes import MEANINGS
from oxbench.topics import Conclusions
from oxbench.topics.speed.summary import Findings
from synthetic import in_memory, offload_study, passes, probe_study, row, whole_study

DISTURBED = ["busy", "oversubscribed"]
FINDINGS = ("break_even", "reuse", "launch", "peers", "steps", "scaling", "devices")


def noted(rows, note, factor=1):
    names = ("time_median_s", "time_low_s", "time_high_s")
    return [made | {"notes": note} | {n: factor * made[n] for n in names} for made in rows]


@pytest.mark.parametrize("note", DISTURBED)
def test_disturbed_passes_change_no_finding(findings, note):
    quiet = findings(whole_study())
    mixed = findings(whole_study() + 2 * noted(whole_study(), note, 0.1))
    for name in (*FINDINGS, "best_rates", "probes", "node_check"):
        assert mixed[name] == quiet[name]
    assert [(one["note"], one["cases"]) for one in mixed["left_out"]] == [(note, [])]


@pytest.mark.parametrize("note", DISTURBED)
def test_disturbed_rows_alone_are_shown_as_such(findings, summary, note):
    rows = noted(whole_study(), note)
    found = findings(rows)
    assert not any(found[name] for name in FINDINGS)
    assert (found["node_check"]["hosts"], found["node_check"]["outliers"]) == (0, [])
    shown = {
        (b["share_of_vendor"], b["share_of_nominal"], *b["notes"]) for b in found["best_rates"]
    }
    assert shown == {(None, None, note)}
    text = summary(rows)
    assert "Best rates, of disturbed results only" in text
    assert not re.search(r"\d%", text)


def test_the_summary_names_the_cases_that_it_left_out(findings, summary):
    rows = [row("dot"), *passes([1, 1], "gemm", notes="busy")]
    assert [best["kernel"] for best in findings(rows)["best_rates"]] == ["dot"]
    text = summary(rows)
    assert "leave out 2 results with the note busy: something else was using" in text
    assert "gemm f64 openmp 8t 1024 busy" in text


def plots_of(rows):
    families = Conclusions(in_memory(rows)).plot_families()
    return {plot.name: plot for _, plots in families for plot in plots}


def lessons():
    threads = [row("gemm", threads=count, time=1 / count, noise=0.6) for count in (1, 2, 4)]
    return offload_study(["gemm"]) + probe_study() + threads


@pytest.mark.parametrize("note", DISTURBED)
def test_a_busy_machines_curves_are_drawn_and_marked_but_its_conclusions_are_not(note):
    plots = plots_of(noted(lessons(), note))
    probes = ("peak", "intensity", "ilp", "concurrency", "branch", "latency")
    curves = {"rate gemm f64", "Scaling over threads (openmp)"}
    assert set(plots) == curves | {f"probe {name}" for name in probes}
    for plot in plots.values():
        assert plot.title.endswith("(disturbed)")
        assert MEANINGS[note] in plot.caption
    (legend,) = build(plots["probe latency"], Layout(titled=False)).legends
    assert legend.get_texts()[-1].get_text() == "36 of 36 results were disturbed"


def test_only_the_plots_that_hold_disturbed_results_are_marked():
    rows = [made | {"notes": "busy"} if made["kernel"] == "latency" else made for made in lessons()]
    assert [name for name, plot in plots_of(rows).items() if "disturbed" in plot.title] == [
        "probe latency"
    ]


def test_a_few_disturbed_results_stay_out_of_the_plots():
    rows = [*lessons(), row("latency", parameter=3, ns_per_step=1e9, notes="busy")]
    plots = plots_of(rows)
    assert not any("disturbed" in plot.title for plot in plots.values())
    assert build(plots["probe latency"]).axes[0].get_ylim()[1] < 1e4


def test_an_unoptimised_kernel_is_never_plotted():
    assert plots_of(noted(lessons(), "unoptimised")) == {}


def test_the_naive_kernel_does_not_stand_in_for_a_busy_tuned_one(findings):
    rows = [row(n=n, backend="cuda", time=2) for n in (1, 2, 4)]
    rows += [row(n=n, variant="naive", time=9) for n in (1, 2, 4)]
    rows += [row(n=n, time=1, notes="busy" * (n == 4)) for n in (1, 2, 4)]
    (found,) = findings(rows)["break_even"]
    assert (found["verdict"], found["largest"]) == ("never", 2)


def test_advice_rests_on_no_disturbed_row(write, analyze):
    path = write(noted(offload_study() + probe_study(), "busy"))
    status, _, err = analyze("advise", path, "--flops=1", "--bytes=1", "--upload=0", "--download=0")
    assert (status, "the note busy" in err, err.count("\n")) == (2, True, 1)


@pytest.mark.parametrize(
    ("vendor", "why"),
    [
        ({"notes": "old-vendor-kernels"}, "kernels for an older CPU"),
        ({"notes": "idle-vendor-threads"}, "threads idle"),
        ({"notes": "reference-blas"}, "reference BLAS"),
        ({"notes": "no-vendor-library"}, "its own code"),
        ({"notes": "noisy", "noise": 0.1}, "vary too much"),
        ({"notes": "noisy", "noise": 0.6, "time": 2.0}, "vary too much"),
    ],
)
def test_a_caution_takes_the_place_of_a_misleading_ratio(findings, summary, vendor, why):
    rows = [row("gemm", time=1.0), row("gemm", variant="vendor", **{"time": 88.0} | vendor)]
    found = findings(rows)
    assert (found["best_rates"][0]["share_of_vendor"], found["peers"]) == (None, [])
    text = summary(rows)
    assert re.search(f"withheld .* Withheld .* vendor ratio gemm f64 .*{why}", text)


def test_a_held_back_pass_gives_way_to_the_others(findings):
    vendor = [row(variant="vendor", time=0.8), row(variant="vendor", notes="idle-vendor-threads")]
    (best,) = findings([row(time=1.0), *vendor])["best_rates"]
    assert best["share_of_vendor"] == pytest.approx(0.8)


def test_the_summary_opens_with_a_small_tile(summary):
    text = summary([row("gemm", "cuda", notes="small-tile")])
    assert text.index("1 result with the note small-tile") < text.index("Best rates")


@pytest.mark.parametrize(
    ("time", "noise", "why"),
    [(30, 0.01, "slowdown"), (0.2, 0.01, "superlinear"), (0.7, 0.2, "too-noisy")],
)
def test_no_serial_fraction_where_amdahl_does_not_apply(findings, summary, time, noise, why):
    rows = [row(time=1.0), row(ranks=2, time=time, noise=noise)]
    assert findings(rows)["scaling"][0]["points"][1]["serial_fraction"] is None
    assert f") {why} " in summary(rows)


def test_an_erratic_row_is_no_point_of_a_curve(findings):
    found = findings([row(time=1.0), row(ranks=2, noise=0.6), row(ranks=4, time=0.25)])
    assert [point["count"] for point in found["scaling"][0]["points"]] == [1, 4]
    assert [(one["finding"], len(one["cases"])) for one in found["withheld"]] == [("scaling", 1)]


def peer_ratio(tuned, vendor):
    rows = passes(tuned, noise=0.001) + passes(vendor, variant="vendor", noise=0.001)
    return Findings(in_memory(rows)).vendor_ratios[0].cases[0].ratio


def test_drift_cancels_between_variants_of_one_pass(summary):
    drift = np.array([1, 1.5, 1.2, 2])
    assert peer_ratio(drift, 0.9 * drift) == pytest.approx((0.9, 0.9, 0.9), rel=0.002)
    unpaired = peer_ratio(drift, 0.9 * drift[:3])
    assert unpaired.high > 1.5 * unpaired.low
    rows = passes(drift) + passes(0.9 * drift, variant="vendor")
    assert "1024: 0.90 (0.89..0.91)" in summary(rows)


def test_the_interval_between_variants_covers_the_truth():
    times = np.exp(0.1 * np.random.default_rng(3).standard_normal((200, 2, 5)))
    found = [peer_ratio(*pair) for pair in times]
    assert sum(ratio.low <= 1 <= ratio.high for ratio in found) >= 180
