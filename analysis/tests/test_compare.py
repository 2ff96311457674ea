import json

import numpy as np
import pytest

import oxbench.commands.compare
from synthetic import in_memory, passes, row


@pytest.fixture
def compare(write, analyze):
    def run(base, new, *options, **provenance):
        sides = write(base, "base.h5"), write(new, "new.h5", **provenance)
        status, out, _ = analyze("compare", *sides, "--json", *options)
        return status, json.loads(out or "null")

    return run


def speeds(found):
    return [change["speed"]["value"] for change in found["changes"]]


@pytest.mark.parametrize(
    ("time", "noise", "options", "expected"),
    [
        (1.2, 0.01, [], "FAIL"),
        (1.04, 0.01, [], "PASS"),
        (1.2, 0.25, [], "NO VERDICT"),
        (0.5, 0.01, [], "PASS"),
        (1.2, 0.01, ["--threshold", "25%"], "PASS"),
        (1.2, 0.01, ["--threshold", "0.1"], "FAIL"),
        (1.08, None, [], "NO VERDICT"),
        (2.0, None, [], "FAIL"),
    ],
)
def test_a_slowdown_must_exceed_noise_and_threshold(compare, time, noise, options, expected):
    status, found = compare([row(time=1.0)], [row(time=time, noise=noise)], *options)
    assert (status, found["verdict"]) == (int(expected != "PASS"), expected)


def test_an_ambiguous_threshold_is_refused(compare):
    assert compare([row()], [row()], "--threshold", "10")[0] == 2


def test_no_common_case_is_an_error(write, analyze):
    status, out, err = analyze("compare", write([row(n=8)], "a.h5"), write([row(n=9)], "b.h5"))
    assert (status, out) == (2, "")
    assert "no measured case in common" in err


def test_across_takes_the_fastest_of_each_side(compare):
    base = [row(backend="serial", time=8.0)]
    new = [row(backend="serial", time=8.0), row(backend="cuda", time=0.5), row(time=2.0)]
    assert speeds(compare(base, new, "--across", "backend")[1]) == [16]
    assert speeds(compare([row(variant="naive")], [row()], "--across", "variant")[1]) == [1]
    assert compare([row(variant="naive")], [row()])[0] == 2


def test_two_machines_match_although_cores_and_auto_differ(compare):
    base, new = row(n=1000, size="auto", time=1.0), row(n=4000, size="auto", time=2.0, threads=64)
    status, found = compare([base], [new], machine={"cpu": "Ox 9900"})
    assert (status, speeds(found)) == (0, [2])
    assert found["differences"] == [{"what": "machine.cpu", "base": "Ox 9000", "new": "Ox 9900"}]


def test_thread_sweeps_match_count_by_count(compare):
    base = [row(threads=threads, time=1 / threads) for threads in (1, 2, 4)]
    _, found = compare(base, [row(threads=2, time=0.5), row(threads=8, time=9.0)])
    assert (speeds(found), found["only_in_base"], found["only_in_new"]) == ([1], 2, 1)


def test_a_case_that_now_fails_is_a_regression(write, analyze):
    base = write([row(), row("dot")], "a.h5")
    status, out, _ = analyze("compare", base, write([row(), row("dot", status="failed")], "b.h5"))
    assert status == 1
    assert "1 case failed in NEW" in out


@pytest.mark.parametrize(
    ("new", "expected"), [((1.3, 0.95, 1.2), "NO VERDICT"), ((2.0, 2.2, 2.1), "FAIL")]
)
def test_repeated_runs_show_the_noise_that_one_hides(write, analyze, tmp_path, new, expected):
    for side, times in (("base", (1.0, 1.2, 0.9)), ("new", new)):
        for run, time in enumerate(times):
            write([row(time=time)], f"{side}/{run}.h5")
    assert "FAIL: " in analyze("compare", tmp_path / "base/0.h5", tmp_path / "new/0.h5")[1]
    assert f"{expected}: " in analyze("compare", tmp_path / "base", tmp_path / "new")[1]


def test_a_side_of_two_builds_is_refused(write, analyze, tmp_path):
    base = write([row()], "mixed/a.h5")
    write([row()], "mixed/b.h5", build={"compiler": "clang"})
    status, _, err = analyze("compare", base, tmp_path / "mixed")
    assert status == 2
    assert "compiler clang" in err


def verdicts(found):
    return [change["verdict"] for change in found["changes"]]


def steady(rng, count):
    return np.exp(0.03 * rng.standard_normal(count))


def loaded(rng, count):
    """Slow drift, and a fifth of the passes up to several times slower."""
    drift = np.convolve(rng.standard_normal(count + 3), np.ones(4) / 2, "valid")
    stalls = rng.exponential(0.5, count) * (rng.random(count) < 0.2)
    return steady(rng, count) * np.exp(0.02 * drift + stalls)


def alarms(noise, cases, count, slowdown, trials=40):
    """In how many comparisons a slowdown is found, when only the first case can have one."""
    rng = np.random.default_rng(10)

    def side(factor):
        times = [noise(rng, count) * (factor if case == 0 else 1) for case in range(cases)]
        return in_memory([made for n, own in enumerate(times, 1) for made in passes(own, n=n)])

    found = (oxbench.commands.compare.compare(side(1), side(slowdown), 0.05) for _ in range(trials))
    return sum(one.verdict == "FAIL" for one in found)


@pytest.mark.parametrize(
    ("noise", "cases", "count", "slowdown"),
    [(steady, 30, 1, 1.5), (steady, 30, 2, 1.5), (steady, 30, 3, 1.25), (loaded, 4, 20, 1.15)],
)
def test_false_alarms_are_rare_and_a_slowdown_is_found(noise, cases, count, slowdown):
    assert alarms(noise, cases, count, 1) <= 1
    assert alarms(noise, cases, count, slowdown) >= 36


def test_many_noisy_cases_raise_no_more_alarms_than_one():
    def noisy(rng, count):
        return steady(rng, count) ** 4

    assert alarms(noisy, 30, 1, 1) <= 1
    assert alarms(noisy, 30, 3, 1) <= 1


def test_cannot_tell_is_an_answer(write, analyze):
    base, new = write(passes([1, 1.2, 0.9]), "a.h5"), write(passes([1.3, 0.95, 1.2]), "b.h5")
    status, out, _ = analyze("compare", base, new)
    assert (status, "leave 1 case undecided" in out, "Caution" in out) == (1, True, False)


def test_equal_steady_passes_are_the_same(compare):
    status, found = compare(passes([1, 1.01, 0.99]), passes([1.01, 1, 1.02]))
    assert (status, verdicts(found), found["changes"][0]["passes"]) == (0, ["same"], [3, 3])


@pytest.mark.parametrize("base", [[1.0], [1, 1.01, 0.99, 1]])
def test_one_pass_finds_a_clear_slowdown_with_a_caution(write, analyze, base):
    status, out, _ = analyze("compare", write(passes(base), "a.h5"), write([row(time=1.5)], "b.h5"))
    assert (status, "Caution: with fewer than 3" in out) == (1, True)


def test_real_changes_in_many_cases_are_not_taken_for_noise(compare):
    new = [row(n=n, time=2 if n % 2 else 1) for n in range(1, 13)]
    found = compare([row(n=n, time=1) for n in range(1, 13)], new)[1]
    assert verdicts(found) == ["slower", "same"] * 6


def test_the_fastest_samples_see_through_noisy_medians(compare):
    def side(factor):
        return passes(factor * np.array([1.1, 2, 1.2, 3, 1.5]), time_min_s=factor)

    assert compare(side(1), side(1.15))[0] == 1
    assert verdicts(compare(side(1.15), side(1))[1]) == ["faster"]


def test_slower_medians_count_although_the_fastest_sample_stays(compare):
    base, new = (passes(time * np.array([1, 1.01, 0.99]), time_min_s=0.9) for time in (1, 1.4))
    assert compare(base, new)[0] == 1


@pytest.mark.parametrize(("runs", "cautioned"), [(1, True), (3, False)])
def test_a_slowdown_between_single_runs_may_be_the_machines(
    write, analyze, tmp_path, runs, cautioned
):
    for side, level in (("base", 1), ("new", 1.3)):
        for run in range(runs):
            write(passes([level] * 10), f"{side}/{run}.h5")
    status, out, _ = analyze("compare", tmp_path / "base", tmp_path / "new")
    assert (status, "other work that slowed the machine" in out) == (1, cautioned)


def test_passes_do_not_hide_how_files_differ(write, analyze, tmp_path):
    for side, levels in (("base", (1, 1.3, 0.9)), ("new", (1.35, 1.05, 1.3))):
        for run, level in enumerate(levels):
            write(passes([level] * 10), f"{side}/{run}.h5")
    assert "NO VERDICT: " in analyze("compare", tmp_path / "base", tmp_path / "new")[1]


@pytest.mark.parametrize("note", ["busy", "oversubscribed"])
def test_disturbed_passes_decide_nothing(compare, note):
    quiet = passes([1, 1.01, 0.99])
    status, found = compare(quiet, quiet + passes([3] * 9, notes=note))
    assert (status, verdicts(found), found["disturbed_rows"]) == (0, ["same"], 9)
    status, found = compare(quiet, passes([3] * 9, notes=note))
    assert (status, found["changes"], found["not_judged"][0]["notes"]) == (1, [], [note])


def test_a_held_back_vendor_is_a_slowdown_but_no_peer(compare):
    held_back = [row(variant="vendor", time=7, notes="old-vendor-kernels")]
    assert compare([row(variant="vendor", time=1)], held_back)[0] == 1
    assert compare(held_back, [row(time=1)], "--across", "variant")[1]["changes"] == []


@pytest.mark.parametrize("others", [[], [row()]])
def test_a_case_that_is_now_skipped_is_a_regression(write, analyze, others):
    base = write([*others, row("dot", notes="busy")], "a.h5")
    skipped = passes([1, 1], "dot", status="skipped", message="no library")
    status, out, _ = analyze("compare", base, write(others + skipped, "b.h5"))
    assert (status, "NEW skipped 1 case" in out, "no library" in out) == (1, True, True)


def test_a_skip_that_loses_nothing_is_no_regression(compare):
    rows = [row(), row(backend="serial"), row(backend="cuda", status="skipped")]
    rows += [row(status="skipped"), row(threads=64, status="skipped")]
    assert compare(rows, rows)[0] == compare(rows, rows, "--across", "backend")[0] == 0


@pytest.mark.parametrize(
    ("change", "verdict"),
    [
        (lambda rows: rows, "PASS"),
        (lambda rows: [*rows, row("gemm")], "PASS"),
        (lambda rows: rows[:1], "NO VERDICT"),
        (lambda rows: [made | {"notes": "busy"} for made in rows], "NO VERDICT"),
        (lambda rows: [rows[0] | {"notes": "busy"}, *rows[1:]], "NO VERDICT"),
        (lambda rows: [row("copy", time=1.13e-3), *rows[1:]], "NO VERDICT"),
        (lambda rows: [*rows, row("gemm", status="failed")], "FAIL"),
    ],
)
def test_compare_passes_only_what_it_could_judge(write, analyze, change, verdict):
    rows = [row(kernel) for kernel in ("copy", "triad", "daxpy", "dot")]
    status, out, _ = analyze("compare", write(rows, "base.h5"), write(change(rows), "new.h5"))
    assert (status, out.splitlines()[2].partition(":")[0]) == (int(verdict != "PASS"), verdict)


def test_compare_has_no_verdict_on_an_unfinished_run(write, analyze):
    status, out, _ = analyze("compare", write([row()], "a.h5"), write([row()], "b.h5", plan=[1, 0]))
    assert (status, "NEW is unfinished" in out) == (1, True)
