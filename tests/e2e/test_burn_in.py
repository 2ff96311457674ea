"""--duration."""

import json
import os
import signal
import socket
import subprocess
from datetime import datetime

import pytest

from expected import assert_all_ok
from program import (
    ANALYZE,
    HOST,
    backends,
    command,
    environment,
    measure,
    needs,
    oxbench,
    pid_of,
    plan,
    run,
    table,
)

SMALL = ["--kernel", "gemm,daxpy,dot", "--size", 67, "--scaling", "replicated", "--threads", 1]


def seconds(row):
    return datetime.strptime(row["started"], "%Y-%m-%dT%H:%M:%S.%fZ").timestamp()


def faulty(fault, call, *options, rank="", **launch):
    variables = {"OXBENCH_FAULT": fault, "OXBENCH_FAULT_CALL": call, "OXBENCH_FAULT_RANK": rank}
    return measure(*SMALL, *options, name="oxbench_faulty", env=variables, status=1, **launch)


@pytest.mark.parametrize(("duration", "rows", "each"), [("50s", 10, 5), ("24h", 720, 120)])
def test_each_side_has_rows_of_a_tenth_or_two_minutes(duration, rows, each):
    planned = plan(*SMALL, "--backend", f"{HOST},cuda", "--duration", duration)
    assert [row["device"] for row in planned] == ["host"] * rows + ["gpu"] * rows
    assert {row["duration_s"] for row in planned} == {each}
    assert [(row["kernel"], row["repeat"]) for row in planned[2:4]] == [("dot", 0), ("gemm", 1)]


def test_the_cases_take_turns_until_the_time_has_passed():
    rows = measure(*SMALL, "--type", "f64,i32", "--duration", 2, "-o", "r.h5", ranks=2)
    assert_all_ok(rows)
    assert {row["backend"] for row in rows} == {HOST, backends()[-1]}
    on_host = [row for row in rows if row["device"] == "host"]
    assert len(on_host) == 10
    assert seconds(on_host[-1]) - seconds(on_host[0]) > 1.79
    assert all(0 < row["samples"] <= 64 for row in rows)
    assert len(table("r.h5", "rank_times")) == 2 * len(rows)


def test_ranks_that_communicate_end_each_turn_together():
    options = ["--kernel", "gemm,dot,allreduce", "--size", 67, "--threads", 1, "--duration", 1]
    assert_all_ok(measure(*options, ranks=3))


@pytest.mark.parametrize("backend", sorted({HOST, backends()[-1]}))
def test_one_wrong_bit_in_one_call_is_caught_with_its_host_and_time(backend):
    rows = faulty("bit", 4, "--backend", backend, "--duration", 3, "-o", "r.h5", rank=1, ranks=2)
    failed = [row for row in rows if row["status"] == "failed"]
    assert sorted(row["kernel"] for row in failed) == ["daxpy", "dot", "gemm"]
    assert len(rows) == 13
    for row in failed:
        assert row["message"].startswith(f"rank 1 on {socket.gethostname()}")
        assert f"at {row['started']}, call 4: " in row["message"]
        assert "in 1 of its words" in row["message"]
        assert ("GPU-" in row["message"]) == (row["device"] == "gpu")
    assert [line["rank"] for line in table("r.h5", "rank_times") if line["status"] != "ok"] == [
        1
    ] * 3


@pytest.mark.parametrize("rank", [0, 1])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_wrong_call_is_saved_at_once_and_outlives_the_job(rank, number):
    options = [*SMALL, "--backend", HOST, "--duration", "1h", "-o", "r.h5", "--format", "json"]
    variables = environment(OXBENCH_FAULT="bit", OXBENCH_FAULT_CALL=4, OXBENCH_FAULT_RANK=rank)
    words = command("run", *options, name="oxbench_faulty", ranks=2)
    pipes = {"stdout": subprocess.PIPE, "stdin": subprocess.DEVNULL}
    with subprocess.Popen(words, env=variables, **pipes) as job:
        printed = json.loads(job.stdout.readline())
        os.kill(pid_of(job, 0), number)
    (saved,) = table("r.h5")
    assert saved["message"] == printed["message"]
    assert saved["message"].startswith(f"rank {rank} on ")
    assert run([*ANALYZE, "check", "r.h5"], status=1).stdout.startswith("FAIL: ")


def test_a_turns_rate_is_its_work_over_its_time():
    options = ["--kernel", "daxpy", "--size", 9, "--backend", HOST, "--duration", 3, "-o", "r.h5"]
    rows = measure(*options, name="oxbench_faulty", env={"OXBENCH_FAULT": "stutter"})
    # Every tenth call takes 0.1 s, which the median call does not show.
    for each in (rows, table("r.h5", "rank_times")):
        assert min(line["time_median_s"] for line in each) > 0.005


def test_a_wrong_first_call_is_never_the_standard():
    rows = faulty("wrong", 0, "--backend", HOST, "--duration", 100)
    assert [(row["status"], "wrong result" in row["message"]) for row in rows] == [
        ("failed", True)
    ] * 3


def test_a_killed_burn_in_resumes_for_the_time_that_is_left():
    options = [*SMALL, "--backend", HOST, "--duration", 3, "-o", "r.h5", "--format", "json"]
    with subprocess.Popen(
        command("run", *options), env=environment(), stdout=subprocess.PIPE
    ) as job:
        assert all(job.stdout.readline() for _ in range(3))
        job.terminate()
    done = len(table("r.h5"))
    assert 3 <= done < 10
    assert len(measure(*options, "--resume")) == 10 - done


def test_what_a_burn_in_cannot_do_is_said():
    assert "not both" in oxbench("run", "--duration", 1, "--repeat", 2, status=2).stderr
    options = ["--kernel", "invert", "--size", 9, "--backend", HOST, "--duration", 1]
    (row,) = measure(*options, ranks=2, status=1)
    assert "--scaling replicated" in row["message"]


@needs("cuda")
def test_the_gpu_runs_beside_the_cpu_and_tells_its_state():
    rows = measure("--kernel", "gemm", "--size", 1024, "--duration", 12)
    assert_all_ok(rows)
    assert max(map(seconds, rows)) - min(map(seconds, rows)) < 18
    for row in rows:
        if row["device"] == "gpu":
            assert row["power_w"] > 10
            assert row["energy_j"] == pytest.approx(row["power_w"] * row["time_median_s"])
            assert row["gpu_temperature_c"] > 0
            assert row["gpu_link_generation"] >= 1
