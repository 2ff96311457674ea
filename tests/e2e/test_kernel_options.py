"""A kernel's own options: those of examples/cg, and of `norm` in support/custom_main.cpp."""

import os
import shlex
from pathlib import Path

import h5py
import pytest

from expected import assert_all_ok
from program import BIN, BRIEF, HOST, measure, oxbench, plan, run, table

ODD = "[it's] a, b=c é"
ONE_CASE = ["--backend", HOST, "--variant", "own"]


def diagonal(path, *values):
    lines = [f"{i} {i} {value}" for i, value in enumerate(values, 1)]
    head = ["%%MatrixMarket matrix coordinate real general", f"{len(values)} " * 3]
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text("\n".join(head + lines))
    return path


def norm(*options):
    return ["--kernel", "norm", "--type", "f32", "--backend", HOST, *options]


def test_values_are_kept_as_given_and_the_recorded_deck_repeats_them():
    options = norm("--note", ODD, "--note", "", "--terms=3", "--terms", 5, "-o", "r.h5")
    rows = measure(*options, name="oxbench_custom")
    assert_all_ok(rows)
    assert [(row["n"], shlex.split(row["options"])) for row in rows] == [
        (n, [f"terms={n}", *note]) for n in (3, 5) for note in ([f"note={ODD}"], [])
    ]
    with h5py.File("r.h5") as file:
        Path("again.toml").write_bytes(file["deck"][()])
    again = plan("again.toml", name="oxbench_custom")
    assert [row["options"] for row in again] == [row["options"] for row in table("r.h5")]


def test_the_command_line_replaces_one_option_of_a_deck_and_other_kernels_ignore_it():
    Path("d.toml").write_text('kernel = "norm,triad"\nterms = [3, 4]\nnote = "old"\nsize = [8, 9]')
    rows = plan(
        "d.toml", "--backend", HOST, "--type", "f32", "--note", "new", name="oxbench_custom"
    )
    assert [(row["kernel"], row["n"], row["options"]) for row in rows] == [
        ("norm", 3, "terms=3 note=new"),
        ("norm", 4, "terms=4 note=new"),
        ("triad", 8, ""),
        ("triad", 9, ""),
    ]


def test_the_default_check_tries_no_short_sum_where_an_option_fixes_the_size():
    assert_all_ok(measure(*norm("--terms", 2**15), name="oxbench_custom"))


def test_resume_knows_a_file_by_its_name_and_contents():
    def resume(path):
        return measure(*ONE_CASE, "--matrix", path, "-o", "r.h5", "--resume", name="cg")

    (first,) = resume(diagonal(f"a/{ODD}.mtx", 1, 2))
    assert shlex.split(first["options"]) == [f"matrix=a/{ODD}.mtx"]
    assert resume(diagonal(f"b/{ODD}.mtx", 1, 2)) == []
    (changed,) = resume(diagonal(f"a/{ODD}.mtx", 1, 3))
    assert (changed["options"], changed["n"]) == (first["options"], first["n"])
    assert changed["options_key"] != first["options_key"]


def test_ranks_that_see_different_files_are_refused():
    for folder, value in (("a", 1), ("b", 2)):
        diagonal(f"{folder}/m.mtx", value)
    words = [str(BIN / "cg"), "run", *BRIEF, "--matrix", "m.mtx"]
    each = (["-n", "1", "-wdir", os.path.abspath(folder), *words] for folder in "ab")
    done = run(["mpirun", *next(each), ":", *next(each)], status=2)
    assert "m.mtx does not have the same contents on all ranks" in done.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--matrics", "m.mtx"], "--dry-run, --matrix, --iterations"),
        (["typo.toml"], "typo.toml:1: unknown key 'matrics'"),
        (["--matrix", "m.mtx,m.mtx"], "No such file or directory\n  For several files, repeat"),
        (["--matrix", "."], "matrix: cannot read '.': it is not a regular file"),
        (["--matrix", "a\nb"], "--matrix: 'a\\nb' is not printable"),
        (["--matrix", "m.mtx", "--kernel", "triad"], "none of the chosen kernels takes it"),
        (["--matrix", "m.mtx", "--kernel", "cg", "--iterations", "1,2"], "'1,2' is not a positive"),
    ],
)
def test_a_wrong_option_is_named(options, message):
    diagonal("m.mtx", 1)
    Path("typo.toml").write_text('matrics = "m.mtx"')
    assert message in oxbench("run", *options, name="cg", status=2).stderr


@pytest.mark.parametrize(
    ("name", "message"),
    [("size", "one of oxbench's own"), ("note", "two options"), ("my_file", "names of options")],
)
def test_an_option_with_a_bad_name_is_refused(name, message):
    done = oxbench("list", name="oxbench_custom", env={"OXBENCH_OPTION": name}, status=2)
    assert message in done.stderr
