"""The summary opens with the answer, and is short."""

from pathlib import Path

import pytest

import synthetic
from oxbench.cli import parser
from synthetic import row

SAMPLE = Path(__file__).resolve().parents[1] / "sample/h100.h5"


def opening(text):
    return " ".join(text.splitlines()[:22])


def test_the_samples_first_lines_answer_its_questions(analyze):
    text = analyze("summary", SAMPLE)[1]
    assert len(text.splitlines()) <= 60
    for answer in (
        "with 16 cores at 2.46 GHz and 512-bit SIMD",
        "is 32 (29 to 35) times as fast as 16 of 16 cores: 3064 GB/s against 96 GB/s",
        "the GPU is 76 (69 to 82) times as fast",
        "Why 32 times in triad? The GPU's memory can give 3352 GB/s",
        "5.21 times the lanes in each (64 against 12.3 multiply-adds a cycle)",
        "wins from order 125 if the data stays on it, and wins from order 250 if each call copies",
        "all 1701 results passed validation",
    ):
        assert answer in opening(text)
    assert "Probes" in text.partition("--all adds: ")[2]
    assert "Probes\n---" in analyze("summary", "--all", SAMPLE)[1]


def test_the_sample_of_release_1_0_opens_whole(analyze):
    text = analyze("summary", "--all", SAMPLE.parents[2] / "tests/data/h100-1.0.h5")[1]
    assert "(30 to 37) times as fast as 16 of 16 cores: 3043 GB/s against 92 GB/s" in opening(text)
    assert "1007 ok, 38 skipped" in text


def test_the_sample_of_release_1_1_keeps_its_answer(analyze):
    text = opening(analyze("summary", SAMPLE.parents[2] / "tests/data/h100-1.1.h5")[1])
    for answer in (
        "is 21.6 (21.4 to 21.8) times as fast as 16 of 16 cores: 3022 GB/s against 140 GB/s",
        "These rates are from short bursts",
        "all 1339 results passed validation",
        "OPENBLAS_CORETYPE=Haswell chose kernels for an older CPU. Unset it.",
    ):
        assert answer in text


def test_scaling_and_faults_are_in_the_first_lines(write, analyze):
    text = analyze("summary", write(synthetic.whole_study()))[1]
    assert len(text.splitlines()) <= 60
    assert "of the ideal speed on" in opening(text)
    assert "Something is wrong: 1 result failed" in opening(text)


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
    assert out.splitlines()[2].startswith("FAIL: NEW is slower in 1 case, faster in 0")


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


def test_a_log_can_end_with_the_answers(write, analyze):
    files = [write(synthetic.whole_study(), f"{label}.h5", label=label) for label in "ab"]
    first, last = (analyze("summary", files[0], *how)[1] for how in ([], ["--answer-last"]))
    assert sorted(last.splitlines()) == sorted(first.splitlines())
    assert last.endswith(first.partition("\n\n")[0] + "\n")
    both = analyze("summary", *files, "--answer-last")[1]
    assert both.index("=== b ===") < both.rindex("--all adds") < both.index("The processor is")


def test_the_readme_shows_the_samples_verdict(analyze):
    answer = analyze("summary", SAMPLE)[1].partition("\n\n")[0]
    sentences = answer.split("\n", 2)[2]
    assert f"```text\n{sentences}\n```" in (SAMPLE.parents[2] / "README.md").read_text("utf-8")


def test_details_are_shown_where_there_is_room(write, analyze):
    few = analyze("summary", write([row("peak", parameter=2048)], "few.h5"))[1]
    many = analyze("summary", write(synthetic.whole_study()))[1]
    assert ("\nLimits\n" in few, "--all adds" in few) == (True, False)
    assert "Launch cost" in many.partition("--all adds")[2].replace("\n", " ")


def test_check_opens_with_its_verdict(write, analyze):
    out = analyze("check", write(synthetic.whole_study()))[1]
    assert out.startswith("FAIL: 1 of 4 hosts and 1 case failed.\n")


def test_the_networks_cost_is_in_the_first_lines(write, analyze):
    rows = [synthetic.network("pingpong", n, 2e-6 + n / 1e10) for n in (8, 10**9)]
    text = opening(analyze("summary", write(rows))[1])
    assert "(between nodes), 8 B take 2.00 µs, and the best bandwidth is 10.0 GB/s." in text


def test_a_sweep_within_the_caches_still_gets_a_rate(write, analyze):
    text = opening(
        analyze("summary", write([row("triad", n=1000, time=1e-7, notes="in-cache")]))[1]
    )
    assert "triad (f64) is 240 GB/s on 8 of 8 cores. Its arrays fit in the caches" in text


def test_a_gemm_stands_beside_its_peak_where_that_is_known(summary):
    def text(type_name, engine):
        fields = {"type": type_name, "implementation": engine, "gpu_clock_mhz": 1000}
        rows = [row("gemm", "cuda", 10**4, 0.01, **fields)]
        return summary(rows, machine={f"gpu_{type_name}_lanes": 4000})

    assert "gemm f32 200 TFLOP/s 10000 800 TFLOP/s" in text("f32", "simt")
    assert "200 TFLOP/s 25%" in text("f32", "simt")
    assert "peak" not in text("f64", "dmma")


def test_a_tables_text_is_neither_markup_nor_cut(summary):
    message = "[bold]a[/] :smile: " + "x" * 150
    text = summary([row(status="failed", message=message)])
    assert "[bold]a[/] :smile:" in text
    assert "x" * 150 in text.replace(" ", "")


def test_a_machine_without_a_gpu_learns_what_another_ones_would_gain(write, analyze):
    other = write([row("gemm", time=1.0), row("gemm", "cuda", time=1e-4)], "other.h5")

    def answer(*rows, other=other):
        _, out, err = analyze("summary", "--answer-only", "--other-gpu", other, write(rows))
        return " ".join((out + err).split())

    text = answer(row("gemm", time=2e-3), row("dot"))
    gain = "another machine would be 20.0 times as fast in gemm (21.5 TFLOP/s against 1070 GFLOP/s)"
    assert text.index(gain) < text.index("results passed validation")
    assert "Best rates" not in text
    assert "another machine" not in answer(row("gemm"), row("gemm", "cuda"))
    busy = answer(row("gemm", notes="busy"))
    assert ("at most 10.0 times" in busy, "measure again when it is idle" in busy) == (True, True)
    assert "no rate here can be set against the Hen 100's" in answer(row("dot"))
    assert "holds no GPU's rate" in answer(row(), other=write([row()], "cpu.h5"))
