"""gpu_run.sh narrows each break-even with a second sweep, here of a pretended GPU."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from test_jobs import BIN, LISTING, REQUEUE, ROOT, UNTIL_IT_ENDS, read

pytestmark = pytest.mark.skipif(
    not re.search("^backends: serial, ?openmp$", LISTING.stdout, re.M),
    reason="needs a build with Serial and OpenMP alone",
)

SWEEP = "--backend serial,openmp --size 16:1024:x4 --max-time 0 --threads 1"
JOB = f"$slurm/gpu_run.sh deck.toml --kernel dot {SWEEP} -o results/r.h5"
FINE_SIZES = [64, 80, 100, 125, 156, 195, 243, 256]


def write_program(name, text):
    Path("bin", name).write_text(f"#!/bin/bash\n{text}\n")
    Path("bin", name).chmod(0o755)


@pytest.fixture(autouse=True)
def pretended_gpu(shell, monkeypatch):
    Path("bin").mkdir()
    monkeypatch.setenv("PATH", f"{Path('bin').resolve()}:{os.environ['PATH']}")
    monkeypatch.setenv("OXBENCH_PROGRAM", "bin/oxbench")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    write_program("nvidia-smi", "echo GPU 0: pretended")
    for name in ("oxbench", "stencil"):
        words = [sys.executable, ROOT / "tests/slurm/pretended_gpu.py", BIN.resolve() / name]
        write_program(name, f'exec {shlex.join(map(str, words))} "$@"')


def fine_rows(*fields):
    return sorted(read("r-fine.h5", "backend", "n", *fields))


def on_both_sides(*values):
    return [(backend, n, *values) for backend in ("openmp", "serial") for n in FINE_SIZES]


@pytest.mark.parametrize("ranks", [1, 2])
def test_both_sweeps_give_one_verdict_at_the_logs_end(shell, ranks):
    log = shell(f"bash {JOB} --label 'my node' --type f32", OXBENCH_RANKS=ranks)
    assert fine_rows("type", "ranks", "threads") == on_both_sides("f32", ranks, 1)
    answer = log.partition("my node\n-------\n")[2]
    assert "wins from 156 elements" in answer
    assert "all 24 results passed" in " ".join(answer.split())
    assert answer.endswith("Wrote the report to results/r.html\n")
    assert "The processor" not in answer.partition("\n")[2]


def test_a_users_kernel_is_refined(shell):
    sweep = SWEEP.replace("16:1024:x4", "120,180 --data resident")
    job = f"bash $slurm/gpu_run.sh --kernel stencil {sweep} -o results/r.h5"
    shell(job, OXBENCH_PROGRAM="bin/stencil")
    assert fine_rows("kernel") == [
        (backend, n, "stencil") for backend in ("openmp", "serial") for n in (120, 150, 180)
    ]


def test_a_job_that_is_requeued_in_its_second_sweep_goes_on(cluster):
    job = JOB.replace("--max-time 0", "--min-time 0.5 --max-time 0.5 --force")
    started = "until grep -qs ^dot results/r-fine-rows.txt; do sleep 0.1; done"
    log = cluster(f"sbatch {job}; timeout 300 sh -c '{started}'; {REQUEUE}; {UNTIL_IT_ENDS}")
    assert "of 16 cases are measured already" in log
    assert fine_rows() == on_both_sides()
    assert "wins from 156 elements" in log


def test_a_second_sweep_that_cannot_start_leaves_the_first_ones_verdict(shell):
    Path("results").mkdir()
    Path("results/r-fine.h5").write_text("from another job")
    log = shell(f"bash {JOB}")
    assert "the finer sweep did not start" in log
    assert "wins from 256 elements" in log
    assert "wins from 156 elements" in shell(f"bash {JOB} --force")


def test_without_a_crossing_there_is_no_second_sweep(shell):
    assert "does not win at 64" in shell(f"bash {JOB.replace('16:1024:x4', '16,64')}")
    assert not list(Path("results").glob("r-fine*"))


def test_without_the_analysis_the_job_says_so_and_keeps_its_first_sweep(shell):
    shutil.copytree(ROOT / "slurm", "slurm")
    path = [name for name in os.get_exec_path() if not Path(name, "oxbench-analyze").exists()]
    log = shell(f"bash {JOB}", slurm="slurm", PATH=":".join(path))
    assert "oxbench-analyze did not run here to plan a finer sweep" in log
    assert log.endswith("oxbench-analyze summary results/r.h5\n")
    assert len(read("r.h5", "n")) == 8
