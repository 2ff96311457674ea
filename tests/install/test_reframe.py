"""The example runs under the real ReFrame, which pip fetches."""

import json
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import h5py
import pytest


@pytest.fixture(scope="module")
def site(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reframe")
    pip = [sys.executable, "-m", "pip", "--quiet", "install", "--no-compile"]
    run(*pip, "--target", folder, "reframe-hpc>=4.10,<5")
    return folder


@pytest.fixture
def reframe(run, root, build, site, tmp_path):
    def run_example(*options, status, within=(), **variables):
        path = [build / "bin", Path(sys.executable).parent, os.environ["PATH"]]
        return run(
            *within,
            *(sys.executable, site / "bin/reframe", "-c", root / "examples/reframe", "--run"),
            *("-S", "size=1e5", "--report-file", "report.json", "--performance-report", *options),
            cwd=tmp_path,
            status=status,
            HOME=tmp_path,
            PATH=os.pathsep.join(map(str, path)),
            PYTHONPATH=os.pathsep.join(map(str, [site, root / "analysis/src"])),
            **variables,
        ).stdout

    return run_example


def test_a_low_limit_passes(reframe, tmp_path):
    out = reframe(status=0)
    assert "Ran 1/1 test case" in out
    assert "slowest_node" in out
    (verdict,) = tmp_path.glob("output/**/verdict.xml")
    assert ElementTree.parse(verdict).getroot().get("failures") == "0"


def test_an_impossible_limit_fails_with_the_reason(reframe, tmp_path):
    (tmp_path / "too high.toml").write_text("[[limit]]\nmin.gbytes_per_s = 1e9\n")
    out = reframe("-S", "limits=too high.toml", status=1)
    assert "sanity error: FAIL: 1 of 1 host failed" in out
    assert "below 1e+09 (too high.toml:1)" in out


def site_with(scheduler, launcher, folder):
    """The options that give ReFrame a site of this kind."""
    partition = {"name": "all", "scheduler": scheduler, "launcher": launcher}
    partition["environs"] = ["builtin"]
    system = {"name": "site", "hostnames": [".*"], "partitions": [partition]}
    (folder / "site.py").write_text(f"site_configuration = { {'systems': [system]} }")
    return ["-C", folder / "site.py", "--system", "site"]


def measured(folder, column):
    (path,) = folder.glob("output/**/results.h5")
    with h5py.File(path) as file:
        (value,) = file["results"][column]
        return value


def test_neither_mpirun_nor_the_environment_narrows_it(reframe, run, build, tmp_path):
    reframe(*site_with("local", "mpirun", tmp_path), status=0, OMP_NUM_THREADS=1)
    options = ["--kernel", "triad", "--backend", "openmp", "--dry-run", "--format", "json"]
    plan = run(build / "bin/oxbench", "run", *options, OMP_NUM_THREADS=None)
    assert measured(tmp_path, "threads") == json.loads(plan.stdout)["threads"]


def test_it_takes_whole_nodes_under_slurm(reframe, root, tmp_path):
    cluster = root / "tests/slurm/cluster.sh"
    trial = subprocess.run([cluster, "true"], capture_output=True, text=True, check=False)
    if trial.returncode == 125:
        pytest.skip(trial.stdout)
    pmix = ["SLURM_MPI_TYPE=pmix", "SLURM_PMIX_FENCE=ring"]
    out = reframe(
        *site_with("squeue", "srun", tmp_path),
        *("-S", "num_tasks=2"),
        status=0,
        within=[cluster, "env", *pmix, "bash", "-c", '"$@" && scontrol show job 1', "-"],
        OMPI_MCA_mpi_yield_when_idle=1,  # the nodes share this machine's few cores
        OMP_WAIT_POLICY="passive",
    )
    assert "NumNodes=2 NumCPUs=8 " in out
    assert measured(tmp_path, "nodes") == 2
