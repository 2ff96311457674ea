"""Tables and a paragraph of method for a paper."""

import csv
import io
import re
import shutil
import subprocess

import pytest

import synthetic
from synthetic import row

HOSTILE = '=\\input{a_b} 5% & $#[*<i>|~^" a--b é漢\n2^20'


def records(analyze, *arguments):
    status, out, err = analyze("table", *arguments, "--format", "csv")
    assert (status, err) == (0, "")
    return list(csv.DictReader(io.StringIO(out)))


def numbers(line, name):
    return [float(line[name + end]) for end in ("", "_low", "_high")]


def test_scaling_has_a_line_for_each_count_with_its_intervals(write, analyze, systems):
    path = write(synthetic.scaling_study())
    lines = records(analyze, "scaling", path)
    assert [(line["count"], line["nodes"]) for line in lines][-2:] == [("8", "2"), ("16", "4")]
    point = systems(path)[0]["scaling"][0]["points"][-1]
    assert point["speedup"]["value"] == pytest.approx(6.4)
    for name in ("rate", "speedup", "efficiency"):
        assert numbers(lines[-1], name) == list(point[name].values())
    assert re.search(
        r"16 \(4\) .* 6\.40 \(6\.31.6\.49\) .* 40 \(39.41\)", analyze("table", "scaling", path)[1]
    )


def test_backends_have_the_answers_speed_up_but_none_from_the_caches(write, analyze, systems):
    rows = [
        row("gemm", "serial", 512, 16e-3, notes="noisy"),
        row("gemm", "openmp", 512, 4e-3),
        row("gemm", "openmp", 512, 2e-3, variant="vendor"),
        row("gemm", "cuda", 512, 1e-5),
        row("triad", "serial", 2**10, 1e-7, notes="in-cache"),
        row("triad", "openmp", 2**24, 1e-2),
    ]
    path = write(rows)
    lines = records(analyze, "backends", path)
    assert lines[0]["speedup"] == ""
    assert [float(line["speedup"]) for line in lines[1:]] == pytest.approx([1, 1 / 8, 0.5, 1, 200])
    assert numbers(lines[-1], "speedup") == list(
        systems(path)[0]["headlines"][1]["speedup_range"].values()
    )
    assert (float(lines[-1]["rate"]), lines[-1]["unit"]) == (pytest.approx(26843.5456), "GFLOP/s")
    text = analyze("table", "backends", path)[1]
    for part in (
        "26.8 (26.5\N{EN DASH}27.2)\N{NO-BREAK SPACE}TFLOP/s",
        "2²⁴",
        "(b) the arrays fit",
    ):
        assert part in text


def test_break_evens_are_the_summarys_and_can_be_chosen(write, analyze, systems):
    path = write(synthetic.offload_study(types=("f64", "f32")))
    lines = records(analyze, "break-even", path, "--kernel", "daxpy,gemm", "--type", "f64")
    expected = [
        [one["kernel"], one["data"], *(str(one[name] or "") for name in ("size", "low", "high"))]
        for one in systems(path)[0]["break_even"]
        if one["against"] == "best-cpu" and one["type"] == "f64" and one["kernel"] != "dot"
    ]
    names = ("kernel", "data", "wins_from", "wins_from_low", "wins_from_high")
    assert [[line[name] for name in names] for line in lines] == expected
    assert len(lines) == 8
    assert (
        "$2^{16}$ (16384--$2^{16}$)" in analyze("table", "break-even", path, "--format", "latex")[1]
    )


def test_a_table_can_take_the_cpu_from_another_file(write, analyze):
    gpu = write([row("gemm", backend, time=1e-3) for backend in ("openmp", "cuda")], "gpu.h5")
    cpu = write([row("gemm", time=7e-3), row("dot")], "cpu.h5", label="other")
    lines = records(analyze, "backends", gpu, "--cpu-from", cpu, "--kernel", "gemm")
    assert [float(line["speedup"]) for line in lines] == pytest.approx([1, 7])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("scaling",), "no scaling table. It needs one problem on several counts"),
        (("break-even",), "no break-even table. It needs two sizes"),
        (("backends", "--kernel", "gem"), "--kernel: these results have no gem, only daxpy"),
    ],
)
def test_a_table_without_lines_is_refused(arguments, message, write, analyze):
    status, out, err = analyze("table", *arguments, write([row()]))
    assert (status, out, message in err) == (2, "", True)


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ("csv", '"\'=\\input{a_b} 5% & $#[*<i>|~^"" a--b é漢\n2^20"'),
        ("markdown", r'=\\input{a\_b} 5% \& \$#\[\*\<i\>\|\~\^" a--b é漢 2\^20'),
        ("latex", r"=\textbackslash{}input\{a\_b\} 5\% \& "),
        ("latex", r"a-{}-b é(U+6F22) 2\textasciicircum{}20"),
    ],
)
def test_a_label_and_a_kernels_name_stay_text(form, expected, write, analyze):
    path = write([synthetic.stencil("openmp", 512, name=HOSTILE)], label=HOSTILE)
    assert analyze("table", "backends", path, "--format", form)[1].count(expected) == 2


def test_the_latex_compiles_and_fits_the_page(write, analyze, tmp_path):
    pdflatex = shutil.which("pdflatex") or pytest.skip("pdflatex is not installed")
    names = [HOSTILE, "W" * 90, "Solver::apply<double, LayoutLeft> " * 4, "m0" * 20, "stencil"]
    rows = [made for name in names for made in synthetic.stencil_study(name=name)]
    rows += synthetic.offload_study(types=("f64", "f32"))
    rows += [
        row("gemm", n=12345, m=123456, k=12345, time=1 / ranks, noise=None, ranks=ranks,
            nodes=ranks, notes="few-samples;throttled;narrow-binding")
        for ranks in range(1, 6000, 60)
    ]  # fmt: skip
    path = write(rows, label=HOSTILE + "M" * 120, build={"flags": "-D" + "A_" * 90})
    others = [write([row()], f"{n}.h5", label=f"partition-{n}" * 3) for n in range(4)]
    commands = [("table", name) for name in ("scaling", "backends", "break-even")] + [("method",)]
    body = "\n".join(analyze(*command, path, "--format", "latex")[1] for command in commands)
    machines = analyze("machines", *others, "--format", "latex")[1]
    assert body.count("Continued.") > 2
    for options in ("10pt", "12pt", "twocolumn"):
        (tmp_path / "paper.tex").write_text(
            f"\\documentclass[{options}]{{article}}\\begin{{document}}\n{body}\n"
            f"\\begin{{table*}}\n{machines}\\end{{table*}}\\end{{document}}\n",
            encoding="utf-8",
        )
        command = [pdflatex, "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120)
        log = (tmp_path / "paper.log").read_text("latin-1")
        assert re.findall(".*(?:^! |Overfull|too large|Missing character).*", log, re.M) == []
        assert done.returncode == 0


def test_the_method_says_what_the_file_records(write, analyze):
    started = {"started": "2026-03-01T10:00:00Z"}
    rows = [
        *synthetic.passes([1, 1.1], "gemm", "cuda", error=0.031, sampled_s=2, **started),
        row("gemm", variant="vendor", implementation="Oxblas 2 via Kokkos Kernels", samples=3,
            noise=None, sampled_s=0.5, ranks=4, nodes=2, notes="old-vendor-kernels"),
        synthetic.stencil("openmp", 64, notes="no-reference;busy"),
        row("dot", status="failed", error=9.0),
        row("copy", status="skipped"),
    ]  # fmt: skip
    build = {"flags": "-O3", "kokkos": "5.0.2", "mpi": "MPICH 4"}
    path = write(rows, build=build, machine={"gpu_driver": "580"}, plan=[1] * 6 + [0])
    assert analyze("method", path)[1] == (
        "The results were measured on up to 2 nodes on 2026-03-01. The first node had the "
        "processor Ox 9000 (1 socket, 8 cores) and the GPU NVIDIA Hen 100 (driver 580). The "
        "benchmark was "
        "oxbench 1.0 (commit abc), built with g++ 12 (-O3), Kokkos 5.0.2 and MPICH 4. It ran on "
        "the backends cuda and openmp (8 threads per rank, 1 to 4 MPI ranks). Its kernels were "
        "measured beside Oxblas 2. In 1 result, the vendor's BLAS ran its kernels for an older "
        "CPU than this one. Each measured time is the median of 3 to 20 samples, taken over "
        "500 ms to 2.00 s. Its 95% confidence interval comes from their order statistics. For 1 "
        "result with too few samples for an interval, an uncertainty of 10% is assumed. Of 2 "
        "cases, 1 was measured 2 times, and the median of those times is reported, with an "
        "interval that spans all of theirs. The others were measured once, so their intervals do "
        "not cover the variation between runs. The output of the timed code passed validation in "
        "3 results, with errors of at most 4% of the tolerance. Matrix products were validated "
        "with Freivalds' check. There was no reference to validate 1 result against. The analysis "
        "leaves out 1 result, since something else was using the cores or the GPU. In addition, "
        "1 result failed. The benchmark skipped 1 case. The run ended before 1 planned case.\n"
    )


def test_the_method_claims_nothing_that_the_file_lacks(write, analyze):
    text = analyze("method", write([row(noise=None)]))[1]
    for absent in ("GPU", "Kokkos", "MPI", "taken over", "order statistics", "tolerance", "Freiv"):
        assert absent not in text
    failed = analyze("method", write([row(status="failed")]))[1]
    assert ("median" in failed, "passed" in failed, "1 result failed" in failed) == (
        False,
        False,
        True,
    )
