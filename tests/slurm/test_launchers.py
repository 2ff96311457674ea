"""The job scripts with the MPI that is first on the path, and with each vendor's GPUs."""

import os
from pathlib import Path

import h5py
import pytest

ROOT = Path(__file__).resolve().parents[2]
JOB = "$slurm/cpu_run.sh deck.toml --backend serial"
TOOLS = {
    "cuda": ("nvidia-smi", "GPU 0: NVIDIA A100\nGPU 1: NVIDIA A100"),
    "hip": ("rocminfo", "  Device Type:   CPU\n  Device Type:   GPU\n  Device Type:   GPU"),
    "sycl": ("sycl-ls", "  Aspects : gpu fp16 fp64 atomic64\n" * 2 + "  Aspects : gpu fp16"),
}


@pytest.fixture
def pretend(shell, monkeypatch):
    """Puts a program first on the path. No vendor's tool finds a GPU until it is replaced."""
    Path("bin").mkdir()
    monkeypatch.setenv("PATH", f"{Path('bin').resolve()}:{os.environ['PATH']}")

    def write(program, text):
        Path("bin", program).write_text(f"#!/bin/bash\n{text}\n")
        Path("bin", program).chmod(0o755)

    for tool, _ in TOOLS.values():
        write(tool, "exit 9")
    return write


@pytest.mark.parametrize("launcher", ["srun", "mpirun"])
def test_the_ranks_of_two_nodes_form_one_job(cluster, launcher):
    # MPICH's mpirun would look up the nodes' names, which only Slurm knows.
    job = f"submit -N2 --ntasks-per-node=2 -c1 --time=5 {JOB} -o r.h5"
    cluster(job, OXBENCH_LAUNCHER=launcher, HYDRA_IFACE="near")
    with h5py.File("r.h5") as file:
        assert list(file["ranks/host"]) == [b"n1", b"n1", b"n2", b"n2"]
        assert set(file["results/status"]) == {b"ok"}


@pytest.mark.parametrize(("chosen", "fence"), [("", "ring"), ("SLURM_PMIX_FENCE=tree", "tree")])
def test_srun_takes_the_barrier_that_waits_for_every_node(cluster, pretend, chosen, fence):
    pretend("oxbench", 'echo "$SLURMD_NODENAME has $SLURM_PMIX_FENCE" >&2')
    log = cluster(f"{chosen} submit -w n[1-2] -c1 {JOB}", OXBENCH_PROGRAM="bin/oxbench")
    assert f"n2 has {fence}" in log


@pytest.mark.parametrize(
    ("version", "options"),
    [
        ("mpirun (Open MPI) 5.0.8", "-n 2 --bind-to none"),
        ("HYDRA build details:", "-n 2"),
        ("some other launcher", "-n 2"),
    ],
)
def test_mpirun_gets_only_the_options_that_it_knows(shell, pretend, version, options):
    pretend("mpirun", f'[[ $1 == --version ]] && echo "{version}" || echo "given $*"')
    assert f"given {options} /" in shell(f"bash {JOB}", OXBENCH_RANKS=2)


@pytest.mark.parametrize("backend", TOOLS)
def test_each_vendors_gpu_gets_a_rank_and_its_backend(shell, pretend, backend):
    tool, listing = TOOLS[backend]
    pretend(tool, f"echo '{listing}'")
    pretend("mpirun", 'echo "given $*" >&2')
    pretend("oxbench", f"echo backends: serial,openmp,{backend}")
    hidden = {"CUDA_VISIBLE_DEVICES": None, "HIP_VISIBLE_DEVICES": None}
    log = shell("bash $slurm/node_check.sh", OXBENCH_BIN_DIR=Path("bin").resolve(), **hidden)
    assert "given -n 2 " in log
    assert f"--backend openmp,{backend}" in log


@pytest.mark.parametrize(("backend", "compiler"), [("hip", "hipcc"), ("sycl", "icpx")])
def test_the_build_takes_the_preset_of_the_gpu(shell, pretend, backend, compiler):
    asking = f"source {ROOT}/scripts/lib/common.sh; default_preset"
    pretend(compiler, "")
    assert shell(asking) == "openmp\n"
    tool, listing = TOOLS[backend]
    pretend(tool, f"echo '{listing}'")
    assert shell(asking) == f"{backend}\n"
