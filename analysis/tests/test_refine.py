"""The deck of a second sweep narrows each break-even to 25 %."""

import h5py
import pytest
import tomli

from synthetic import modelled, offload_study, row, stencil, stencil_study


@pytest.fixture
def refine(analyze):
    def deck(path):
        status, out, _ = analyze("refine", path)
        assert status == 0
        return tomli.loads(out)

    return deck


def sizes(study):
    return [int(size) for size in study["size"].split(",")]


def record_deck(path, text):
    with h5py.File(path, "r+") as file:
        file["deck"][()] = text
    return path


@pytest.mark.parametrize("own_kernel", [False, True])
def test_the_two_sweeps_join_and_bracket_each_crossing(write, refine, systems, own_kernel):
    def measure(study, n):
        if own_kernel:
            return stencil(study["backend"], n, data=study["data"])
        return modelled(study["kernel"], study["backend"], n, data=study["data"])

    first = write(stencil_study() if own_kernel else offload_study(), "first.h5")
    rows = [measure(study, n) for study in refine(first)["study"] for n in sizes(study)]
    (coarse,), (fine,) = systems(first), systems(first, write(rows, "second.h5"))
    crossings = [(a, b) for a, b in zip(coarse["break_even"], fine["break_even"]) if a["crossing"]]
    assert len(crossings) > 1
    for before, after in crossings:
        assert before["low"] < after["size"] <= before["size"]
        measured = {
            r["n"] for r in rows if (r["kernel"], r["data"]) == (after["kernel"], after["data"])
        }
        below = max(n for n in measured | {before["low"]} if n < after["size"])
        assert after["size"] <= max(1.25 * below, below + 1)


def crossing_at_128(**gpu_fields):
    cpu = [row(n=n, time=1.0) for n in (32, 64, 128)]
    times = {32: 4.0, 64: 2.0, 128: 0.5}
    return cpu + [row(backend="cuda", n=n, time=t, **gpu_fields) for n, t in times.items()]


def test_every_contender_runs_again_and_the_cpu_first(write, refine):
    rows = [
        *crossing_at_128(ranks=2, data="pinned"),
        row(n=128, time=1.1, variant="vendor"),
        row(n=2**20, variant="naive"),
        row(backend="cuda", n=128, data="pageable"),
    ]
    studies = refine(write(rows))["study"]
    assert [(s["backend"], s["variant"], s["data"], s["ranks"]) for s in studies] == [
        ("openmp", "tuned", "resident", 1),
        ("openmp", "vendor", "resident", 1),
        ("cuda", "tuned", "pinned", 2),
    ]
    assert {study["size"] for study in studies} == {"64,80,100,125,128"}


@pytest.mark.parametrize(("serial_s", "runs_again"), [(2.5, True), (8.0, False)])
def test_one_thread_is_left_out_where_it_is_far_behind(write, refine, serial_s, runs_again):
    rows = crossing_at_128() + [row(backend="serial", n=n, time=serial_s) for n in (64, 128)]
    backends = [study["backend"] for study in refine(write(rows))["study"]]
    assert sorted(backends) == ["cuda", "openmp", "serial"][: 2 + runs_again]


def test_the_first_sweeps_settings_are_kept(write, refine):
    settings = "label = 'a \"b\"'\nrepeat = '3'\nthreads = '4'\n"
    studies = "".join(f"[[study]]\nsize = '64'\nmax-time = '{t}'\n" for t in (0.5, 10, 2))
    deck = refine(record_deck(write(crossing_at_128()), settings + studies))
    del deck["study"]
    assert deck == {"label": 'a "b"', "repeat": "3", "threads": "4", "max-time": 10}


@pytest.mark.parametrize(("times", "expected"), [((0.02, 3), 0.02), ((2, 3), 3)])
def test_the_second_sweep_is_held_only_if_the_whole_first_one_was(write, refine, times, expected):
    studies = "".join(f"[[study]]\nmin-time = '{t}'\nmax-time = '{2 * t}'\n" for t in times)
    studies += "[[study]]\nsize = 'auto'\nmin-time = '0.1'\nmax-time = '0.5'\n"
    deck = refine(record_deck(write(crossing_at_128()), studies))
    assert (deck["min-time"], deck["max-time"]) == (expected, 2 * expected)


def test_each_sides_own_automatic_size_moves_no_crossing(write, refine, findings):
    sweep = crossing_at_128()
    held = {"size": "auto", "sampled_s": 1.0}
    rows = [*sweep, row(n=2**28, time=9.0, **held), row(backend="cuda", n=2**27, time=99.0, **held)]
    assert findings(rows)["break_even"] == findings(sweep)["break_even"]
    assert refine(write(rows, "both.h5")) == refine(write(sweep, "sweep.h5"))


@pytest.mark.parametrize("text", ["size = ", "study = 3", "[[study]]\nmax-time = 'long'"])
def test_a_damaged_deck_is_named(write, analyze, text):
    status, _, err = analyze("refine", record_deck(write(crossing_at_128()), text))
    assert status == 2
    assert "the deck that it records is damaged" in err


@pytest.mark.parametrize("gpu_times", [{}, {64: 0.5, 128: 0.5}, {64: 2, 128: 2}, {64: 2, 80: 0.5}])
def test_without_a_wide_crossing_no_deck_is_written(write, analyze, tmp_path, gpu_times):
    rows = [row(n=n, time=1.0) for n in (64, 80, 128)]
    rows += [row(backend="cuda", n=n, time=time) for n, time in gpu_times.items()]
    status, _, err = analyze("refine", write(rows), "-o", tmp_path / "fine.toml")
    assert status == 0
    assert "no deck is needed" in err
    assert not (tmp_path / "fine.toml").exists()


def test_the_results_are_not_written_over(write, analyze):
    path = write(crossing_at_128())
    assert analyze("refine", path, "-o", path)[0] == 2
