"""slurm/acceptance.sh gives the right verdict, and none where it could not measure everything."""

import os
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from test_jobs import BIN, LISTING, REQUEUE, ROOT, UNTIL_IT_ENDS, pytestmark, read  # noqa: F401

SMALL = "--size 40 --min-time 0.1 --max-time 0.1 --duration 0.5"
JOB = f"$slurm/acceptance.sh {SMALL}"
FAULTY = BIN.resolve() / "oxbench_faulty"
NO_CUDA = "the ranks have 0 of" if "cuda" in LISTING.stdout else "built without CUDA"
measures = pytest.mark.skipif("cuda" in LISTING.stdout, reason="needs a build for CPUs alone")


def pretend(program, text):
    Path("bin", program).write_text(f"#!/bin/bash\n{text}\n")
    Path("bin", program).chmod(0o755)


@pytest.fixture(autouse=True)
def without_real_gpus(shell, monkeypatch):
    Path("bin").mkdir()
    monkeypatch.setenv("PATH", f"{Path('bin').resolve()}:{os.environ['PATH']}")
    pretend("nvidia-smi", "exit 9")


@pytest.fixture
def cpu_cluster(cluster):
    return lambda text, **options: cluster(text, CLUSTER_WITHOUT_GPUS=1, **options)


def verdict(log):
    """From its headline on. Only the report's path may follow."""
    headline, standard, *rest = re.search(r"^(PASS|FAIL): .*", log, re.M | re.S)[0].splitlines()
    assert re.fullmatch(r"oxbench: the report is in results/\S+/report.html", rest.pop()), log
    assert all(line.startswith(("  ", "Caution: ")) for line in rest), log
    return headline, standard, [line.strip() for line in rest if line.startswith("  ")]


def junit_failures():
    (path,) = Path("results").glob("*/verdict.xml")
    return [case.get("name") for case in ElementTree.parse(path).findall(".//testcase[failure]")]


@measures
def test_sound_nodes_pass(cpu_cluster):
    headline, standard, _ = verdict(cpu_cluster(f"submit -N3 -c1 {JOB}"))
    assert headline == "PASS: nothing failed among 3 hosts and 3 links."
    assert "were judged against each other" in standard
    assert junit_failures() == []
    assert read("acceptance-1/links.h5", "n", "nodes") == [(8, 3), (2**22, 3)]
    for part in ("speeds", "burn_in"):
        rows = read(f"acceptance-1/{part}.h5", "kernel", "scaling", "nodes")
        assert set(rows) == {("triad", "replicated", 3), ("gemm", "replicated", 3)}
    assert sum(t for (t,) in read("*/burn_in.h5", "duration_s")) == pytest.approx(0.5)
    assert "Burn-in" in Path("results/acceptance-1/report.html").read_text()


@measures
def test_a_slowed_node_is_named(cpu_cluster):
    slowed = {"OXBENCH_PROGRAM": FAULTY, "OXBENCH_FAULT": "slow", "OXBENCH_FAULT_RANK": 1}
    headline, _, faults = verdict(cpu_cluster(f"submit -N3 -c1 {JOB}", status=1, **slowed))
    assert headline == "FAIL: 1 of 3 hosts failed."
    assert faults[0].startswith("host n2: a call takes")
    assert junit_failures() == ["n2"]
    assert faults[0] in Path("results/acceptance-1/verdict.txt").read_text()


@measures
def test_nodes_that_are_all_too_slow_fail_a_limit(cpu_cluster):
    Path("my limits").write_text('[[limit]]\nkernel = "gemm"\nmin.gflops = 1e9\n')
    log = cpu_cluster(f"submit -N2 -c1 {JOB} --limits 'my limits'", status=1)
    headline, standard, faults = verdict(log)
    assert (headline, standard) == ("FAIL: 2 of 2 hosts failed.", "Judged against 1 limit.")
    assert all("below 1e+09 (my limits:1)" in fault for fault in faults)


@measures
def test_an_interrupted_job_has_no_verdict_until_it_is_requeued_and_done(cpu_cluster):
    log = cpu_cluster(
        "sbatch -c1 $slurm/acceptance.sh --size 40 --max-time 0 --duration 4;"
        "timeout 300 sh -c 'until grep -qs \" 0 gemm\" results/*/burn*.txt; do sleep 0.1; done';"
        f"scancel --signal=USR1 1; {UNTIL_IT_ENDS}; test ! -e results/*/verdict.xml;"
        "scontrol show job 1 | grep -q JobState=FAILED;"
        f"{REQUEUE}; {UNTIL_IT_ENDS}"
    )
    interrupted, _, resumed = log.partition("NO VERDICT: the job was interrupted")
    assert "PASS" not in interrupted
    assert "of 10 cases are measured already" in resumed
    assert verdict(resumed)[0] == "PASS: nothing failed among 1 host."
    assert len(read("*/burn_in.h5", "n")) == 10


@measures
def test_under_plain_bash_there_are_no_links_and_a_skipped_case_fails(shell):
    Path("deck.toml").write_text('kernel = "triad"\nlaunch = ["fenced", "graph"]\n')
    log = shell(f"bash $slurm/acceptance.sh deck.toml {SMALL} --threads 1", status=1)
    assert "has no links to measure" in log
    headline, _, (fault,) = verdict(log)
    assert headline == "FAIL: 1 case failed."
    assert "it was not measured: the openmp backend has no graphs" in fault
    assert len(junit_failures()) == 1


@measures
def test_a_part_that_breaks_off_leaves_no_verdict(shell):
    pretend("oxbench", f'[[ $* != *burn_in.h5 ]] && exec "{BIN.resolve()}/oxbench" "$@"')
    log = shell(f"bash {JOB} --threads 1", status=1, OXBENCH_PROGRAM="bin/oxbench")
    assert "NO VERDICT: a part broke off" in log.splitlines()[-1]
    assert "PASS" not in log
    assert not list(Path("results").glob("*/verdict.xml"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--limits deck.toml", "deck.toml:1: unknown key 'kernel'"),
        ("--limits=absent.toml", "absent.toml: No such file"),
        ("--limits", "--limits needs a value"),
        ("--duration 0s", "--duration is '0s'"),
        ("--duration 5weeks", "5weeks"),
        ("--kernel dot", "does not take --kernel"),
        ("--dry-run", "does not take --dry-run"),
    ],
)
def test_wrong_arguments_are_refused_before_anything_is_measured(shell, arguments, message):
    assert message in shell(f"bash $slurm/acceptance.sh {arguments}", status=2)
    assert not Path("results").exists()


def test_nothing_is_measured_without_the_analysis(shell):
    shutil.copytree(ROOT / "slurm", "slurm")
    pretend("oxbench-analyze", "exit 127")
    log = shell("bash slurm/acceptance.sh deck.toml", status=1)
    assert "the verdict needs oxbench-analyze" in log


@pytest.mark.parametrize(
    ("job", "message"),
    [
        (f"-w n1 --gpus-per-node=1 {JOB}", "this job has 1 GPUs on each node, but n1 has 2."),
        (f"-w n[3-4] {JOB}", "this job has 2 GPUs on each node, but n4 has 4."),
        ("-w n1 --gpus-per-node=1 $slurm/node_check.sh deck.toml", "(without CUDA|no usable GPU)"),
    ],
)
def test_a_gpu_that_would_be_left_out_ends_the_job(cluster, job, message):
    assert re.search(message, " ".join(cluster(f"submit {job}", status=1).split()))
    assert not list(Path().glob("results/**/*.h5"))


def test_every_gpu_is_taken_unasked_and_must_work(cluster):
    log = cluster(f"submit -w n[1-2] {JOB}", status=1)
    placed = re.findall(r"(n\d) .*CUDA_VISIBLE_DEVICES=(.*)\)", log)
    assert placed == [("n1", "0,1")] * 2 + [("n2", "0,1")] * 2
    assert NO_CUDA in log


def test_a_gpu_that_is_hidden_ends_the_script(shell):
    pretend("nvidia-smi", "printf 'GPU %d: pretended\\n' 0 1")
    log = shell(f"bash {JOB}", status=1, CUDA_VISIBLE_DEVICES=1)
    assert re.search(r"this job has 1 GPUs on each node, but \S+ has 2", log)
