"""Rows that differ in a kernel's own options are never joined, or compared as one."""

import csv
import io
import json

import pytest
import tomli

import oxbench
from synthetic import stencil, stencil_study


def given(path, checksum):
    name = path.rpartition("/")[2]
    return {"options": f"matrix='{path}'", "options_key": f"matrix='{name}@{checksum}'"}


FIRST = given("/home/my $m, a=1.mtx", "0000aaaa")
CHANGED = given("/home/my $m, a=1.mtx", "0000bbbb")
MOVED = given("/scratch/my $m, a=1.mtx", "0000aaaa")
NAMES = ["stencil", *(f"stencil[{one['options_key']}]" for one in (FIRST, CHANGED))]


def three_problems():
    slowed = ((2, {}), (4, FIRST), (8, CHANGED))
    return [stencil("openmp", 512, slowdown, **options) for slowdown, options in slowed]


def test_each_value_has_its_own_findings(findings):
    found = findings([*stencil_study(), *stencil_study(**FIRST), *stencil_study(**CHANGED)])
    for topic in ("best_rates", "break_even", "reuse"):
        assert {one["kernel"] for one in found[topic]} == set(NAMES)


def test_a_cpu_row_is_not_set_against_a_gpu_row_of_another_value(findings):
    def break_even(on_gpu):
        rows = [made for made in stencil_study(**FIRST) if made["device"] == "host"]
        rows += [made for made in stencil_study(**on_gpu) if made["device"] == "gpu"]
        return findings(rows)["break_even"]

    assert break_even(CHANGED) == []
    assert break_even(MOVED) == break_even(FIRST) != []


@pytest.mark.parametrize(("options", "is_compared"), [(MOVED, True), (CHANGED, False), ({}, False)])
def test_compare_pairs_only_equal_values(write, analyze, options, is_compared):
    base = write([stencil("serial", 512), stencil("openmp", 512, 2, **FIRST)], "base.h5")
    new = write([stencil("serial", 512), stencil("openmp", 512, 8, **options)], "new.h5")
    changes = json.loads(analyze("compare", "--json", base, new)[1])["changes"]
    assert {one["new"]["kernel"] for one in changes} == set(NAMES[: 1 + is_compared])


def test_exports_have_the_name_and_the_options_apart(write, analyze):
    path = write([made | {"rank_times": [{}]} for made in three_problems()])
    for per in ("row", "rank"):
        lines = csv.DictReader(io.StringIO(analyze("export", path, "--per", per)[1]))
        assert [(line["kernel"], line["options"], line["options_key"]) for line in lines] == [
            ("stencil", "", ""),
            ("stencil", *FIRST.values()),
            ("stencil", *CHANGED.values()),
        ]
    assert analyze("export", path, "--format", "prometheus")[1].count("\noxbench_row_ok{") == 3
    older = write([stencil("openmp", 8)], "older.h5")
    assert sorted(oxbench.load([older, path])["options"])[:2] == ["", ""]


def test_first_limits_bound_each_value_by_its_own_speed(write, analyze, judge, tmp_path):
    rows = [made | {"rank_times": [made]} for made in three_problems()]
    analyze("check", write(rows, "good.h5"), "--write-limits", tmp_path / "first.toml")
    text = (tmp_path / "first.toml").read_text()
    limits = tomli.loads(text)["limit"]
    assert {limit["kernel"] for limit in limits} == {"stencil"}
    assert len({limit["min"]["gflops"] for limit in limits}) == 3
    assert judge(rows, text)[0] == "PASS"
    rows[0] = stencil("openmp", 512, 3)
    assert judge([made | {"rank_times": [made]} for made in rows], text)[0] == "FAIL"


def test_a_finer_sweep_gets_the_options_as_they_were_given(write, analyze):
    deck = analyze("refine", write([*stencil_study(), *stencil_study(**FIRST)]))[1]
    assert {(study["kernel"], study.get("matrix")) for study in tomli.loads(deck)["study"]} == {
        ("stencil", None),
        ("stencil", "/home/my $m, a=1.mtx"),
    }
