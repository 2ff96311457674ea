"""Options and decks: as people write them, and wrong."""

import json
import os
import random
import re
import resource
from pathlib import Path

import h5py
import pytest

from program import BRIEF, HOST, ROOT, measure, oxbench, plan

CLEAN = 'kernel = ["triad"]\ntype = ["f32", "f64"]\nsize = [1000000]\nmin-time = 0.5\n'
AS_SAVED = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "byte-order mark": "\ufeff" + CLEAN,
    "no last newline": CLEAN.strip(),
    "letter case": CLEAN.replace("triad", "Triad").replace("f32", "F32").replace("size", "Size"),
    "spaces": CLEAN.replace('"triad"', '" triad "').replace(" = ", "\t=  "),
    "single values": CLEAN.replace('["triad"]', '"triad"').replace("[1000000]", "1000000"),
    "list in one text": CLEAN.replace('["f32", "f64"]', '"f32, f64"'),
    "exponent": CLEAN.replace("1000000", "1e6"),
    "grouped digits": CLEAN.replace("1000000", "1_000_000"),
    "underscore in a key": CLEAN.replace("min-time", "min_time"),
    "one study": "[[study]]\n" + CLEAN,
    "inline study": "study = [{" + CLEAN.strip().replace("\n", ", ") + "}]",
}
DOTTED = "a." * 1998 + "a"
CONTROLS = "é\x1b[2J\a\r\n\x7f\x9b\u202e\\"
SHOWN = "é" + r"\x1b[2J\x07\r\n\x7f\x9b\u202e" + "\\"


def nested_tables(depth):
    return f"{DOTTED} = [{{b = 1}},\n{{" * depth + "c = 1" + "}]" * depth


def cases(rows):
    return [(row["kernel"], row["backend"], row["type"], row["n"]) for row in rows]


def deck(text, name="deck.toml"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return name


def refusal(*arguments, **options):
    done = oxbench(*arguments, status=2, **options)
    assert done.stdout == ""
    assert not Path("results").exists()
    return done.stderr


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_deck_as_saved_plans_like_a_clean_one(form):
    assert cases(plan(deck(AS_SAVED[form], "mé deck.toml"))) == cases(plan(deck(CLEAN)))


@pytest.mark.parametrize("path", sorted(ROOT.glob("inputs/*.toml")), ids=lambda path: path.name)
def test_a_shipped_deck_is_planned_and_nothing_is_written(path):
    reasons = {row["message"] for row in plan(path) if row["status"] != "planned"}
    assert all(re.search("build has no|has no graphs|needs two ranks", text) for text in reasons)
    assert list(Path().iterdir()) == []


def test_studies_inherit_and_options_override():
    text = "size = 5\ntype = 'f32'\n[[study]]\nkernel = 'dot'\n[[study]]\nkernel = 'add'\nsize = 6"
    rows = plan(deck(text), "--type", "f64", "--backend", HOST)
    assert cases(rows) == [("dot", HOST, "f64", 5), ("add", HOST, "f64", 6)]


def test_the_saved_deck_repeats_the_run():
    rows = measure("--kernel", "dot", "--size", "3:9", "--label", 'a "b" \\ é', "-o", "r.h5")
    with h5py.File("r.h5") as file:
        text = file["deck"].asstr()[()]
        assert file["provenance/run"].attrs["label"] == 'a "b" \\ é'
    assert cases(plan(deck(text))) == cases(rows)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\nkernal = 'dot'", ["deck.toml:2", "unknown key 'kernal'", "kernel, backend"]),
        ("\n\nkernel = 'saxpy'", ["deck.toml:3", "'saxpy'", "copy, scale"]),
        ("size = 2^20", ["deck.toml:1", "straight quotes"]),
        ("kernel = \u201cdot\u201d", ["deck.toml:1", "straight quotes"]),
        ("kernel = 'dot'".encode("utf-16"), ["UTF-8"]),
        ("size = '1,000,000'", ["deck.toml:1", "thousands separator"]),
        ("# kernel = 'dot'\n", ["deck.toml", "sets nothing"]),
        ("size = []", ["deck.toml:1", "no value"]),
        ("size = [[1]]", ["deck.toml:1", "expected text"]),
        ("min-time = '0,5'", ["deck.toml:1", "such as 0.5"]),
        ("min-time = 3\nmax-time = 1", ["deck.toml:1", "more than max-time"]),
        ("threads = [1, 2]", ["deck.toml:1", "one value"]),
        ("[[study]]\nseed = 2", ["deck.toml:2", "above the first [[study]]"]),
        ("kernel = 'daxpy'\nvariant = 'portable'", ["nothing to measure", "lacks that variant"]),
    ],
)
def test_a_wrong_deck_is_refused_with_its_place_and_remedy(text, expected):
    message = refusal("run", deck(text))
    for part in expected:
        assert part in message


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([], "The commands are run, invert, info, list"),
        (["run", "--sizes", "4"], "--size,"),
        (["run", "--type", "f128"], "f64, f32, i32"),
        (["run", "--ranks", "many"], "all, sweep or a count"),
        (["run", "--threads", "0"], "from 1 to"),
        (["run", "--resume"], "needs -o"),
        (["run", "absent.toml"], "cannot read absent.toml"),
        (["run", "."], "cannot read ."),
    ],
)
def test_a_wrong_command_line_is_refused(arguments, expected):
    assert expected in refusal(*arguments)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#" * 2**21, "larger than the limit"),
        ("[[study]]\n" * 1001, "at most 1000 studies"),
        ("size = '1:2^40:+1'", "more than 100000 values"),
        ("size = '1:90000:+1'\nranks = '1:90000:+1'", "more than 1000000 combinations"),
        ("size = '1:90000:+1'", "more than 100000 cases"),
        ("a." * 100_000 + "a = 1", "dots"),
        ("size = " + "[" * 100_000, "deck.toml:1"),
        (nested_tables(120), "nested value depth"),
        (nested_tables(1), "unknown key 'a'"),
        (f"[{DOTTED}]\n" + f"{DOTTED} = {{b = '''\n''', " * 3 + "c = 1}}}", "unknown key 'a'"),
    ],
    ids=range(10),
)
def test_past_a_limit_the_refusal_is_cheap(text, expected):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    assert expected in refusal("run", deck(text), "--dry-run", preexec_fn=cap)


def test_a_damaged_deck_is_planned_or_refused():
    dice = random.Random(1)
    whole = (ROOT / "inputs/gemm_sizes.toml").read_bytes().split(b"\n", 1)[1]
    for _ in range(40):
        text = bytearray(whole)
        text[dice.randrange(len(text))] = dice.choice(b"\0\n\"'#+,-.09:=[]^ex{\xff")
        done = oxbench("run", deck(bytes(text)), "--dry-run", status=None)
        assert done.returncode == 0 or (done.returncode == 2 and "deck.toml:" in done.stderr), text


@pytest.mark.parametrize(
    "arguments",
    [
        ["run", CONTROLS],
        ["run", "--kernel", CONTROLS],
        ["run", f"--x{CONTROLS}"],
        ["invert", CONTROLS, "-o", "x.csv"],
    ],
    ids=range(4),
)
def test_a_message_shows_control_characters_as_text(arguments):
    assert SHOWN in refusal(*arguments)


def test_a_deck_s_control_characters_are_shown_as_text():
    assert SHOWN in refusal("run", deck(f"type = {json.dumps(CONTROLS)}"))
    assert r"'a\x00b'; the keys" in refusal("run", deck(r'"a\u0000b" = 1'))
    assert r"'a\x00b' holds a null" in refusal("run", deck(r'label = "a\u0000b"'))


def test_a_label_and_a_path_are_kept_as_given_and_shown_as_text():
    options = ["run", *BRIEF, "--kernel", "dot", "--size", 1, "-o", CONTROLS]
    assert f"saved in {SHOWN}\n" in oxbench(*options, "--label", CONTROLS).stderr
    with h5py.File(CONTROLS) as file:
        assert file["provenance/run"].attrs["label"] == CONTROLS
    assert f"\n  label was '{SHOWN}'" in refusal(*options, "--resume")


def test_info_shows_control_characters_and_stray_bytes_as_text():
    shown = oxbench("info", env={"SLURM_CPU_BIND": CONTROLS + os.fsdecode(b"\x9b\xe9.")}).stdout
    assert SHOWN + "\\x9b\\xe9.\n" in shown


def test_what_cannot_run_is_skipped_and_the_rest_runs():
    text = """
        [[study]]
        kernel = "triad"
        size = ["2^42", 5]
        [[study]]
        kernel = "gemm"
        type = "i32"
        size = "1x1x300000"
        [[study]]
        kernel = "dot"
        size = 5
        ranks = 3
    """
    huge, small, overflowing, lonely = measure(deck(text), "--backend", HOST)
    assert small["status"] == "ok"
    assert {row["status"] for row in (huge, overflowing, lonely)} == {"skipped"}
    assert "needs 96.0 TiB of host memory, and" in huge["message"]
    assert "overflow" in overflowing["message"]
    assert "needs 3 ranks, and the job has 1" in lonely["message"]


def test_a_run_that_measures_nothing_is_a_failure():
    measure("--kernel", "dot", "--size", "2^42", status=1)
