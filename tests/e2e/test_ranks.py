"""Real MPI ranks, and threads."""

import json
import re
import socket
import subprocess
import time
from collections import Counter
from pathlib import Path

import h5py
import pytest

from program import (
    ANALYZE,
    BRIEF,
    CORES,
    HOST,
    backends,
    command,
    environment,
    faulty,
    measure,
    needs,
    oxbench,
    run,
    table,
    variants,
)

ONE_TRIAD = ["--kernel", "triad", "--size", 1000, "--backend", HOST]
two_cores = pytest.mark.skipif(CORES < 2, reason="needs two cores")


def placement(info):
    """The cores of each rank."""
    return [line.split()[2] for line in info.stdout.split("placement\n")[1].splitlines()[1:]]


@pytest.mark.parametrize(
    "study",
    [
        ["--kernel", "stream,daxpy", "--type", "f64,f32", "--size", "5,1025"],
        ["--kernel", "gemm", "--type", "f64,i32,bf16,i8", "--size", "1,2x3x1,129x65x33,37x41x4099"],
    ],
    ids=["vectors", "gemm"],
)
def test_every_rank_count_gives_the_one_rank_checksum(study):
    options = ["--ranks", "1,2,3,4,6,7", "--threads", 1, "--backend", backends()[-1]]
    rows = measure(*study, *options, ranks=7)
    assert {row["status"] for row in rows} == {"ok"}
    for start in range(0, len(rows), 6):
        curve = rows[start : start + 6]
        assert [row["ranks"] for row in curve] == [1, 2, 3, 4, 6, 7]
        tolerance = {"i32": 0, "f64": 1e-11}.get(curve[0]["type"], 1e-4)
        for row in curve:
            assert row["checksum"] == pytest.approx(curve[0]["checksum"], rel=tolerance, abs=0)
            communicates = row["ranks"] > 1 and row["kernel"] in ("dot", "gemm")
            assert (row["communication_s"] is not None) == bool(row["mpi_buffers"]) == communicates


def test_summa_runs_every_variant_on_every_backend():
    every = variants("tuned", "naive", "portable", "vendor")
    options = ["--kernel", "gemm", "--variant", every, "--size", "67x4500x1100"]
    rows = measure(*options, "--data", "resident,pinned", "--threads", 1, ranks=4)
    assert {row["status"] for row in rows} == {"ok"}
    assert [row["checksum"] for row in rows] == pytest.approx([rows[0]["checksum"]] * len(rows))


def test_one_job_measures_strong_weak_and_replicated():
    options = ["--scaling", "strong,weak,replicated", "--ranks", "sweep", "-o", "r.h5"]
    rows = measure(*ONE_TRIAD, *options, ranks=3)
    assert [row["n"] for row in rows] == [1000] * 3 + [1000, 2000, 3000] + [1000] * 3
    assert [row["bytes"] / 24000 for row in rows] == [1] * 3 + [1, 2, 3] * 2
    assert [line["rank"] for line in table("r.h5", "rank_times")] == [0, 0, 1, 0, 1, 2] * 3


@pytest.mark.parametrize(
    ("fault", "status"), [("wrong", "failed"), ("allocation", "skipped"), ("throw", "failed")]
)
def test_one_ranks_trouble_is_everyones_verdict(fault, status):
    kernels = "triad" if fault == "throw" else "triad,dot,gemm"
    options = ["--kernel", kernels, "--size", 50, "--backend", HOST]
    for row in faulty(fault, *options, rank=1, ranks=2, status=1):
        assert row["status"] == status
        assert row["message"].startswith(f"rank 1 on {socket.gethostname()}: ")


def test_a_rank_that_breaks_while_others_wait_for_it_ends_the_job():
    options = ["run", *BRIEF, "--kernel", "dot", "--size", 50]
    variables = {"OXBENCH_FAULT": "throw", "OXBENCH_FAULT_RANK": 1}
    done = oxbench(*options, name="oxbench_faulty", env=variables, ranks=2, status=1)
    assert re.search("rank 1 on .*: the kernel broke", done.stderr)


def test_an_unwritable_file_stops_every_rank_with_one_message():
    done = oxbench("run", "-o", "/dev/null/r.h5", ranks=2, status=2)
    assert done.stderr.count("cannot write /dev/null/r.h5") == 1


def test_a_failed_replica_leaves_the_others_their_times():
    faulty("nan", *ONE_TRIAD, "--scaling", "replicated", "-o", "r.h5", rank=1, ranks=3, status=1)
    lines = table("r.h5", "rank_times")
    assert [line["status"] for line in lines] == ["ok", "failed", "ok"]
    assert [line["time_median_s"] > 0 for line in lines] == [True, False, True]


def test_the_summary_finds_a_rank_that_is_really_slowed():
    options = ["--scaling", "replicated", "--min-time", 0.3, "--max-time", 0.3, "-o", "r.h5"]
    faulty("slow", *ONE_TRIAD, *options, "--threads", 1, rank=1, ranks=2)

    def lagging_ranks():
        (system,) = json.loads(run([*ANALYZE, "summary", "--json", "r.h5"]).stdout)["systems"]
        return [outlier["ranks"] for outlier in system["node_check"]["outliers"]]

    # A disturbed rank gets no verdict. Its times must give the right one without the note.
    (row,), (_, slowed) = table("r.h5"), table("r.h5", "rank_times")
    assert lagging_ranks() == ([] if slowed["busy"] or "oversubscribed" in row["notes"] else [[1]])
    with h5py.File("r.h5", "r+") as file:
        file["results/notes"][0] = ""
    assert lagging_ranks() == [[1]]


@two_cores
def test_unbound_ranks_share_out_the_cores():
    first, second = placement(oxbench("info", ranks=2))
    assert first != second


@needs("openmp")
@two_cores
def test_a_rank_bound_to_one_core_is_told_the_flag():
    done = oxbench("run", *BRIEF, *ONE_TRIAD, ranks=1, binding="core")
    assert "narrow-binding" in done.stdout
    assert "--bind-to none" in done.stderr


@needs("openmp")
def test_threads_are_as_the_user_set_them():
    def threads(*options, **variables):
        return measure(*ONE_TRIAD, *options, env=variables)[0]["threads"]

    assert threads(OMP_NUM_THREADS=3) == 3
    assert threads("--threads", 1, OMP_NUM_THREADS=3) == 1
    assert threads(OMP_PROC_BIND="close", OMP_PLACES="cores") == threads()
    assert "oversubscribed" in measure(*ONE_TRIAD, "--threads", CORES + 1)[0]["notes"]


@needs("serial")
@pytest.mark.skipif(not variants("vendor"), reason="the build has no Kokkos Kernels")
@pytest.mark.parametrize(("kernel", "sizes"), [("gemm", "500,501"), ("copy", "1e6,2e6")])
def test_a_serial_vendor_row_names_its_library_and_uses_one_thread(kernel, sizes):
    def ticks_by_thread():
        tasks = Path(f"/proc/{process.pid}/task").iterdir()
        return Counter({t.name: int((t / "stat").read_text().split()[13]) for t in tasks})

    options = ["--kernel", kernel, "--variant", "vendor", "--backend", "serial", "--size", sizes]
    words = command("run", *options, "--format", "json", "--min-time", 2, "--max-time", 2)
    with subprocess.Popen(words, env=environment(), stdout=subprocess.PIPE) as process:
        row = json.loads(process.stdout.readline())
        time.sleep(0.5)
        before = ticks_by_thread()
        time.sleep(1)
        busiest, *others = sorted((ticks_by_thread() - before).values(), reverse=True)
    assert sum(others) < busiest / 2
    assert row["threads"] == 1
    if kernel == "gemm":
        assert ("via Kokkos Kernels" in row["implementation"]) != ("no-vendor" in row["notes"])


@pytest.mark.parametrize(
    "variables", [{"OMPI_COMM_WORLD_SIZE": 4}, {"MPI_LOCALNRANKS": 4, "PMI_SIZE": 4}]
)
def test_another_mpis_launcher_is_named(variables):
    if ("MPICH" in oxbench("info").stdout) == ("PMI_SIZE" in variables):
        pytest.skip("that is this MPI's own launcher")
    message = oxbench("run", *ONE_TRIAD, env=variables, status=1).stderr
    assert "mpirun started 4 tasks, but MPI sees this one alone" in message


@needs("cuda")
def test_ranks_on_one_gpu_get_a_note_and_stage_as_told():
    options = ["--kernel", "gemm", "--size", 300, "--backend", "cuda", "--mpi-buffers", "pinned"]
    (row,) = measure(*options, ranks=2, env={"CUDA_VISIBLE_DEVICES": 0})
    assert (row["status"], row["mpi_buffers"]) == ("ok", "pinned")
    assert "shared-gpu" in row["notes"]
