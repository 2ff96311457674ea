"""Signals, kills, full disks, other jobs, and --resume."""

import os
import random
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import h5py
import pytest

from program import (
    ANALYZE,
    BRIEF,
    HOST,
    ROOT,
    command,
    environment,
    faulty,
    measure,
    oxbench,
    run,
    table,
)

DOTS = ["--kernel", "dot", "--backend", HOST, "--threads", 1, "-o", "r.h5"]
ENDLESS = [*DOTS, "--size", "1:5000:+1", "--min-time", 0.05, "--max-time", 0.05]
FORMAT_1 = ROOT / "tests/data/format-1.h5"


@pytest.fixture
def start():
    started = []

    def start_run(*arguments, **launch):
        words = command("run", "--format", "json", *arguments, **launch)
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
        started.append(subprocess.Popen(words, env=environment(), text=True, **pipes))
        return started[-1]

    yield start_run
    for process in started:
        process.terminate()
        process.wait()


def sizes(path="r.h5"):
    return [row["n"] for row in table(path) if row["status"] == "ok"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1])
def test_a_signal_saves_every_printed_row(start, number):
    process = start(*ENDLESS)
    assert all(process.stdout.readline() for _ in range(3))
    process.send_signal(number)
    assert process.wait(60) == 128 + number
    assert len(sizes()) >= 3 + len(process.stdout.readlines())
    assert "--resume" in process.stderr.read()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGUSR1])
def test_a_signal_to_mpirun_saves(start, number):
    process = start(*ENDLESS, ranks=2)
    assert all(process.stdout.readline() for _ in range(3))
    process.send_signal(number)
    assert process.wait(60) != 0
    assert len(sizes()) >= 3


def test_a_call_of_minutes_is_announced_and_can_be_interrupted(start):
    options = ["--kernel", "gemm", "--variant", "naive", "--backend", HOST, "--threads", 1]
    process = start(*options, *BRIEF, "--size", "2,6000", "-o", "r.h5")
    assert "may take" in process.stderr.readline()
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
    assert sizes() == [2]


def test_finished_rows_are_saved_during_a_long_case(start):
    Path("deck.toml").write_text("[[study]]\nsize=1\nmax-time=0\n[[study]]\nsize=2\nmin-time=500")
    process = start("deck.toml", *DOTS)
    assert process.stdout.readline()
    deadline = time.monotonic() + 60
    while sizes() != [1]:
        assert time.monotonic() < deadline
        time.sleep(0.2)


@pytest.mark.parametrize("seed", range(5))
def test_after_a_kill_the_file_is_whole_and_resumes(start, seed):
    process = start(*DOTS, *BRIEF, "--size", "1:30000:+1")
    moment = time.monotonic() + random.Random(seed).uniform(0, 4)
    while time.monotonic() < moment:
        process.stdout.readline()
    process.kill()
    process.wait()
    saved = sizes() if Path("r.h5").exists() else []
    assert saved == list(range(1, len(saved) + 1))
    measure(*DOTS, "--size", f"1:{len(saved) + 2}:+1", "--resume")
    assert sizes() == list(range(1, len(saved) + 3))
    assert len(table("r.h5", "samples")) == len(saved) + 2


def test_resume_measures_only_what_lacks_an_ok_row():
    measure(*DOTS, "--size", "1,2", "--resume", "--max-time", 0.05)
    faulty("nan", *DOTS, "--size", 3, "--resume", status=1)
    rows, samples = table("r.h5"), table("r.h5", "samples")
    assert [row["n"] for row in measure(*DOTS, "--size", "1:4:+1", "--resume", status=1)] == [3, 4]
    assert repr(table("r.h5")[:3]) == repr(rows)  # as text, in which NaN equals NaN
    assert table("r.h5", "samples")[: len(samples)] == samples
    done = oxbench("run", *BRIEF, *DOTS, "--size", "1:4:+1", "--resume", status=1)
    assert f"\n  dot {HOST} tuned f64 3: wrong result" in done.stderr
    assert "0 ok, 1 failed" in done.stderr


def test_resume_with_a_longer_time_measures_again():
    measure(*DOTS, "--size", 1)
    longer = [*DOTS, "--size", 1, "--resume", "--min-time", 0.05, "--max-time", 0.1]
    assert [len(measure(*longer)) for _ in range(2)] == [1, 0]


def test_a_run_is_unfinished_until_all_its_plan_is_measured(start):
    def verdict():
        return run([*ANALYZE, "check", "r.h5", "--limits", "limits.toml"], status=None).stdout

    Path("limits.toml").write_text("[[limit]]\nmax.time_median_s = 100\n")
    options = [*DOTS, "--size", "1:3:+1"]
    Path("deck.toml").write_text(
        "[[study]]\nsize=1\nmax-time=0\n[[study]]\nsize=[2,3]\nmin-time=500"
    )
    process = start("deck.toml", *DOTS)
    assert process.stdout.readline()
    process.terminate()
    process.wait()
    assert "r.h5 is unfinished, with 1 of its 3 cases" in verdict()
    measure(*DOTS, "--size", 2, "--resume")
    assert verdict().startswith("NO VERDICT: nothing has failed, but the run is unfinished")
    measure(*options, "--resume")
    assert "unfinished" not in verdict()


@pytest.mark.parametrize(
    ("group", "name", "value", "expected"),
    [
        ("provenance/build", "commit", "other", "commit was 'other'"),
        ("provenance/machine", "cpu", "Z80", "cpu was 'Z80'"),
        ("provenance/run", "seed", 9, "seed was '9' and is '1'"),
        ("/", "format_version", 2, "use a newer oxbench"),
        ("/", "format", "other", "not a results file"),
    ],
)
def test_resume_refuses_another_kind_of_run(group, name, value, expected):
    measure(*DOTS, "--size", 1)
    with h5py.File("r.h5", "r+") as file:
        file[group].attrs[name] = value
    before = Path("r.h5").read_bytes()
    assert expected in oxbench("run", *DOTS, "--resume", status=2).stderr
    assert Path("r.h5").read_bytes() == before


@pytest.mark.parametrize(
    ("options", "launch", "expected"),
    [
        (["--threads", 2], {}, "threads was '1' and is '2'"),
        ([], {"ranks": 2}, "ranks was '1' and is '2'"),
        ([], {"env": {"OMP_PROC_BIND": "spread"}}, "OMP_PROC_BIND was '' and is 'spread'"),
    ],
    ids=["threads", "ranks", "binding"],
)
def test_resume_refuses_other_conditions(options, launch, expected):
    if options and HOST == "serial":
        pytest.skip("the build has no threads")
    measure(*DOTS, "--size", 1)
    assert expected in oxbench("run", *DOTS, *options, "--resume", status=2, **launch).stderr


def test_resume_knows_a_size_however_it_is_written_and_keeps_the_latest_settings():
    measure(*DOTS, "--size", 1024)
    assert measure(*DOTS, "--size", "2^10", "--resume", "--timeout", "9m") == []
    with h5py.File("r.h5") as file:
        deck = file["deck"].asstr()[()]
    assert ("9m" in deck, "5m" in deck, deck.count("[[study]]")) == (True, False, 2)


def test_a_signal_in_a_rush_of_rows_loses_none_that_was_printed(start):
    for _ in range(8):
        process = start(*DOTS, *BRIEF, "--size", "1:30000:+1", "--force")
        assert all(process.stdout.readline() for _ in range(20))
        process.terminate()
        printed = 20 + len(process.stdout.readlines())
        assert process.wait(60) == 128 + signal.SIGTERM
        assert len(sizes()) >= printed


def test_a_file_of_format_1_loads():
    assert "triad" in run([*ANALYZE, "summary", FORMAT_1]).stdout
    # Given this build's provenance it resumes, which reads and writes all of it.
    measure(*DOTS, "--size", 1)
    shutil.copy(FORMAT_1, "old.h5")
    with h5py.File("r.h5") as new, h5py.File("old.h5", "r+") as old:
        del old["provenance"]
        new.copy("provenance", old)
    measure(*DOTS, "--size", 1, "-o", "old.h5", "--resume")
    for name in ("results", "samples", "rank_times", "ranks"):
        for was, now in zip(table(FORMAT_1, name), table("old.h5", name)):
            assert repr(was) == repr({field: now[field] for field in was})
    assert len(table("old.h5")) == len(table(FORMAT_1)) + 1


def test_an_existing_file_needs_force_or_resume():
    Path("r.h5").write_text("precious")
    assert "--force" in oxbench("run", *DOTS, status=2).stderr
    assert "cannot resume" in oxbench("run", *DOTS, "--resume", status=2).stderr
    assert Path("r.h5").read_text() == "precious"
    measure(*DOTS, "--size", 1, "--force")
    assert sizes() == [1]


@pytest.mark.parametrize("path", ["file/r.h5", "folder"])
def test_an_unwritable_path_is_found_before_measuring(path):
    Path("file").touch()
    Path("folder").mkdir()
    done = oxbench("run", *DOTS, "-o", path, "--force", status=2)
    assert (done.stdout, f"cannot write {path}" in done.stderr) == ("", True)


def test_a_full_disk_leaves_the_last_good_file():
    measure(*DOTS, "--size", 1)
    most = Path("r.h5").stat().st_size + 120_000  # room for the plan, but not for its rows

    def fill_up():
        resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))

    options = ["run", *BRIEF, *DOTS, "--size", "1:500:+1", "--resume"]
    assert "cannot write r.h5" in oxbench(*options, preexec_fn=fill_up, status=1).stderr
    assert sizes()[0] == 1
    assert os.listdir() == ["r.h5"]


def test_two_jobs_given_one_path_keep_their_own_rows(start):
    first = start(*ENDLESS)
    assert first.stdout.readline()
    first.send_signal(signal.SIGSTOP)
    try:
        measure(*DOTS, "--size", 9999, "--force")
    finally:
        first.send_signal(signal.SIGCONT)
    first.terminate()
    assert "another job has written r.h5" in first.communicate(timeout=60)[1]
    assert sizes() == [9999]
    assert sizes("r-2.h5")[0] == 1


def test_a_closed_pipe_loses_nothing(start):
    process = start(*DOTS, *BRIEF, "--size", "1:300:+1")
    process.stdout.close()
    assert process.wait(60) == 0
    assert len(sizes()) == 300


def test_a_full_stdout_is_a_failure_but_the_file_is_saved():
    with open("/dev/full", "w") as full:
        done = oxbench("run", *BRIEF, *DOTS, "--size", 1, stdout=full, status=1)
    assert "cannot write to stdout" in done.stderr
    assert sizes() == [1]


def test_writer_and_reader_work_where_flock_does_not():
    Path("no_flock.c").write_text(
        "#include <errno.h>\nint flock(int file, int how) { errno = ENOLCK; return -1; }"
    )
    run([os.environ.get("CC", "cc"), "-shared", "-fPIC", "no_flock.c", "-o", "no_flock.so"])
    no_flock = {"LD_PRELOAD": Path("no_flock.so").resolve()}
    measure(*DOTS, "--size", 1, env=no_flock)
    measure(*DOTS, "--size", 2, "--resume", env=no_flock)
    run([*ANALYZE, "export", "r.h5", "-o", "rows.csv"], env=no_flock)
    assert len(Path("rows.csv").read_text().splitlines()) == 3
