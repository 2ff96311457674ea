"""MPI_THREAD_MULTIPLE would make Open MPI drop a UCX that was built without threads."""

import shutil
from pathlib import Path

import pytest

from expected import assert_all_ok
from program import BIN, BRIEF, HOST, oxbench, parse_rows, run

# Notes the level that is asked for, and each of the usual calls that another thread makes.
SPY = r"""
#define _GNU_SOURCE
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>
static void note(const char* text) { FILE* f = fopen("spy.log", "a"); fputs(text, f); fclose(f); }
int MPI_Init_thread(int* count, char*** words, int level, int* provided) {
  note(level == MPI_THREAD_SINGLE ? "single " : level == MPI_THREAD_FUNNELED ? "funneled " : "? ");
  return PMPI_Init_thread(count, words, level, provided);
}
#define SPY(name, parameters, ...) \
  int name parameters { if (gettid() != getpid()) note(#name " "); return P##name(__VA_ARGS__); }
SPY(MPI_Barrier, (MPI_Comm c), c)
SPY(MPI_Test, (MPI_Request* r, int* done, MPI_Status* s), r, done, s)
SPY(MPI_Iprobe, (int r, int t, MPI_Comm c, int* found, MPI_Status* s), r, t, c, found, s)
SPY(MPI_Allreduce, (const void* a, void* b, int n, MPI_Datatype t, MPI_Op o, MPI_Comm c),
    a, b, n, t, o, c)
"""


@pytest.mark.parametrize(
    ("options", "level"),
    [
        (["--kernel", "pingpong,allreduce", "--timeout", 5, "--backend", HOST], "single"),
        (["--kernel", "dot,gemm", "--timeout", 5], "funneled"),
        (["--kernel", "dot,gemm", "--duration", 1.5], "funneled"),
        (["--kernel", "dot,gemm", "--duration", 1.5, "--scaling", "replicated"], "funneled"),
    ],
)
def test_only_the_main_thread_calls_mpi(options, level):
    Path("spy.c").write_text(SPY)
    mpich = "MPICH" in oxbench("info").stdout and shutil.which("mpicc.mpich")
    run([mpich or "mpicc", "-shared", "-fPIC", "spy.c", "-o", "spy.so"])
    spied = ["env", f"LD_PRELOAD={Path('spy.so').resolve()}", BIN / "oxbench", "run", *BRIEF]
    words = ["mpirun", "-n", 2, *spied, *options, "--size", 8, "--threads", 1, "--format", "json"]
    assert_all_ok(parse_rows(run(list(map(str, words))).stdout))
    assert Path("spy.log").read_text().split() == [level] * 2
