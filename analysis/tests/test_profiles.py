"""summary and report of what `oxbench profile` saves."""

import json
import math
from pathlib import Path

import h5py
import numpy as np
import pytest

import synthetic
from oxbench.topics.profile.names import short_name
from synthetic_profiles import event, write_profile

STORED = Path(__file__).resolve().parents[2] / "tests/data/format-1.profile.h5"


@pytest.fixture
def save(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_profile


@pytest.fixture
def said(analyze):
    def summarize(*arguments):
        status, out, err = analyze("summary", *arguments)
        assert (status, err) == (0, "")
        return json.loads(out) if "--json" in arguments else " ".join(out.split())

    return summarize


def test_a_profile_of_the_first_format_opens(said):
    (profile,) = said("--json", STORED)["profiles"]
    calls = {(line["kind"], line["name"]): line["calls"] for line in profile["events"]}
    assert (calls["for", "step"], calls["for", "scenes::solve::lambda 2"]) == (10, 1)
    assert profile["processes"][0]["peak_bytes"] == {"Host": 24000}
    assert sum(profile["parts_s"].values()) == pytest.approx(profile["elapsed_s"])


def test_the_answer_says_where_the_time_goes(save, said):
    up = event("d", {1: 1}, "copy", "Cuda", source_space="Host", bytes=2**30)
    fill = event("d", {1e-9: 1}, "copy", "Cuda", source_space="Scalar", bytes=2**30)
    region = event("all", {9: 1}, "region", "", self_s=2.0)
    save("p", [event("a", {1e-3: 1000}), event("b", {1: 5}), up, fill, region])
    text = said("p")
    assert "ran for 10.0 s: 60% in kernels, 10% in copies, 30% outside Kokkos" in text
    assert "takes most is b, with 50% of the time" in text
    assert "launched 1,005 times, and half of the calls took 1.00 ms or less" in text
    assert "copied 1 GiB to the device, and 0 B back" in text
    assert "Cautions" not in text


def test_ranks_give_mean_times_summed_calls_and_one_distribution(save, said):
    save("p", [event("a", {1e-3: 6, 1e-2: 44})], ranks=2)
    save("p", [event("a", {1e-2: 44, 1: 6})], rank=1, ranks=2)
    (line,) = said("--json", "p")["profiles"][0]["events"]
    names = ("calls", "self_s", "min_s", "p5_s", "median_s", "p95_s", "max_s")
    assert [line[name] for name in names] == pytest.approx([100, 3.443, 1e-3, 1e-3, 1e-2, 1, 1])
    assert "Rank 1 spent most time in kernels, 6.44 s against a mean of 3.44 s" in said("p")


def test_what_is_missing_is_said(save, said):
    save("p", [event("(other labels)", {1: 1})], {"exit": "signal 9"}, ranks=4, ended="")
    text = said("p")
    for caution in ("ended with signal 9", "had not reached", "Only 1 of 4", "very many labels"):
        assert caution in text


@pytest.mark.parametrize(
    ("name", "short"),
    [
        ("Force(Domain&, View<double*>)::{lambda(int)#2}", "Force::lambda 2"),
        ("(anonymous namespace)::Md<A<B> >::go(int) const::{lambda(int)#1}", "Md::go::lambda 1"),
        ("Force(Domain&)::$_0", "Force::lambda 1"),
        ("Pair<Kokkos::OpenMP, true>/TagFull<2, 0>", "Pair/TagFull"),
        (
            "__nv_hdl_wrapper_t<false, false, false, __nv_dl_tag<void (*)(Domain&, double*), "
            "&(Force(Domain&, double*)), 2u>, void (int, double&), double*>",
            "Force::lambda 2",
        ),
        (
            "__nv_hdl_wrapper_t<false, false, false, __nv_dl_tag<void (md::S<float>::*)(int), "
            "&md::S<float>::go, 1u>, int (int), int>",
            "md::S::go::lambda 1",
        ),
    ],
)
def test_a_demangled_type_is_shortened(name, short):
    assert short_name("mangled", name) == short


@pytest.mark.parametrize(
    ("label", "short"),
    [
        ("{anonymous}::Force(Domain&)::<lambda(int, View<double*>)>", "Force::lambda"),
        ("(lambda at /src/md/force.cpp:12:31)", "lambda at force.cpp:12"),
        ("Scale<Kokkos::View<double*> >/md::Tag", "Scale/md::Tag"),
        (
            "__nv_hdl_wrapper_t<false, false, false, __nv_dl_tag<int (*)(), main, 1>, void(int)>",
            "main::lambda 1",
        ),
        ("Solver::apply (x < y) <b>const</b>", None),
        ("Kokkos::View::initialization [a<3>]", None),
    ],
)
def test_only_a_label_that_is_a_type_is_shortened(label, short):
    assert short_name(label, label) == (short or label)


def test_instantiations_stay_apart_and_keep_their_full_names(save, said):
    save("p", [event("md::F<1>", {1: 1}), event("md::F<2>", {2: 1})])
    assert "md::F [1] md::F<2> md::F [2] md::F<1>" in said("--all", "p")


def test_two_builds_are_set_side_by_side(save, said):
    def wrapped(number):
        return f"__nv_hdl_wrapper_t<false, __nv_dl_tag<int (*)(), main, {number}>, void(int)>"

    cpu = [event("F<Kokkos::OpenMP>", {1: 4}), event("main()::<lambda(int)>", {1: 2})]
    save("cpu", [*cpu, event("sort", {0.5: 1})])
    gpu = [event("F<Kokkos::Cuda>", {0.1: 4}), *(event(wrapped(n), {0.25: 1}) for n in (1, 2))]
    save("gpu", gpu, elapsed_s=2.0)
    pairs = said("--json", "cpu", "gpu")["side_by_side"]
    assert [(pair["name"], pair["calls"], pair["speedup"]) for pair in pairs] == [
        ("F", [4, 4], 10),
        ("main::lambda", [2, 2], 4),
        ("sort", [1, 0], None),
    ]
    text = said("cpu", "gpu")
    assert "The speed-up of B is 5.00" in text
    assert "same work" not in text
    save("less", [event("sort", {0.5: 2})])
    assert "may not have done the same work" in said("cpu", "less")
    assert "no kernel in common" in said("gpu", "less")


def test_labels_stay_text_in_the_terminal_and_the_report(save, analyze):
    label = "<script>$\\frac{$ [red]\x1b[2J"
    save("a", [event(label, {1: 1}), event(label, {1: 1}, "region")])
    save("_b", [], elapsed_s=1e-6)
    out = analyze("summary", "a")[1]
    assert "<script>$\\frac{$ [red] [2J" in out
    assert analyze("report", "a", "_b", "--figures", "figures")[0] == 0
    page = Path("report.html").read_text()
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    drawn = sorted(path.stem for path in Path("figures").glob("*.png"))
    assert drawn == ["calls-a", "side-by-side", "time-a", "time-b"]


def test_profiles_and_results_do_not_mix(save, write, analyze, said):
    save("results/p", [])
    from_results = write([synthetic.row()], "results/r.h5")
    assert len(said("--json", "results")["systems"]) == 1
    assert "is not a profile" in analyze("summary", "results/p", from_results)[2]
    assert "is a profile" in analyze("export", "results/p")[2]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda file: file.attrs.update(format_version=2), "newer than this reader"),
        (lambda file: file.pop("events/calls"), "damaged"),
        (lambda file: file["histogram/event"].write_direct(np.array([7])), "fits no event"),
        (lambda file: file["process"].attrs.update(elapsed_s=math.nan), "not finite"),
    ],
)
def test_a_damaged_profile_is_refused(save, analyze, damage, message):
    with h5py.File(save("p", [event("a", {1: 1})]), "r+") as file:
        damage(file)
    status, _, err = analyze("summary", "p")
    assert (status, message in err) == (2, True)
