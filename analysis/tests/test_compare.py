import json

import pytest

from synthetic import row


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
        (1.2, 0.01, [], 1),
        (1.04, 0.01, [], 0),
        (1.2, 0.25, [], 0),
        (0.5, 0.01, [], 0),
        (1.2, 0.01, ["--threshold", "25%"], 0),
        (1.2, 0.01, ["--threshold", "0.1"], 1),
        (1.2, 0.01, ["--threshold", "10"], 2),
        (1.08, None, [], 0),
        (2.0, None, [], 1),
    ],
)
def test_a_slowdown_must_exceed_noise_and_threshold(compare, time, noise, options, expected):
    assert compare([row(time=1.0)], [row(time=time, noise=noise)], *options)[0] == expected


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


@pytest.mark.parametrize(("new", "expected"), [((1.3, 0.95, 1.2), 0), ((2.0, 2.2, 2.1), 1)])
def test_repeated_runs_show_the_noise_that_one_hides(write, analyze, tmp_path, new, expected):
    for side, times in (("base", (1.0, 1.2, 0.9)), ("new", new)):
        for run, time in enumerate(times):
            write([row(time=time)], f"{side}/{run}.h5")
    assert analyze("compare", tmp_path / "base/0.h5", tmp_path / "new/0.h5")[0] == 1
    assert analyze("compare", tmp_path / "base", tmp_path / "new")[0] == expected


def test_a_side_of_two_builds_is_refused(write, analyze, tmp_path):
    base = write([row()], "mixed/a.h5")
    write([row()], "mixed/b.h5", build={"compiler": "clang"})
    status, _, err = analyze("compare", base, tmp_path / "mixed")
    assert status == 2
    assert "compiler clang" in err
