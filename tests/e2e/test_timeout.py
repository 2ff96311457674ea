"""A rank that has stopped or a call that hangs ends the job; one that is only slow does not."""

import os
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest

from program import (
    ANALYZE,
    BIN,
    HOST,
    backends,
    command,
    environment,
    measure,
    oxbench,
    pid_of,
    run,
    table,
)

DOTS = ["--kernel", "dot", "--backend", HOST, "--threads", 1, "--timeout", "2s", "-o", "r.h5"]


@pytest.fixture
def job(request):
    """Three ranks, some rows into a run that would take minutes."""
    options = [
        "--backend",
        HOST,
        "--threads",
        1,
        "--timeout",
        "2s",
        "-o",
        "r.h5",
        "--size",
        "1:5000:+1",
    ]
    options += [
        "--min-time",
        0.05,
        "--max-time",
        0.05,
        "--kernel",
        getattr(request, "param", "dot"),
    ]
    words = command("run", *options, "--ranks", "1,3", "--format", "json", ranks=3)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
    with subprocess.Popen(words, env=environment(), text=True, **pipes) as process:
        assert all(process.stdout.readline() for _ in range(3))
        yield process
        process.terminate()


@pytest.mark.parametrize(
    ("job", "rank"), [("dot", 0), ("dot", 1), ("dot", 2), ("pingpong", 1)], indirect=["job"]
)
def test_a_stopped_rank_is_named_and_the_rows_are_saved(job, rank):
    os.kill(pid_of(job, rank), signal.SIGSTOP)
    printed, errors = job.communicate(timeout=100)
    assert job.returncode == 1
    assert f"rank {rank} on {socket.gethostname()} has stopped" in errors
    saved = table("r.h5")  # whole, even if the rank that writes it is the one
    assert rank == 0 or len(saved) >= 3 + len(printed.splitlines())


@pytest.mark.parametrize(
    ("options", "ranks", "call"),
    [
        (["--kernel", "triad", "--backend", backends()[-1]], 0, 1),
        (["--kernel", "triad", "--backend", backends()[-1], "--duration", "1h"], 3, 5),
        (["--kernel", "dot", "--backend", HOST], 3, 5),
    ],
    ids=["alone", "burn-in", "while the others wait in the call"],
)
def test_a_call_that_never_returns_is_named_in_a_failed_row(options, ranks, call):
    rank = max(ranks - 1, 0)
    variables = {"OXBENCH_FAULT": "hang", "OXBENCH_FAULT_CALL": call, "OXBENCH_FAULT_RANK": rank}
    options = [*options, "--size", 9, "--threads", 1, "--timeout", "3s", "-o", "r.h5"]
    done = oxbench("run", *options, ranks=ranks, name="oxbench_faulty", env=variables, status=1)
    (row,), (line,) = table("r.h5"), table("r.h5", "rank_times")
    assert row["message"] in done.stderr
    assert row["message"].startswith(f"rank {rank} on {socket.gethostname()}")
    assert "a call hangs" in row["message"]
    assert (row["status"], line["status"], line["rank"]) == ("failed", "failed", rank)
    assert bool(line["gpu_uuid"]) == (row["device"] == "gpu") == ("GPU-" in row["message"])
    assert run([*ANALYZE, "check", "r.h5"], status=1).stdout.startswith("FAIL: 1 of 1 ")
    assert os.listdir() == ["r.h5"]


def test_a_healthy_call_may_take_longer_than_the_timeout():
    options = ["--kernel", "gemm", "--variant", "naive", "--backend", HOST, "--threads", 1]
    variables = {"OXBENCH_FAULT": "pause", "OXBENCH_FAULT_CALL": 1}
    options += ["--size", 500, "--timeout", 1]
    assert measure(*options, name="oxbench_faulty", env=variables)[0]["status"] == "ok"


def test_a_folder_that_the_ranks_do_not_share_still_ends_the_job():
    # To each process, this path is its own working folder.
    Path("other").mkdir()
    options = ["run", "--kernel", "dot", "--size", 9, "--backend", HOST, "--timeout", 2]
    options += ["--threads", 1, "-o", "/proc/self/cwd/r.h5"]
    program = [BIN / "oxbench_faulty", *options]
    words = ["mpirun", "-n", 1, *program, ":", "-n", 1, "-wdir", Path("other").resolve(), *program]
    variables = {"OXBENCH_FAULT": "hang", "OXBENCH_FAULT_CALL": 3, "OXBENCH_FAULT_RANK": 1}
    errors = run(list(map(str, words)), env=variables, status=1).stderr
    assert "not every rank can write to the folder" in errors
    assert f"rank 1 on {socket.gethostname()} at " in errors
    assert [line["done"] for line in table("r.h5", "plan")] == [0]


def test_a_job_that_is_suspended_whole_goes_on(job):
    ranks = [pid_of(job, rank) for rank in range(3)]
    for number, pause in ((signal.SIGSTOP, 4), (signal.SIGCONT, 2)):
        for pid in ranks:
            os.kill(pid, number)
        time.sleep(pause)
    assert job.poll() is None


def test_a_rank_may_wait_through_a_case_far_longer_than_the_timeout():
    options = [*DOTS, "--size", 1, "--min-time", "5s", "--max-time", "5s", "--ranks", 1]
    assert measure(*options, ranks=2)[0]["status"] == "ok"


def test_a_timeout_that_a_healthy_rank_could_miss_is_refused():
    assert "--timeout: is under a second" in oxbench("run", "--timeout", 0.1, status=2).stderr
