"""An emulated rate gets its own sentence, table and plot, and is never taken for a native one."""

import math

import pytest

import synthetic
from oxbench.render.canvas import build
from oxbench.topics import Conclusions
from synthetic import in_memory, row

# TFLOP/s and relative error.
MEASURED = {
    "f64": {"vendor": (54.5, 3.2e-15), "tuned": (56.2, 3.1e-15), "emulated": (83, 1.3e-16)},
    "f32": {"vendor": (51.0, 1.7e-6), "tuned": (50.7, 1.7e-6), "emulated": (173, 4.2e-7)},
}


def gemm(variant, type_name="f64", **fields):
    rate, error = MEASURED[type_name][variant]
    own = {"moduli": 15 if type_name == "f64" else 7} if variant == "emulated" else {}
    own |= {"variant": variant, "type": type_name, "relative_error": error}
    return row("gemm", "cuda", 8192, 2 * 8192**3 / rate / 1e12, **own | fields)


def every_gemm():
    return [gemm(variant, name) for name, variants in MEASURED.items() for variant in variants]


def plots(rows):
    return dict(Conclusions(in_memory(rows)).plot_families()).get("Rate against error", [])


def test_the_answer_keeps_the_native_rate_and_adds_the_emulated_one(summary):
    text = summary(every_gemm())
    sentence = (
        "Emulated with i8 products on one Hen 100, gemm reaches 83.0 TFLOP/s in f64 at size 8192 "
        "(1.48 times the native rate, relative error 1.3e-16 against 3.1e-15), and 173 TFLOP/s in "
        "f32 at size 8192 (3.41 times the native rate, relative error 4.2e-7 against 1.7e-6)."
    )
    assert text.index("the machine reaches 56.2 ") < text.index(sentence)
    assert "f64 cuda 8192 15 83.0 TFLOP/s 1.48 1.52 1.3e-16 3.1e-15" in text


def test_json_has_each_case_beside_its_rivals(findings):
    double, single = findings(every_gemm())["emulation"]
    assert (double["moduli"], single["moduli"], double["relative_error"]) == (15, 7, 1.3e-16)
    assert double["native"]["speedup"] == pytest.approx(83 / 56.2)
    assert single["vendor"]["speedup"] == pytest.approx(173 / 51)


def test_a_rival_ran_the_same_problem_at_its_best(findings, summary):
    others = [gemm("tuned", data="pinned"), gemm("tuned", notes="busy"), gemm("tuned", "f32")]
    (found,) = findings([gemm("emulated"), gemm("vendor", notes="reference-blas"), *others])[
        "emulation"
    ]
    assert (found["native"], found["vendor"]) == (None, None)
    assert "1.52 times the vendor's rate" in summary([gemm("emulated"), gemm("vendor")])


def test_a_row_that_fell_back_is_not_called_emulated(findings, summary):
    rows = [gemm("tuned"), gemm("emulated", moduli=0, notes="fell-back")]
    (found,) = findings(rows)["emulation"]
    assert (found["fell_back"], found["native"]["speedup"]) == (True, None)
    text = summary(rows)
    assert "fell back to native code" in text
    assert "83" not in text.split("The results in")[0]
    assert plots(rows) == []


@pytest.mark.parametrize("fields", [{"notes": "busy"}, {"duration_s": 10.0}])
def test_a_disturbed_row_or_a_burn_in_gives_no_rate(findings, fields):
    found = findings([gemm("emulated", energy_j=5.0, **fields)])
    assert ("emulation" in found, found["best_rates"], found["energy"]) == (False, [], [])


def test_no_other_finding_or_advice_changes(write, systems, analyze, tmp_path):
    native = [one | {"energy_j": 500 * one["time_median_s"]} for one in synthetic.whole_study()]
    times = ("time_median_s", "time_low_s", "time_high_s", "energy_j")
    emulated = [
        one | {name: one[name] / 10 for name in times} | {"variant": "emulated", "moduli": 15}
        for one in native
        if (one["kernel"], one["variant"], one["backend"]) == ("gemm", "tuned", "cuda")
    ]

    def conclude(rows):
        path, deck = write(rows), tmp_path / "fine.toml"
        assert analyze("refine", path, "-o", deck)[0] == 0
        advice = analyze(
            "advise",
            path,
            *["--flops", "1e12", "--bytes", "1e9", "--upload", "1e9", "--download", "0"],
        )
        assert advice[0] == 0
        # The verdict and the notes count all rows.
        found = systems(path)[0] | dict.fromkeys(("health", "node_check", "cautions"))
        return found | {"advice": advice, "deck": deck.read_text()}

    without, both = conclude(native), conclude(native + emulated)
    assert both.pop("emulation")
    assert both == without


def test_a_users_variant_of_that_name_is_like_any_other(findings):
    found = findings([row("mine", kind="custom", variant="emulated")])
    assert ("emulation" in found, found["best_rates"][0]["variant"]) == (False, "emulated")


def test_the_plot_has_each_variants_rate_and_error():
    (plot,) = plots(every_gemm())
    lines = (line for line in build(plot).axes[0].lines if line.get_label()[0] != "_")
    points = {(line.get_label(), *line.get_xydata()[0]) for line in lines}
    assert {(name, error, round(rate / 1000, 1)) for name, error, rate in points} == {
        (variant.replace("tuned", "native"), error, rate)
        for variants in MEASURED.values()
        for variant, (rate, error) in variants.items()
    }
    assert "f64\n83.0\N{NO-BREAK SPACE}TFLOP/s" in [t.get_text() for t in build(plot).axes[0].texts]
    assert plots([gemm("emulated", relative_error=math.nan)]) == []
