"""A rank that has stopped ends the job; one that is only slow does not."""

import os
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest

from program import HOST, command, environment, measure, oxbench, table

DOTS = ["--kernel", "dot", "--backend", HOST, "--threads", 1, "--timeout", "2s", "-o", "r.h5"]


@pytest.fixture
def job():
    """Three ranks, some rows into a run that would take minutes."""
    options = [*DOTS, "--size", "1:5000:+1", "--min-time", 0.05, "--max-time", 0.05]
    words = command("run", *options, "--ranks", "1,3", "--format", "json", ranks=3)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
    with subprocess.Popen(words, env=environment(), text=True, **pipes) as process:
        assert all(process.stdout.readline() for _ in range(3))
        yield process
        process.terminate()


def descendants(pid):
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in map(int, children.read_text().split()):
            yield child
            yield from descendants(child)


def pid_of(job, rank):
    marks = {f"PMIX_RANK={rank}".encode(), f"PMI_RANK={rank}".encode()}
    for pid in descendants(job.pid):
        if marks & set(Path(f"/proc/{pid}/environ").read_bytes().split(b"\0")):
            return pid
    raise LookupError(f"no rank {rank}")


@pytest.mark.parametrize("rank", [0, 1, 2])
def test_a_stopped_rank_is_named_and_the_rows_are_saved(job, rank):
    os.kill(pid_of(job, rank), signal.SIGSTOP)
    printed, errors = job.communicate(timeout=100)
    assert job.returncode == 1
    assert f"rank {rank} on {socket.gethostname()} has stopped" in errors
    saved = table("r.h5")  # whole, even if the rank that writes it is the one
    assert rank == 0 or len(saved) >= 3 + len(printed.splitlines())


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
