"""A user's own kernel."""

import base64
import json
import re
from xml.etree import ElementTree

import pytest
from pytest import approx

import synthetic
from oxbench.commands.report import plot_families
from oxbench.render.canvas import build
from oxbench.topics import Conclusions
from oxbench.topics.probes.plots import plot_rooflines
from oxbench.topics.probes.summary import Findings
from synthetic import roofs, row, stencil, stencil_study


def test_best_rates_are_in_flops_and_in_bytes(findings, summary):
    rows = [stencil("cuda", 1024), stencil("cuda", 1024, name="halo", per_point=0)]
    halo, best = findings(rows)["best_rates"]
    assert (best["unit"], best["rate"]["value"]) == ("GFLOP/s", approx(500, rel=1e-3))
    assert best["gbytes_per_s"]["value"] == approx(1000, rel=1e-3)
    assert (halo["unit"], halo["rate"]) == ("GB/s", best["gbytes_per_s"])
    assert "stencil f64 cuda 1024 500 GFLOP/s 2% 999 GB/s 40%" in summary(rows)


def test_break_even_and_reuse_are_worded_as_a_size(findings, summary):
    found = findings(stencil_study())
    sizes = {b["data"]: b["size"] for b in found["break_even"] if b["against"] == "best-cpu"}
    assert sizes == {"resident": 32, "pageable": None, "pinned": None, "pipelined": 64}
    # For each point: 1.6 ns of round trip, against 0.32 ns less 0.016 ns for each call.
    calls = {one["data"]: one["points"][-1]["calls"]["value"] for one in found["reuse"]}
    assert (calls["pageable"], calls["pinned"]) == (6, 2)
    text = summary(stencil_study())
    assert "stencil f64 size 32 (16..32) never, up to size 1024" in text
    assert "elements" not in text


def test_launch_modes_are_shown_at_the_smallest_size(findings):
    times = {"fenced": 3e-5, "graph": 1e-5}
    rows = [
        row("mine", "cuda", n, time, kind="custom", launch=launch)
        for n in (5000, 9000)
        for launch, time in times.items()
    ]
    (cost,) = findings(rows)["launch"]
    assert (cost["n"], {m: t["value"] for m, t in cost["time_s"].items()}) == (5000, times)


@pytest.mark.parametrize("per_point", [8, 0])
def test_weak_scaling_goes_by_work_and_not_by_n(findings, per_point):
    def weak(size, ranks):
        n = round(size * ranks ** (1 / 3))
        time = 1e-9 * n**3 / ranks / (0.8 if ranks > 1 else 1)
        work = {"flops": per_point * n**3, "bytes": 16 * n**3, "communication_s": time / 10}
        return row("halo", n=n, time=time, kind="custom", scaling="weak", size=str(size),
                   ranks=ranks, mpi_buffers="host" * (ranks > 1), **work)  # fmt: skip

    curves = findings([weak(size, p) for size in (10, 100) for p in (1, 2, 3, 8)])["scaling"]
    assert [curve["shape"][1] for curve in curves] == [10, 100]
    for curve in curves:
        assert [p["efficiency"]["value"] for p in curve["points"]] == approx([1, 0.8, 0.8, 0.8])
        assert curve["points"][-1]["communication_share"] == approx(0.1)


def test_strong_scaling_and_the_slow_node(findings):
    rows = [made | {"kernel": "mine", "kind": "custom"} for made in synthetic.scaling_study()]
    found = findings([made | {"m": 1, "k": 1} for made in rows])
    assert found["scaling"][0]["points"][-1]["serial_fraction"] == approx(0.1)
    (slow,) = found["node_check"]["outliers"]
    assert (slow["host"], slow["kernels"]) == ("node2", ["mine"])


@pytest.mark.parametrize(
    ("per_point", "bound", "expected"),
    [(8, "memory", [100, 2000]), (0, "memory", [100, 2000]), (1600, "compute", [400, 20000])],
)
def test_its_place_on_the_roofline_from_two_files(write, systems, per_point, bound, expected):
    (found,) = systems(write(stencil_study(per_point=per_point)), write(roofs(), "roofs.h5"))
    serial, *points = found["roofline"]
    assert (serial["bound"], serial["share_of_roof"]) == ("", None)
    assert [point["roof"] for point in points] == approx(expected)
    for point in points:
        assert (point["flops_per_byte"], point["bound"]) == (per_point / 16, bound)
        assert point["share_of_roof"] == approx(0.5, rel=1e-2)


def test_no_share_is_given_of_a_roof_that_does_not_apply(summary):
    assert "cuda 1024 0.500 memory 2000 GB/s 50%" in summary([stencil("cuda", 1024), *roofs()])
    assert "memory 2000 GB/s in-cache" in summary([stencil("cuda", 64), *roofs()])
    for other in ({"threads": 4}, {"type": "f32"}):
        assert "not known To find the limits" in summary(
            [stencil("openmp", 1024, **other), *roofs()]
        )


def test_it_is_never_the_machines_bandwidth_or_peak(findings, write, analyze):
    machine = [*roofs(), *synthetic.offload_study(["daxpy"])]
    boasts = [made for name in ("peak", "mine") for made in stencil_study(name=name, slowdown=0.01)]
    assert findings(machine + boasts)["devices"] == findings(machine)["devices"]
    assert findings(boasts)["devices"] == []
    kernel = ["--flops=1e9", "--bytes=1e9", "--upload=1e9", "--download=1e9"]
    alone = analyze("advise", write(machine), *kernel)
    assert alone[0] == 0
    assert analyze("advise", write(machine + boasts), *kernel) == alone


def test_unoptimised_rows_enter_no_headline_or_verdict(findings, summary, write, analyze):
    rows = stencil_study(notes="busy;unoptimised")
    for others in ([], roofs()):
        found = findings(rows + others)
        assert "stencil" not in {best["kernel"] for best in found["best_rates"]}
        assert found["break_even"] == found["reuse"] == found["roofline"] == []
    assert "note unoptimised: the kernel was compiled without" in summary(rows)
    base = write(stencil_study(slowdown=1), "base.h5")
    status, out, _ = analyze("compare", "--json", base, write(rows))
    assert (status, json.loads(out)["changes"]) == (1, [])


def test_rows_without_a_reference_count_and_say_so(summary):
    text = summary([stencil("cuda", 1024, notes="no-reference")])
    assert "500 GFLOP/s" in text
    assert "no-reference the kernel has no reference" in text


def test_its_own_variants_stand_side_by_side(findings, summary):
    rows = stencil_study(variant="plain", slowdown=4) + stencil_study(variant="blocked")
    assert "blocked plain stencil f64 serial 1024 2.50 1.25 GFLOP/s" in summary(rows)
    for made in rows:
        if made["variant"] == "blocked" and made["device"] == "host":
            made["notes"] = "busy"
    assert findings(rows)["break_even"] == []


def test_compare_goes_by_time_where_the_size_is_the_same(write, analyze):
    base = write([stencil("cuda", 512)], "base.h5")
    assert analyze("compare", base, write([stencil("cuda", 512, slowdown=4)]))[0] == 1
    assert analyze("compare", base, write([stencil("cuda", 512, per_point=4)]))[0] == 0


def test_a_kernel_that_declares_no_work_still_has_a_break_even():
    rows = [
        row("idle", backend, n, time, kind="custom", flops=0, bytes=0, variant=variant, ranks=ranks)
        for backend, time in (("openmp", 2e-3), ("cuda", 1e-3))
        for n in (1, 2, 4)
        for variant in ("tuned", "vendor")
        for ranks in (1, 2)
    ]
    found = Conclusions(synthetic.in_memory(rows))
    assert {one.verdict for one in found.findings()["break_even"]} == {"always"}
    assert [title for title, _ in plot_families([found])] == ["CPU against GPU"]


def test_the_roofline_plot_has_its_point():
    found = Findings(synthetic.in_memory([stencil("cuda", 1024, name="_mine"), *roofs(["cuda"])]))
    figure = build(*plot_rooflines(found))
    points = [line.get_xydata().tolist() for line in figure.axes[0].lines]
    assert [[0.5, approx(500, rel=1e-3)]] in points
    assert "_mine" in [text.get_text().strip() for text in figure.legends[0].texts]


def test_its_name_stays_text(write, analyze, tmp_path):
    name = "../<script>$\\frac{$\x1b"
    rows = [stencil(b, n, name=name) for b in ("serial", "cuda") for n in (256, 512)]
    path, page, figures = write(rows + roofs(["cuda"])), tmp_path / "r.html", tmp_path / "figures"
    assert "\x1b" not in analyze("summary", path)[1]
    assert analyze("report", path, "-o", page, "--figures", figures)[0] == 0
    text = page.read_text(encoding="utf-8")
    assert "<script" not in text
    assert "../&lt;script&gt;" in text
    for image in re.findall('base64,(.*?)"', text):
        assert ElementTree.fromstring(base64.b64decode(image)).tag.endswith("svg")
    assert {file.stem for file in figures.iterdir()} == {
        "backends-f64-custom-kernels", "break-even-script-frac-f64", "roofline-cuda", "probe-peak",
    }  # fmt: skip
