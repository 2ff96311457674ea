"""The plots that open the report, their figures beside the text's, and their shape for a paper."""

import base64
import re
from xml.etree import ElementTree

import pytest
from matplotlib.image import imread
from matplotlib.text import Text

import synthetic
from oxbench.commands.report import plot_families
from oxbench.render.canvas import Layout, Plot
from oxbench.render.figures import drawn, render
from oxbench.render.page import leading_plots
from oxbench.render.powers import with_superscripts
from oxbench.topics import Conclusions
from synthetic import in_memory, row

RATE = r"[\d.]+\s[GT](?:B|FLOP)/s"


def plots_of(rows):
    families = plot_families([Conclusions(in_memory(rows))])
    return {plot.name: plot for _, family in families for plot in family}


def texts(svg):
    return ["".join(text.itertext()) for text in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def test_a_rate_is_the_same_in_the_answer_the_tables_and_the_plots():
    held = {"sampled_s": 2}
    rows = [
        row("triad", "openmp", 2**28, 0.0461, **held),
        row("triad", "openmp", 2**28, 0.04, launch="queued", **held),
        row("triad", "cuda", 2**28, 0.00213, **held),
        row("triad", "cuda", 2**26, 0.0005),  # a faster burst
        row("gemm", "openmp", 4096, 0.181, noise=None),
        row("gemm", "cuda", 4096, 0.0025, implementation="dmma"),
        row("gemm", "cuda", 4096, 0.00229, variant="vendor", implementation="cuBLAS"),
        row("peak", "openmp", 10**9, 2e-3),
        row("peak", "cuda", 10**9, 6e-5),
    ]
    answer, *sections = Conclusions(in_memory(rows)).sections()
    quoted = set(re.findall(RATE, " ".join(answer.blocks[1:3])))
    assert {" ".join(rate.split()) for rate in quoted} == {
        "3020 GB/s", "140 GB/s", "60.0 TFLOP/s", "760 GFLOP/s",
    }  # fmt: skip

    def rates_in(*names):
        shown = (texts(render(plots_of(rows)[name], None, Layout())) for name in names)
        return set(re.findall(RATE, "|".join(text for each in shown for text in each)))

    bars = rates_in("backends f64 vector kernels", "backends f64 matrix kernels")
    (best,) = (section.blocks[0] for section in sections if section.title == "Best rates")
    tabled = {f"{line[3]}\N{NO-BREAK SPACE}{line[4]}" for line in best.rows}
    assert bars == quoted | tabled
    assert len(bars) == 5
    roofs = rates_in("roofline cuda", "roofline openmp")
    assert {rate for rate in roofs if "GB/s" in rate} == {rate for rate in quoted if "GB/s" in rate}


def test_a_break_even_curve_ends_at_the_speed_up_of_the_answer(findings):
    rows = [
        row("gemm", "openmp", 64, 1e-5),
        row("gemm", "cuda", 64, 2e-5),
        row("gemm", "openmp", 4096, 0.2, sampled_s=2),
        row("gemm", "openmp", 4096, 0.3),
        row("gemm", "cuda", 4096, 0.0025, sampled_s=2),
        row("gemm", "cuda", 4096, 0.0022, variant="vendor"),
    ]
    found = findings(rows)
    (headline,), (curve,) = found["headlines"], found["break_even"]
    assert headline["speedup"] == pytest.approx(80)
    assert curve["speedup_at_largest"] == pytest.approx(headline["speedup_range"])


def test_sizes_that_only_one_mode_has_leave_no_gaps_and_no_empty_plot():
    rows = synthetic.offload_study(["daxpy"])
    rows += [synthetic.modelled("daxpy", "cuda", 1000, data="pinned")]
    rows += [row(backend="cuda", n=64, launch="queued")]
    plots = plots_of(rows)
    assert not any(name.startswith("launch") for name in plots)
    with drawn(plots["phases daxpy f64"], Layout()) as figure:
        assert [len(axes.patches) for axes in figure.axes] == [3 * 13] * 2


def test_the_report_opens_with_the_plots_that_the_answer_speaks_of():
    def leading(rows):
        families = plot_families([Conclusions(in_memory(rows))])
        return [plot.name for plot in leading_plots(families)]

    offload = leading(synthetic.offload_study(types=("f32", "f64")))
    assert len(offload) == 4
    curves = [name for name in offload if name.startswith("break-even")]
    assert curves == ["break-even dot f64", "break-even gemm f64"]
    fault, *others = leading(synthetic.scaling_study())
    assert fault == "ranks triad f64 openmp 4r x 8t 1024"
    assert "Strong scaling over ranks (openmp)" in others


@pytest.mark.parametrize(("disturbed", "footnote"), [(1, True), (10, False)])
def test_a_few_disturbed_rows_are_a_footnote(disturbed, footnote, write, analyze, tmp_path):
    rows = [row(n=n + 1, notes="busy" * (n < disturbed)) for n in range(40)]
    analyze("report", write(rows), "-o", tmp_path / "r.html")
    before, _, after = (tmp_path / "r.html").read_text("utf-8").partition('<h2 id="findings">')
    assert ("<img" in before, "<details" in before) == (True, False)
    assert ("Disturbed results" not in before, "<aside>" in after) == (footnote, footnote)


def test_a_machine_that_was_busy_throughout_gets_its_bars_marked():
    rows = [row("triad", backend, notes="busy") for backend in ("serial", "openmp")]
    assert plots_of(rows)["backends f64 vector kernels"].title.endswith("(disturbed)")


@pytest.mark.parametrize("layout", [Layout(), Layout(3, titled=False)])
def test_no_text_of_a_crowded_roofline_touches_another_or_the_edge(layout):
    narrow = {"f16": 738, "bf16": 764, "tf32": 417, "f8": 1379, "i8": 1523}
    rows = synthetic.roofs(["cuda"]) + [
        row("gemm", "cuda", 10**4, 2 / rate, type=name, implementation="wgmma")
        for name, rate in narrow.items()
    ]
    with drawn(plots_of(rows)["roofline cuda, other types"], layout) as figure:
        (axes,) = figure.axes
        labels = [*axes.texts, *axes.get_xticklabels(), *axes.get_yticklabels()]
        boxes = [Text.get_window_extent(label) for label in labels]
        assert sum("tensor" in label.get_text() for label in labels) == 5
        assert [box.count_overlaps(boxes) for box in boxes] == [1] * len(boxes)
        assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_a_figure_can_have_a_columns_width_and_no_title(write, analyze, tmp_path):
    path, page = write(synthetic.offload_study(["daxpy"])), tmp_path / "r.html"
    options = ("--figures", tmp_path, "--plots", "break-even", "--width", "8.89cm", "--no-titles")
    assert analyze("report", path, "-o", page, *options)[0] == 0
    assert b"/MediaBox [ 0 0 252 " in (tmp_path / "break-even-daxpy-f64.pdf").read_bytes()
    assert imread(tmp_path / "break-even-daxpy-f64.png").shape[1] == 1050
    shown = texts(base64.b64decode(re.search('base64,(.*?)"', page.read_text("utf-8"))[1]))
    assert "GPU, resident: from 2¹⁶" in shown
    assert "the GPU wins from 2¹⁶ elements" in page.read_text("utf-8")
    assert any(text.startswith("daxpy f64: One Hen 100") for text in shown)
    with drawn(Plot("a", "A title", lambda axes: None), Layout(titled=False)) as figure:
        assert not figure.texts


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--figures", "f", "--width", "3"), "a length such as 8.5cm"),
        (("--figures", "f", "--width", "nanin"), "not between 3in and 20in"),
        (("--no-titles",), "--figures DIR: give that too"),
    ],
)
def test_a_wrong_shape_is_refused(options, message, analyze):
    status, _, err = analyze("report", "results.h5", *options)
    assert (status, message in err) == (2, True)


def test_powers_are_raised_but_names_are_left_alone():
    assert with_superscripts("2^24, 4096..2^16 (1e6)") == "2²⁴, 4096..2¹⁶ (10⁶)"
    assert with_superscripts("from 25e5") == "from 25\N{MULTIPLICATION SIGN}10⁵"
    names = "node1e6 GPU-12e5 12^3 2^3x 1.5e6 1e6.h5"
    assert with_superscripts(names) == names


def test_a_plots_text_reaches_the_page_as_it_is():
    label = '<g id="a"> 0.123456 & 漢 font-family: x'
    svg = render(Plot("a", label, lambda axes: axes.set_xlabel("a\x01b")), None, Layout())
    assert {label, "a b"} <= set(texts(svg))
