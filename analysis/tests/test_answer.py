"""The summary opens with the answer, and is short."""

from pathlib import Path

import pytest

import synthetic
from oxbench.arguments import parser
from synthetic import row

SAMPLE = Path(__file__).resolve().parents[1] / "sample/h100.h5"


def opening(text):
    return " ".join(text.splitlines()[:15])


def test_the_samples_first_lines_answer_its_questions(analyze):
    text = analyze("summary", SAMPLE)[1]
    assert len(text.splitlines()) <= 60
    for answer in (
        "the GPU is 33.1 times as fast as 16 of 16 cores: 3043 GB/s against 92.0 GB/s",
        "the GPU is 108 times as fast",
        "wins from order 128 if the data stays on it, and wins from order 256 if each call copies",
        "all 1007 results passed validation",
    ):
        assert answer in opening(text)
    assert "Probes" in text.partition("--all adds: ")[2]
    assert "Probes\n---" in analyze("summary", "--all", SAMPLE)[1]


def test_scaling_and_faults_are_in_the_first_lines(write, analyze):
    text = analyze("summary", write(synthetic.whole_study()))[1]
    assert len(text.splitlines()) <= 60
    assert "of the ideal speed on" in opening(text)
    assert "Something is wrong: 1 row failed" in opening(text)


def test_the_faster_library_stands_for_a_side_and_unlike_rows_for_none(findings):
    rows = [
        row("gemm", "openmp", 512, 4e-3),
        row("gemm", "openmp", 512, 2e-3, variant="vendor"),
        row("gemm", "openmp", 1024, 1e-6, notes="busy"),
        row("gemm", "cuda", 512, 1e-4),
        row("gemm", "cuda", 512, 1e-6, launch="graph"),
        row("triad", "openmp", 2**10, 1e-7, notes="in-cache"),
        row("triad", "cuda", 2**28, 1e-2),
    ]
    found = {line["kernel"]: line for line in findings(rows)["headlines"]}
    assert found["gemm"]["speedup"] == pytest.approx(20)
    assert found["gemm"]["cpu"]["variant"] == "vendor"
    assert found["triad"]["cpu"] is found["triad"]["speedup"] is None


def test_compare_opens_with_its_verdict(write, analyze):
    out = analyze("compare", write([row(time=1)], "a.h5"), write([row(time=2)], "b.h5"))[1]
    assert out.splitlines()[2].startswith("1 slower, 0 faster")


def bytes_of(text):
    words = ["advise", "r.h5", "--flops", "1", "--upload", "0", "--download", "0", "--bytes", text]
    return parser().parse_args(words).bytes


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("8GB", 8e9),
        ("1.5 gb", 1.5e9),
        ("512MiB", 2**29),
        ("2^10kB", 1024e3),
        ("7B", 7),
        ("2e9", 2e9),
    ],
)
def test_advise_takes_sizes_as_people_type_them(text, expected):
    assert bytes_of(text) == expected


@pytest.mark.parametrize("text", ["8G", "8Gb", "8iB", "-1GB", "GB"])
def test_an_ambiguous_size_is_refused(text):
    with pytest.raises(SystemExit):
        bytes_of(text)
