"""slurm/acceptance.sh gives the right verdict, and none where it could not measure everything."""

import os
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import h5py
import pytest

from test_jobs import BIN, LISTING, REQUEUE, ROOT, UNTIL_IT_ENDS, pytestmark, read  # noqa: F401

SMALL = "--size 40 --min-time 0.1 --max-time 0.1 --duration 0.5"
JOB = f"$slurm/acceptance.sh {SMALL}"
# The pretended nodes share this machine's few cores, so their times differ by chance.
LENIENT = "--limits lenient.toml"
FAULTY = BIN.resolve() / "oxbench_faulty"
NO_CUDA = "the ranks have 0 of" if "cuda" in LISTING.stdout else "built without CUDA"
measures = pytest.mark.skipif("cuda" in LISTING.stdout, reason="needs a build for CPUs alone")


def pretend(program, text):
    Path("bin", program).write_text(f"#!/bin/bash\n{text}\n")
    Path("bin", program).chmod(0o755)


@pytest.fixture(autouse=True)
def without_real_gpus(shell, monkeypatch):
    Path("lenient.toml").write_text('[[limit]]\nlaunch = "fenced"\nmax.time_median_s = 100\n')
    Path("bin").mkdir()
    monkeypatch.setenv("PATH", f"{Path('bin').resolve()}:{os.environ['PATH']}")
    pretend("nvidia-smi", "exit 9")


@pytest.fixture
def cpu_cluster(cluster):
    return lambda text, **options: cluster(text, CLUSTER_WITHOUT_GPUS=1, **options)


def verdict(log):
    """From its headline on. Only the report's path may follow."""
    headline, standard, *rest = re.search(r"^(PASS|FAIL|NO VERDICT): .*", log, re.M | re.S)[
        0
    ].splitlines()
    assert re.fullmatch(r"oxbench: the report is in results/\S+/report.html", rest.pop()), log
    assert all(
        line.startswith(("  ", "Open: ", "Note: ", "Not judged: ", "Caution: ")) for line in rest
    ), log
    return headline, standard, [line.strip() for line in rest if line.startswith("  ")]


def junit_failures():
    (path,) = Path("results").glob("*/verdict.xml")
    return [case.get("name") for case in ElementTree.parse(path).findall(".//testcase[failure]")]


@measures
def test_sound_nodes_pass(cpu_cluster):
    headline, standard, _ = verdict(cpu_cluster(f"submit -N3 -c1 {JOB} {LENIENT}"))
    assert headline == "PASS: judged and found sound: 3 hosts and 3 links."
    assert standard == "Judged against 1 limit."
    assert junit_failures() == []
    assert read("acceptance-1/links.h5", "n", "nodes") == [(8, 3), (2**22, 3)]
    for part, third in (("speeds", "peak"), ("burn_in", "memtest")):
        rows = read(f"acceptance-1/{part}.h5", "kernel", "scaling", "nodes")
        assert set(rows) == {(kernel, "replicated", 3) for kernel in ("triad", "gemm", third)}
    assert sum(t for (t,) in read("*/burn_in.h5", "duration_s")) == pytest.approx(0.5)
    assert "Burn-in" in Path("results/acceptance-1/report.html").read_text()


@measures
@pytest.mark.alone
def test_a_slowed_node_is_named(cpu_cluster):
    slowed = {"OXBENCH_PROGRAM": FAULTY, "OXBENCH_FAULT": "slow", "OXBENCH_FAULT_RANK": 1}
    # On shared cores the sound node can really slow down too, so a limit judges the later turns.
    Path("later.toml").write_text("[[limit]]\nrepeat = [1, 2, 3]\nmax.time_median_s = 100\n")
    job = f"submit -N2 -c1 {JOB} --limits later.toml"
    headline, _, faults = verdict(cpu_cluster(job, status=1, **slowed))
    # A rank that had to wait for its core in every case may be slow through no fault of its own.
    with h5py.File("results/acceptance-1/speeds.h5") as file:
        always_busy = all(file["rank_times/busy"][1::2])
    text = Path("results/acceptance-1/verdict.txt").read_text()
    if always_busy and not faults:
        assert "The host n2 may be slow" in text
        return
    assert headline == "FAIL: 1 of 2 hosts failed."
    assert faults[0].startswith("host n2: a call takes")
    assert junit_failures() == ["n2"]
    assert faults[0] in text


@measures
def test_a_node_with_half_its_cores_fails(cpu_cluster):
    pretend(
        "oxbench",
        'export HWLOC_SYNTHETIC="pack:1 core:$([[ $(uname -n) == n2 ]] && echo 2 || echo 4) pu:1"\n'
        f'exec "{BIN.resolve()}/oxbench" "$@"',
    )
    job = f"submit -N3 -c1 {JOB} {LENIENT}"
    (fault,) = verdict(cpu_cluster(job, status=1, OXBENCH_PROGRAM="bin/oxbench"))[2]
    assert fault.startswith("host n2: it has 2 cores, against 4 cores in 2 others of its job")


@measures
def test_a_wrong_call_before_scancel_fails_the_resumed_job(cpu_cluster):
    job = (
        f"-N2 -c1 $slurm/acceptance.sh --size 40 --max-time 0 --duration 12 {LENIENT} -o results/a"
    )
    faulty = (
        f"OXBENCH_PROGRAM={FAULTY} OXBENCH_FAULT=bit OXBENCH_FAULT_RANK=1 OXBENCH_FAULT_CALL=50"
    )
    log = cpu_cluster(
        f"{faulty} sbatch {job};"
        "timeout 300 sh -c 'until grep -qs \"call 50\" slurm-1.out; do sleep 0.1; done';"
        f"scancel 1; {UNTIL_IT_ENDS}; rm slurm-1.out; submit {job} --resume",
        status=1,
    )
    assert "before this run:" in log
    headline, _, (fault,) = verdict(log)
    assert headline == "FAIL: 1 of 2 hosts failed."
    assert re.match("host n2: .* call 50: 'out' differs", fault)


@measures
def test_nodes_that_are_all_too_slow_fail_a_limit(cpu_cluster):
    Path("my limits").write_text(
        '[[limit]]\nkernel = "gemm"\nmin.gflops = 1e9\n[[limit]]\nmax.time_median_s = 100\n'
    )
    log = cpu_cluster(f"submit -N2 -c1 {JOB} --limits 'my limits'", status=1)
    headline, standard, faults = verdict(log)
    assert (headline, standard) == ("FAIL: 2 of 2 hosts failed.", "Judged against 2 limits.")
    assert all("below 1e+09 (my limits:1)" in fault for fault in faults)


@measures
def test_an_interrupted_job_has_no_verdict_until_it_is_requeued_and_done(cpu_cluster):
    log = cpu_cluster(
        f"sbatch -c1 $slurm/acceptance.sh --size 40 --max-time 0 --duration 4 {LENIENT};"
        "timeout 300 sh -c 'until grep -qs \" 0 gemm\" results/*/burn*.txt; do sleep 0.1; done';"
        f"scancel --signal=USR1 1; {UNTIL_IT_ENDS}; test ! -e results/*/verdict.xml;"
        "scontrol show job 1 | grep -q JobState=FAILED;"
        f"{REQUEUE}; {UNTIL_IT_ENDS}"
    )
    interrupted, _, resumed = log.partition("NO VERDICT: the job was interrupted")
    assert "PASS" not in interrupted
    assert "of 10 cases are measured already" in resumed
    assert verdict(resumed)[0] == "PASS: judged and found sound: 1 host."
    assert len(read("*/burn_in.h5", "n")) == 10


@measures
def test_under_plain_bash_there_are_no_links_and_a_skipped_case_fails(shell):
    Path("deck.toml").write_text('kernel = "triad"\nlaunch = ["fenced", "graph"]\n')
    log = shell(f"bash $slurm/acceptance.sh deck.toml {SMALL} {LENIENT} --threads 1", status=1)
    assert "has no links to measure" in log
    headline, _, (fault,) = verdict(log)
    assert headline == "FAIL: 1 case failed."
    assert "it was not measured: the openmp backend has no graphs" in fault
    assert len(junit_failures()) == 1


@measures
def test_one_node_without_limits_gets_a_verdict_on_its_own_hardware(shell):
    # A shared machine may be too busy for a PASS, but its rates are set against its cores.
    job = "bash $slurm/acceptance.sh --duration 1 --min-time 0.2 --max-time 0.2 --threads 1"
    log = shell(f"{job} -o results/trial || true", SLURM_MEM_PER_NODE=2000)
    verdict(log)
    assert re.search(r"Note: peak f64 openmp .* gives .* the .* per core and cycle", log)
    assert "Note: memtest covered" in log


@measures
def test_a_part_that_breaks_off_leaves_no_verdict(shell):
    pretend("oxbench", f'[[ $* != *burn_in.h5 ]] && exec "{BIN.resolve()}/oxbench" "$@"')
    log = shell(f"bash {JOB} {LENIENT} --threads 1", status=1, OXBENCH_PROGRAM="bin/oxbench")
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
