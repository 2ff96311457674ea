"""Busy cores, limits and variables: a row says when its number is not the machine's."""

import contextlib
import os
import resource
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime, timedelta
from pathlib import Path

import h5py
import pytest

from program import (
    BRIEF,
    CORES,
    HOST,
    command,
    environment,
    measure,
    needs,
    oxbench,
    parse_rows,
    run,
    table,
)

GEMM = ["--kernel", "gemm", "--size", 200, "--backend", HOST]
TIMED = ["--min-time", 0.3, "--max-time", 0.3]
CPU_FLAGS = set(Path("/proc/cpuinfo").read_text().split())
COUNTING_TOOL = """
#include <stdio.h>
#include <string.h>
void kokkosp_begin_parallel_for(const char* label, unsigned device, unsigned long* id) {
  if (strcmp(label, "oxbench::fill") != 0) return;
  FILE* file = fopen("fills", "a");
  fputc('.', file);
  fclose(file);
}
"""
# It computes on one thread. After a dot of 999 elements, another spins for ever.
TEST_BLAS = """
#include <pthread.h>
static void* spin(void* unused) { for (;;) {} }
double ddot_(int* n, double* a, int* i, double* b, int* j) {
  static pthread_t thread;
  if (!thread && *n == 999) pthread_create(&thread, 0, spin, 0);
  double sum = 0;
  for (int e = 0; e < *n; ++e) sum += a[e] * b[e];
  return sum;
}
"""
two_cores = pytest.mark.skipif(CORES < 2, reason="needs two cores")
openblas = pytest.mark.skipif("OpenBLAS" not in oxbench("info").stdout, reason="needs OpenBLAS")


def notes(row):
    return row["notes"].split(";")


@contextlib.contextmanager
def running(words, **options):
    with subprocess.Popen(words, stdout=subprocess.PIPE, **options) as process:
        try:
            assert process.stdout.readline()
            yield
        finally:
            process.kill()


@pytest.mark.parametrize("which", [0, -1], ids=["first", "last"])
def test_another_process_on_any_core_gives_a_note_and_a_warning(which):
    cores = sorted(os.sched_getaffinity(0)) if HOST == "openmp" else [min(os.sched_getaffinity(0))]
    spin = f"import os\nos.sched_setaffinity(0, [{cores[which]}])\nprint(1, flush=True)\nwhile 1: 0"
    with running([sys.executable, "-c", spin]):
        done = oxbench(
            *("run", *GEMM, *TIMED, "--format", "json"),
            preexec_fn=lambda: os.sched_setaffinity(0, {cores[0], cores[-1]}),
        )
    assert "busy" in notes(*parse_rows(done.stdout))
    assert "warning: something else was using" in done.stderr


def test_a_disturbed_case_is_sampled_again_a_bounded_number_of_times():
    core = min(os.sched_getaffinity(0))
    spin = f"import os\nos.sched_setaffinity(0, [{core}])\nprint(1, flush=True)\nwhile 1: 0"
    # Each try begins with a fresh call, and the case ends with one more for the check.
    Path("count.c").write_text(COUNTING_TOOL)
    run([os.environ.get("CC", "cc"), "-shared", "-fPIC", "count.c", "-o", "count.so"])
    tool = dict.fromkeys(
        ("KOKKOS_PROFILE_LIBRARY", "KOKKOS_TOOLS_LIBS"), Path("count.so").resolve()
    )
    options = ["--kernel", "copy", "--size", 999, "--backend", HOST, "--repeat", 8, "-o", "r.h5"]
    with running([sys.executable, "-c", spin]):
        rows = measure(
            *options, *TIMED, env=tool, preexec_fn=lambda: os.sched_setaffinity(0, {core})
        )
    assert all({"busy", "kokkos-tool"} <= set(notes(row)) for row in rows)
    assert {line["busy"] for line in table("r.h5", "rank_times")} == {1}
    # Two arrays are filled each time, and there are ten more tries in all.
    assert Path("fills").stat().st_size == 2 * (2 * 8 + 10)
    with h5py.File("r.h5") as file:
        assert file["provenance/environment"].attrs["KOKKOS_TOOLS_LIBS"].endswith("count.so")


def test_a_slow_first_call_is_not_the_only_sample():
    variables = {"OXBENCH_FAULT": "pause", "OXBENCH_FAULT_CALL": 1}
    (row,) = measure(*GEMM, *TIMED, name="oxbench_faulty", env=variables)
    assert row["time_median_s"] < 2


def test_each_hosts_own_cores_are_recorded():
    variables = {"HWLOC_SYNTHETIC": "pack:2 core:3 pu:2"}
    measure(
        "--kernel",
        "dot",
        "--size",
        1,
        "--backend",
        HOST,
        "--threads",
        1,
        "-o",
        "r.h5",
        env=variables,
    )
    (host,) = table("r.h5", "hosts")
    assert (host["cpu_sockets"], host["cpu_cores"], host["cpu_threads"]) == (2, 6, 12)


def is_quiet(core):
    """Whether a thread that spins on it for half a second has it to itself."""
    os.sched_setaffinity(0, {core})
    clock, own = time.monotonic(), time.thread_time()
    while time.monotonic() < clock + 0.5:
        pass
    return time.thread_time() - own > 0.475


def all_cores_are_quiet():
    """They are tried at once, or other work would just move to a free one."""
    cores = os.sched_getaffinity(0)
    with ProcessPoolExecutor(len(cores)) as pool:
        return all(pool.map(is_quiet, cores))


@pytest.mark.parametrize("policy", ["active", "passive"])
def test_quiet_cores_give_no_note_even_if_threads_sleep(policy):
    options = ["--kernel", "ilp", "--parameter", 1, "--backend", HOST, "--repeat", 8]
    options += ["--max-time", 0.1, "--min-time", 0.1]
    for _ in range(3):  # Other work may end just before the cores are tried.
        rows = measure(*options, env={"OMP_WAIT_POLICY": policy})
        if not all("busy" in notes(row) for row in rows):
            return
        if not all_cores_are_quiet():
            pytest.skip("this machine is busy")
    pytest.fail("this machine is quiet, and every row is busy")


@needs("cuda")
def test_a_second_process_on_the_gpu_gives_a_note_and_a_quiet_gpu_none():
    triad = ["--kernel", "triad", "--backend", "cuda", "--size", "2^26"]
    quiet = measure(*triad, *TIMED, "--repeat", 3)
    assert not all("busy" in notes(row) for row in quiet)
    other = command("run", *triad, *TIMED, "--repeat", 1000, "--format", "json")
    with running(other, env=environment(), preexec_fn=lambda: os.nice(19)):
        assert "busy" in notes(*measure(*triad, *TIMED))


def test_ranks_that_take_turns_on_a_core_report_what_the_core_delivered():
    options = ["--kernel", "gemm", "--size", 96, "--backend", HOST, "--threads", 1, *TIMED]
    options += ["--scaling", "replicated", "--ranks", "1,8"]
    one_core = {min(os.sched_getaffinity(0))}
    alone, eight = measure(*options, ranks=8, preexec_fn=lambda: os.sched_setaffinity(0, one_core))
    assert "oversubscribed" in notes(eight)
    # A speed-up of 1 is the truth, and timing each rank's own turn gives 8. Noise cannot make the
    # one rank's best sample three times too slow.
    assert 8 * alone["time_min_s"] / eight["time_median_s"] < 3


@openblas
@pytest.mark.skipif("avx2" not in CPU_FLAGS, reason="needs AVX2")
def test_a_blas_on_old_kernels_gets_a_note():
    def is_noted(kernels):
        options = ["--kernel", "daxpy", "--size", 9, "--backend", HOST, "--variant", "vendor"]
        (row,) = measure(*options, env={"OPENBLAS_CORETYPE": kernels})
        if kernels not in row["implementation"]:
            pytest.skip("this OpenBLAS has one set of kernels")
        return "old-vendor-kernels" in notes(row)

    assert is_noted("Prescott")
    assert not is_noted("SkylakeX" if "avx512vl" in CPU_FLAGS else "Haswell")


def dots_beside_the_test_blas(*options):
    Path("blas.c").write_text(TEST_BLAS)
    run([os.environ.get("CC", "cc"), "-O1", "-shared", "-fPIC", "-pthread", "blas.c", "-o", "b.so"])
    dots = ["--kernel", "dot", "--variant", "tuned,vendor", "--backend", "openmp"]
    variables = {"LD_PRELOAD": Path("b.so").resolve(), "OMP_WAIT_POLICY": "passive"}
    rows = measure(*dots, *options, env=variables)
    if rows[-1]["status"] == "skipped" or "no-vendor-library" in notes(rows[-1]):
        pytest.skip("the build has no BLAS")
    return rows


@needs("openmp")
@two_cores
def test_a_blas_that_leaves_threads_idle_gets_a_note():
    rows = dots_beside_the_test_blas("--size", "8,2^22", *TIMED)
    assert ["idle-vendor-threads" in notes(row) for row in rows] == [False, False, False, True]


@needs("openmp")
@two_cores
def test_the_next_case_waits_for_a_blas_that_spins_but_not_for_ever():
    rows = dots_beside_the_test_blas("--size", "999,1000")
    assert [row["variant"] for row in rows] == ["tuned", "vendor"] * 2
    began, ended = (datetime.fromisoformat(row["started"].rstrip("Z")) for row in rows[2:])
    assert ended - began >= timedelta(seconds=0.29)


@needs("openmp")
@two_cores
@pytest.mark.parametrize("value", ["false", "FALSE", " False "])
def test_binding_that_is_off_is_off_however_it_is_spelt(value):
    (row,) = measure(*GEMM, "--threads", 1, ranks=2, env={"OMP_PROC_BIND": value})
    assert "oversubscribed" not in notes(row)


@needs("openmp")
@pytest.mark.parametrize(
    ("variables", "threads"),
    [
        ({"OMP_THREAD_LIMIT": 1}, 1),
        ({"OMP_THREAD_LIMIT": 2, "OMP_NUM_THREADS": 3}, 2),
        ({"OMP_MAX_ACTIVE_LEVELS": 0}, 1),
        ({"OMP_DYNAMIC": "true", "OMP_NUM_THREADS": CORES + 3}, CORES + 3),
        ({"KOKKOS_NUM_THREADS": 1}, 1),
        ({"KOKKOS_NUM_THREADS": 3, "KOKKOS_DEVICE_ID": 5, "KOKKOS_DISABLE_WARNINGS": 0}, 3),
    ],
    ids=str,
)
def test_it_runs_on_the_threads_that_are_granted(variables, threads):
    (row,) = measure(*GEMM, env=variables)
    assert (row["status"], row["threads"]) == ("ok", threads)


@needs("openmp")
@pytest.mark.parametrize(
    ("name", "value", "options"),
    [("OMP_THREAD_LIMIT", 1, ["--threads", 2]), ("KOKKOS_NUM_THREADS", "many", [])],
)
def test_a_variable_that_cannot_be_followed_is_named(name, value, options):
    assert name in oxbench("run", *GEMM, *options, env={name: value}, status=2).stderr


@openblas
@pytest.mark.parametrize("limit", [resource.RLIMIT_AS, resource.RLIMIT_DATA], ids=["v", "d"])
@pytest.mark.parametrize("kibibytes", [200_000, 600_000, 800_000])
def test_a_limit_on_virtual_memory_is_named_and_nothing_hangs(limit, kibibytes):
    if "cuda" in oxbench("list").stdout or "sanitize" in oxbench("info").stdout:
        pytest.skip("CUDA and the sanitizers reserve terabytes of addresses")
    if "kokkos_kernels" not in oxbench("info").stdout:
        pytest.skip("the build has no Kokkos Kernels")
    done = oxbench(
        *("run", *BRIEF, "--kernel", "gemm", "--size", 512, "--variant", "vendor"),
        *("--format", "json"),
        env={"OMP_NUM_THREADS": 2},
        preexec_fn=lambda: resource.setrlimit(limit, (1024 * kibibytes,) * 2),
        status=None,
    )
    reasons = [row["message"] for row in parse_rows(done.stdout) if row["status"] != "ok"]
    assert all("ulimit" in reason for reason in reasons)
    assert done.returncode == 0 or "ulimit" in done.stderr + "".join(reasons)


@pytest.mark.parametrize(
    ("probe", "parameter"), [("latency", 4096), ("ilp", 1), ("concurrency", 1)]
)
def test_a_probe_of_hours_is_announced(probe, parameter):
    options = ["--kernel", probe, "--parameter", parameter, "--size", "2^40", "--backend", HOST]
    words = command("run", *options)
    with subprocess.Popen(words, env=environment(), stderr=subprocess.PIPE, text=True) as process:
        first_line = process.stderr.readline()
        process.kill()
    assert "may take" in first_line


def test_passes_are_numbered_dated_and_resumed():
    options = ["--kernel", "dot", "--size", "1,2,3", "--backend", HOST, "-o", "r.h5"]
    before = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime())
    rows = measure(*options, "--repeat", 2, env={"TZ": "Asia/Tokyo"})
    after = time.strftime("%Y-%m-%dT%H:%M:%S.999Z", time.gmtime())
    assert [row["repeat"] for row in rows] == [0, 0, 0, 1, 1, 1]
    dates = [before, *(row["started"] for row in rows), after]
    assert dates == sorted(dates)
    assert [row["repeat"] for row in measure(*options, "--repeat", 3, "--resume")] == [2, 2, 2]
    assert len(table("r.h5")) == 9
