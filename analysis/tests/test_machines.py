"""One machine's CPU against another's GPU, and machines side by side."""

import csv
import io

import pytest

from synthetic import offload_study, row

LOGIN = {"host": "cpu7", "cpu": "Yak 64", "cpu_cores": 64, "gpu": "Old Hen"}


def race(cpu_s, gpu_s, threads):
    """The CPU's time grows with the size, and the GPU's does not."""
    sizes = (256, 512, 1024)
    cpu = [row("gemm", n=n, time=cpu_s * n / 256, threads=threads) for n in sizes]
    return cpu + [row("gemm", "cuda", n, gpu_s) for n in sizes]


@pytest.fixture
def nodes(write):
    """The GPU node's own CPU and the CPU node's own GPU must count for nothing."""
    return write(race(1e-6, 3.0, 8), "gpu.h5"), write(race(1.0, 1e-9, 64), "cpu.h5", machine=LOGIN)


def test_each_side_comes_from_its_own_file(nodes, systems):
    (found,) = systems(nodes[0], "--cpu-from", nodes[1])
    (headline,), (break_even,) = found["headlines"], found["break_even"]
    assert headline["speedup"] == pytest.approx(4 / 3)
    assert break_even["size"] == 1024
    assert (break_even["cpu"], break_even["gpu"]) == (
        "64 of 64 cores in cpu7",
        "one Hen 100 in node1",
    )
    assert not break_even["part_of_cpu"]


def test_summary_and_report_name_both_machines(nodes, analyze, tmp_path):
    arguments = (nodes[0], "--cpu-from", nodes[1])
    assert analyze("report", *arguments, "-o", tmp_path / "r.html")[0] == 0
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    for text in (page, " ".join(analyze("summary", *arguments)[1].split())):
        assert "The GPU of node1 against the CPU of cpu7" in text
        assert (
            "processor of cpu7 is Yak 64, with 64 cores, and the GPU of node1 is Hen 100." in text
        )
    assert "cpu7: hardware" in page
    assert "node1: hardware" in page


def test_sides_of_one_name_are_told_apart_by_their_files(write, systems):
    gpu, cpu = (write(race(1.0, 3.0, 8), name) for name in ("a.h5", "b.h5"))
    (found,) = systems(gpu, "--cpu-from", cpu)
    assert found["name"] == f"The GPU of node1 ({gpu}) against the CPU of node1 ({cpu})"


def test_a_file_without_its_side_is_refused(write, analyze, nodes, tmp_path):
    only_cpu, only_gpu = write([row()], "c.h5"), write([row(backend="cuda")], "g.h5")
    for gpu, cpu, message in (
        (only_cpu, only_cpu, "c.h5: nothing in it was measured on a GPU"),
        (only_gpu, only_gpu, "g.h5: nothing in it was measured on a CPU"),
        (only_gpu, tmp_path, "one side must come from one build, machine and label"),
    ):
        status, _, err = analyze("summary", gpu, "--cpu-from", cpu)
        assert status == 2
        assert message in err


def test_the_table_has_a_column_for_each_machine(write, analyze):
    laptop = write([row("gemm", n=1000, time=0.1)], "laptop.h5", machine=LOGIN)
    out = analyze("machines", laptop, write(offload_study()), "--format", "csv")[1]
    lines = {name: cells for name, *cells in csv.reader(io.StringIO(out))}
    assert lines["figure"] == ["unit", "cpu7", "node1"]
    assert lines["CPU rates are on"] == ["", "8 of 64 cores", "8 of 8 cores"]
    assert lines["gemm f64, CPU"] == ["GFLOP/s", "20.0", "400"]
    assert lines["gemm f64, GPU / CPU"] == ["", "", "50.0"]
    assert lines["gemm f64, range of GPU / CPU"] == ["", "", "49.2 to 50.8"]
    assert lines["rates from short bursts"] == ["", "all", "all"]
    assert lines["gemm f64, GPU wins from (resident data)"] == ["order", "", "128"]
    assert lines["daxpy f64, GPU wins from (pinned data)"] == ["elements", "", f"not at {2**28}"]


def test_the_table_marks_what_the_plain_engine_understates(write, analyze):
    rows = [
        made | {"implementation": "portable" * (made["device"] == "gpu")} for made in race(1, 3, 8)
    ]
    out = analyze("machines", write(rows), "--format", "csv")[1]
    lines = {name: cells for name, *cells in csv.reader(io.StringIO(out))}
    assert lines["gemm f64, plain engine on"] == ["", "GPU"]
    assert lines["gemm f64, GPU wins from (resident data)"] == ["order", "1024 or less"]


@pytest.mark.parametrize(
    ("name", "label", "expected"),
    [
        ("t.csv", '=1+1,"x"', 'figure,unit,"\'=1+1,""x"""'),
        ("t.md", "a|b\n*[c](d)* <i>\\", r" a\|b \*\[c\](d)\* \<i\>\\ |"),
        ("t.tex", "\\input{a_b} 5% &\n$#", r"\textbackslash{}input\{a\_b\} 5\% \& \$\# \\"),
        ("t.tex", "[<~^|", r"{[}\textless{}\textasciitilde{}\textasciicircum{}\textbar{} \\"),
    ],
)
def test_a_label_stays_text_in_every_format(write, analyze, tmp_path, name, label, expected):
    assert analyze("machines", write([row()], label=label), "-o", tmp_path / name)[0] == 0
    assert expected in (tmp_path / name).read_text(encoding="utf-8")
