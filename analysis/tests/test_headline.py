"""Which rows make a headline, and what it claims of them."""

import pytest
from pytest import approx

from oxbench.render import digits
from oxbench.render.canvas import build
from oxbench.results.estimate import Estimate
from oxbench.topics.speed import plots
from oxbench.topics.speed.summary import Findings
from synthetic import in_memory, row

HELD = {"sampled_s": 3.0, "size": "auto"}


def gemm(backend, gflops, n=4096, **fields):
    return row("gemm", backend, n, 2e-9 * n**3 / gflops, **fields)


@pytest.mark.parametrize(
    ("others", "rate", "held"),
    [
        ([gemm("cuda", 55, **HELD)], 55, True),  # the same case, which is merged with the burst
        ([gemm("cuda", 30, 8192, **HELD)], 30, True),
        ([gemm("cuda", 30, 2048, **HELD)], 30, True),
        ([gemm("cuda", 30, 8192, sampled_s=1.0)], 30, True),
        ([gemm("cuda", 55, variant="vendor", **HELD)], 55, True),
        ([gemm("cuda", 20, variant="vendor", **HELD)], 61, False),
        ([gemm("cuda", 1, 64, sampled_s=2.0)], 61, False),
        ([gemm("cuda", 55, 8192, sampled_s=0.9)], 61, False),
        ([gemm("cuda", 55, 8192, samples=9, **HELD)], 61, False),
        ([gemm("cuda", 55, notes="busy", **HELD)], 61, False),
    ],
)
def test_a_held_rate_stands_before_a_faster_burst_of_its_kind(findings, others, rate, held):
    (line,) = findings([gemm("cuda", 61, sampled_s=0.03), *others])["headlines"]
    assert (line["gpu"]["rate"], line["gpu"]["held"]) == (approx(rate), held)


def test_the_best_rates_agree_with_the_headline(findings):
    rows = [gemm("cuda", 61), gemm("cuda", 55, **HELD)]
    rows += [gemm("cuda", 60, variant="vendor"), gemm("cuda", 50, variant="vendor", **HELD)]
    (best,) = findings(rows)["best_rates"]
    assert (best["rate"]["value"], best["share_of_vendor"]) == approx((55, 1.1))


def test_only_a_burst_is_called_one(summary):
    gpu = gemm("cuda", 55000, **HELD)
    assert "short burst" not in summary([gpu, gemm("openmp", 550, **HELD)])
    text = summary([gpu, gemm("openmp", 550)])
    assert "The CPU's rate in gemm is from a short burst" in text
    assert "550 GFLOP/s 4096* 55.0 TFLOP/s 4096 100" in text


def test_a_headline_gives_its_range(findings, summary):
    rows = [gemm("cuda", 61200), gemm("openmp", 518.7, noise=0.1)]
    assert "the GPU is 120 (100 to 130) times as fast" in summary(rows)
    assert "61.2 TFLOP/s at size 4096 against 520 GFLOP/s" in summary(rows)
    assert "reaches 520 (470 to 580) GFLOP/s" in summary(rows[1:])
    (line,) = findings(rows)["headlines"]
    assert line["speedup_range"] == approx({"value": 118, "low": 106.1, "high": 129.9}, rel=1e-3)


@pytest.mark.parametrize(
    ("estimate", "text"),
    [
        ((96.3, 93.2, 99.1), "96 (93 to 100)"),
        ((21.637, 21.636, 21.638), "21.6 (21.6 to 21.7)"),
        ((3022.4, 3022.4, 3022.4), "3022 (3022 to 3023)"),
        ((0.0123, 0.011, 0.014), "0.012 (0.011 to 0.014)"),
        ((9.999, 9.998, 10.0), "10.0 (9.9 to 10.0)"),
        ((7, 3, 90), "7 (3 to 90)"),
    ],
)
def test_the_last_digit_is_the_first_uncertain_one(estimate, text):
    assert digits.with_range(Estimate(*estimate)) == text


def race(gpu_engine, cpu_engine, **gpu_fields):
    return [
        *(gemm("cuda", n, n, implementation=gpu_engine, **gpu_fields) for n in (64, 1000)),
        *(gemm("openmp", 100, n, implementation=cpu_engine) for n in (64, 1000)),
    ]


@pytest.mark.parametrize(
    ("gpu", "cpu", "lead", "why", "break_even"),
    [
        ("portable", "avx2", "at least 10.0", "The GPU ran only GEMM's plain", "may win sooner"),
        ("dmma", "portable", "at most 10.0", "The CPU ran only GEMM's plain", "may win later"),
        ("portable", "portable", "is 10.0", "The GPU and the CPU ran only", "may win sooner"),
    ],
)
def test_the_plain_engine_gives_only_a_bound(summary, gpu, cpu, lead, why, break_even):
    answer, _, tables = summary(race(gpu, cpu)).partition("The GPU's lead")
    for words in (f"{lead} (9.8 to 10.2) times as fast", why, break_even):
        assert words in answer
    assert "1000 (plain)" in tables
    assert break_even in tables


@pytest.mark.parametrize(
    ("vendor", "is_bound"),
    [
        ({}, False),
        ({"n": 64}, True),
        ({"status": "skipped"}, True),
        ({"notes": "no-vendor-library"}, True),
    ],
)
def test_a_vendors_library_on_the_same_problem_lifts_the_bound(summary, vendor, is_bound):
    peer = gemm("cuda", 50, **{"n": 1000, "variant": "vendor"} | vendor)
    text = summary([*race("portable", "avx2"), peer])
    assert ("at least" in text, "may win sooner" in text) == (is_bound, is_bound)


def test_a_break_even_names_the_modes_that_had_no_vendor(summary):
    rows = race("portable", "avx2") + race("portable", "avx2", data="pinned")[:2]
    text = summary([*rows, gemm("cuda", 2000, 1000, variant="vendor")])
    assert "no vendor's library (pinned). With one, the GPU may win sooner." in text


def test_one_side_on_the_plain_engine_reaches_at_least_its_rate(summary):
    assert "the machine reaches at least 100" in summary(race("", "portable")[2:])


def lead_chart(rows):
    plot, *_ = plots.plot_best_rates([Findings(in_memory(rows))])
    return plot, sorted(round(bar.get_width()) for bar in build(plot).axes[0].patches)


def test_the_lead_chart_never_sets_a_caches_rate_beside_the_memorys():
    def dot(backend, n, rate, **fields):
        return row("dot", backend, n, 16e-9 * n / rate, **fields)

    cached = [
        dot("openmp", 2**22, 563, notes="in-cache"),
        dot("serial", 2**9, 90, notes="in-cache"),
    ]
    rows = [*cached, dot("openmp", 2**26, 140, notes="busy")]
    rows += [dot("serial", 2**26, 15), dot("cuda", 2**26, 4000)]
    plot, rates = lead_chart(rows)
    assert rates == [15, 4000]
    assert plot.caption == "Left out, as measured only in the caches: dot on openmp."
    assert lead_chart([*rows, dot("openmp", 2**26, 120, variant="vendor")])[1] == [15, 120, 4000]
    plot, rates = lead_chart(cached)
    assert (plot.title, rates) == ("Best rates of the f64 vector kernels in the caches", [90, 563])
