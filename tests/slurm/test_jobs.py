"""Every job script, under the real sbatch and under plain bash."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import h5py
import pytest

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("OXBENCH_BIN_DIR", ROOT / "build/openmp/bin"))
LISTING = subprocess.run([BIN / "oxbench", "list"], capture_output=True, text=True, check=True)
pytestmark = pytest.mark.skipif("openmp" not in LISTING.stdout, reason="needs OpenMP")
needs_serial = pytest.mark.skipif("serial" not in LISTING.stdout, reason="needs Serial too")

LONG_JOB = "$slurm/cpu_run.sh deck.toml --kernel dot --size 1:30:+1 --min-time 0.2"
UNTIL_THREE_ROWS = (
    "until [[ $(grep -cs '^dot' results/cpu_run-1-rows.txt) -ge 3 ]]; do sleep 0.1; done"
)
UNTIL_IT_ENDS = "while [[ $(squeue -h) ]]; do sleep 0.2; done"
# Slurm refuses to start a job in the second in which it ended: "Job credential revoked".
REQUEUE = (
    "scontrol requeue 1; until [[ $(squeue -ho %T) == PENDING ]]; do sleep 0.2; done;"
    "scontrol update JobId=1 StartTime=now+2"
)


def read(pattern, *fields, group="results"):
    """These fields of every line in the files that match."""
    lines = []
    for path in sorted(Path("results").glob(pattern)):
        with h5py.File(path) as file:
            assert set(file["results/status"].asstr()[:]) == {"ok"}
            columns = [file[group][field] for field in fields]
            lines += zip(*((c.asstr() if c.dtype == object else c)[:].tolist() for c in columns))
    return lines


def layouts(pattern):
    return set(read(pattern, "ranks", "nodes", "threads"))


@pytest.mark.parametrize(
    ("flags", "launcher", "expected"),
    [
        ("", "srun", (1, 1, 4)),
        ("-N2 --ntasks-per-node=2 -c2", "srun", (4, 2, 2)),
        ("-N2 -n3 -c1", "srun", (3, 2, 1)),
        ("-N2 --ntasks-per-node=2 -c1", "mpirun", (4, 2, 1)),
    ],
)
def test_cpu_run_follows_sbatch(cluster, flags, launcher, expected):
    log = cluster(f"submit {flags} $slurm/cpu_run.sh deck.toml", OXBENCH_LAUNCHER=launcher)
    assert layouts("cpu_run-1.h5") == {expected}
    assert "Best rates" in log
    assert "gemm" in Path("results/cpu_run-1.html").read_text()


@pytest.mark.parametrize(
    ("scaling", "placement", "nodes"),
    [("strong", "packed", [1, 1, 2, 4]), ("weak", "spread", [1, 2, 4, 4])],
)
def test_one_job_is_a_whole_scaling_study(cluster, scaling, placement, nodes):
    script = f"$slurm/{scaling}_scaling.sh deck.toml --placement {placement}"
    cluster(f"submit -N4 --ntasks-per-node=2 -c1 {script}")
    assert layouts("*.h5") == set(zip([1, 2, 4, 8], nodes, [1] * 4))
    assert set(read(f"{scaling}_scaling-1.h5", "scaling", "backend")) == {(scaling, "openmp")}


def test_a_users_program_scales(cluster):
    job = "$slurm/strong_scaling.sh --kernel stencil-halo --size 12 --max-time 0"
    log = cluster(f"submit -N3 -c1 {job}", OXBENCH_PROGRAM=BIN.resolve() / "stencil")
    rows = read("*.h5", "kernel", "scaling", "nodes")
    assert sorted(rows) == [("stencil-halo", "strong", nodes) for nodes in (1, 2, 3)]
    assert "stencil-halo" in Path("results/strong_scaling-1.html").read_text(), log


@pytest.mark.parametrize(
    ("arguments", "kernels"),
    [
        ("cpu_run.sh", {"stencil", "stencil-halo"}),
        ("node_check.sh", {"stencil", "stencil-halo"}),
        ("cpu_run.sh deck.toml", {"dot", "gemm"}),
    ],
)
def test_a_users_program_measures_its_own_kernels_unless_told(shell, arguments, kernels):
    Path("my program").symlink_to(BIN.resolve() / "stencil")
    shell(f"bash $slurm/{arguments} --size 12 --max-time 0", OXBENCH_PROGRAM="my program")
    assert {kernel for (kernel,) in read("*.h5", "kernel")} == kernels


@needs_serial
@pytest.mark.parametrize(("line", "expected"), [("parallel", "openmp"), ("serial", "serial")])
def test_a_script_chooses_the_backend_unless_the_deck_names_one(shell, line, expected):
    studies = f"[[study]]\nbackend = '{line}'\n[[study]]\nsize = 41\n"
    Path("deck.toml").write_text(f"{Path('deck.toml').read_text()}{studies}")
    shell("bash $slurm/cpu_run.sh deck.toml --kernel dot")
    assert set(read("*.h5", "n", "backend")) == {(40, expected), (41, "openmp"), (41, expected)}


def test_a_users_program_that_is_missing_is_named(shell):
    log = shell("bash $slurm/cpu_run.sh", OXBENCH_PROGRAM="results/stencil", status=1)
    assert f"OXBENCH_PROGRAM: there is no program {Path.cwd()}/results/stencil" in log


def test_thread_scaling_sweeps_up_to_what_was_granted(cluster):
    cluster("submit -c3 $slurm/thread_scaling.sh deck.toml")
    assert layouts("thread_scaling-1-*.h5") == {(1, 1, 1), (1, 1, 2), (1, 1, 3)}


def test_node_check_times_each_node(cluster):
    log = cluster("submit -N4 -c1 $slurm/node_check.sh --size 40 --max-time 0")
    assert set(read("node_check-1.h5", "kernel", "scaling", "ranks")) == {
        ("triad", "replicated", 4),
        ("gemm", "replicated", 4),
        ("peak", "replicated", 4),
    }
    assert sorted(set(read("*.h5", "host", group="rank_times"))) == [(f"n{i}",) for i in "1234"]
    assert "asked for no GPU, so it measures the CPU" in log


@needs_serial
def test_backend_comparison_runs_each_backend(cluster):
    log = cluster("submit -c2 $slurm/backend_comparison.sh deck.toml")
    assert set(read("*.h5", "backend", "threads")) == {("serial", 1), ("openmp", 2)}
    assert "the GPU's backend is left out" in log


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", [("n1", "4", "0")]),
        ("--gpus-per-node=3090:2", [("n3", "2", "0,1")] * 2),
        ("--gpus-per-node=volta:3,kepler:1", [("n4", "1", "0,1,2,3")] * 4),
        ("-N2 --gpus-per-node=2", [("n1", "2", "0,1")] * 2 + [("n2", "2", "0,1")] * 2),
    ],
)
def test_gpu_run_places_a_rank_per_pretended_gpu_and_fails_clearly(cluster, flags, expected):
    log = cluster(f"submit {flags} $slurm/gpu_run.sh", status=1)
    assert re.findall(r"(n\d) +\S+ +(\d) +none \(CUDA_VISIBLE_DEVICES=(.*)\)", log) == expected
    assert ("no usable GPU" if "cuda" in LISTING.stdout else "built without CUDA") in log


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("-w n[1-2] --gres=gpu:1", [("n1", "0"), ("n2", "0")]),
        ("--gres=gpu:3090:2", [("n3", "0,1")] * 2),
        ("--gres=gpu:volta:3,gpu:kepler:1", [("n4", "0,1,2,3")] * 4),
        ("-w n1 --gpus=1", [("n1", "0")]),
        ("-w n1 -n2 --gpus-per-task=1", [("n1", "0"), ("n1", "1")]),
    ],
)
def test_a_scaling_script_takes_the_gpus_that_were_asked_for(cluster, flags, expected):
    log = cluster(f"submit {flags} $slurm/strong_scaling.sh deck.toml", status=1)
    assert re.findall(r"(n\d) .*CUDA_VISIBLE_DEVICES=(.*)\)", log) == expected
    assert ("no usable GPU" if "cuda" in LISTING.stdout else "has no cuda") in " ".join(log.split())


def test_gpu_run_takes_gres_where_slurm_allows_it_beside_the_scripts_own_request(cluster):
    log = cluster("submit -w n1 --gres=gpu:2 $slurm/gpu_run.sh", status=1)
    if "mutually exclusive" in log:
        pytest.skip("this Slurm refuses --gres beside --gpus-per-node")
    assert re.findall(r"CUDA_VISIBLE_DEVICES=(.*)\)", log) == ["0,1"] * 2


@pytest.mark.parametrize("prefix", ["", "gres:", "gres/"])  # as Slurm's releases print them
def test_gpus_are_counted_in_every_form_of_request(shell, prefix):
    counts = {
        "gpu": 1,
        "gpu:0": 0,
        "gpu:16": 16,
        "gpu=2": 2,
        "gpu:h100": 1,
        "gpu:h100=4": 4,
        "gpu:3090:2": 2,
        "gpu:1g.5gb": 1,
        "gpu:a100_1g.5gb:7": 7,
        "gpu:volta:3,gpu:kepler:1": 4,
        "gpu:volta,gpu:kepler": 2,
        "gpu:1,gpu:2": 2,
        "nvme:100,gpu:2,gpumem:40G": 2,
        "gpumem:40G": 0,
        "shard:8": 1,
        "mps:50": 1,
        "N/A": 0,
    }
    lists = " ".join(prefix + request.replace(",", f",{prefix}") for request in counts)
    printed = shell(f'source "$slurm/layout.sh"; for list in {lists}; do gpus_in $list; done')
    assert dict(zip(counts, map(int, printed.split()))) == counts


def test_a_job_that_cannot_learn_its_request_does_not_guess(shell):
    text = "squeue() { false; }; export -f squeue; bash $slurm/node_check.sh deck.toml"
    assert "squeue did not say" in shell(text, SLURM_JOB_ID=1, status=1)


@pytest.mark.parametrize("launcher", ["srun", "mpirun"])
def test_paths_may_have_slashes_and_spaces(cluster, launcher):
    shutil.copytree(ROOT / "slurm", "a checkout/slurm")
    Path("a checkout/slurm/cpu_run.sh").rename("a checkout/slurm/my run.sh")
    Path("a checkout/bin").symlink_to(BIN.resolve())
    Path("deck.toml").rename("a checkout/my [1] deck.toml")
    arguments = "'a checkout/my [1] deck.toml' -o 'results/a b/c d.h5' --label 'x/y *' --seed 2"
    cluster(
        f"submit -c1 'a checkout/slurm/my run.sh' {arguments}",
        OXBENCH_BIN_DIR=Path("a checkout/bin").absolute(),
        OXBENCH_LAUNCHER=launcher,
    )
    assert layouts("a b/c d.h5") == {(1, 1, 1)}


def test_every_script_finds_its_folder_whatever_its_arguments(cluster):
    scripts = [path.name for path in ROOT.glob("slurm/*.sh") if "\n#SBATCH" in path.read_text()]
    submit = "".join(f"sbatch $slurm/{script} no/such/deck --label ''; " for script in scripts)
    log = cluster(submit + UNTIL_IT_ENDS)
    assert log.count("cannot read the deck no/such/deck") == len(scripts) > 0


@pytest.mark.parametrize("how", ["scancel 1", "scancel --signal=USR1 1"])
def test_a_job_that_is_ended_saves_its_rows(cluster, how):
    log = cluster(f"sbatch -N2 -c1 {LONG_JOB}; {UNTIL_THREE_ROWS}; {how}; {UNTIL_IT_ENDS}")
    assert 3 <= len(read("cpu_run-1.h5", "n")) < 30
    assert "--resume measures the rest" in log


def test_a_requeued_job_goes_on(cluster):
    log = cluster(f"sbatch -c1 {LONG_JOB}; {UNTIL_THREE_ROWS}; {REQUEUE}; {UNTIL_IT_ENDS}")
    assert read("cpu_run-1.h5", "n") == [(n,) for n in range(1, 31)]
    assert "cases are measured already" in log


@pytest.fixture
def unbuilt(tmp_path, monkeypatch):
    """A copy of the sources, without Python's tool, and the variables for a job that builds it."""
    monkeypatch.delenv("OXBENCH_KOKKOS_SOURCE", raising=False)
    copy = tmp_path / "a copy"
    made = ["build", "results", ".git"]
    shutil.copytree(ROOT, copy, ignore=lambda folder, _: made if Path(folder) == ROOT else [])
    chosen = {"OXBENCH_BIN_DIR": None, "OXBENCH_BUILD_DIR": None, "OXBENCH_PRESET": None}
    path = [name for name in os.get_exec_path() if not Path(name, "oxbench-analyze").exists()]
    return {"slurm": copy / "slurm", "CCACHE_BASEDIR": copy, "PATH": ":".join(path), **chosen}


def test_a_job_builds_without_a_network_and_keeps_its_results_without_python(cluster, unbuilt):
    subprocess.run(["cmake", "-P", ROOT / "cmake/fetch.cmake"], check=True)
    log = cluster("submit -c1 \"$slurm/cpu_run.sh\" deck.toml -o 'results/a b.h5'", **unbuilt)
    assert layouts("a b.h5") == {(1, 1, 1)}
    assert Path("a copy/build/openmp/bin/oxbench").exists()
    assert r"oxbench-analyze summary results/a\ b.h5" in log


def test_a_job_without_set_up_or_network_says_what_to_run(cluster, unbuilt, tmp_path):
    lacking = {"OXBENCH_CACHE_DIR": tmp_path / "empty", "OXBENCH_KOKKOS_SOURCE": "release"}
    log = cluster('submit "$slurm/cpu_run.sh"', status=1, **unbuilt, **lacking)
    assert "Run scripts/setup on a login node" in log


@pytest.mark.parametrize(
    ("script", "ranks"),
    [
        ("cpu_run", {2}),
        ("strong_scaling", {1, 2}),
        ("weak_scaling", {1, 2}),
        ("thread_scaling", {2}),
        ("node_check", {2}),
        pytest.param("backend_comparison", {2}, marks=needs_serial),
    ],
)
def test_a_script_runs_under_plain_bash(shell, script, ranks):
    text = f"mv deck.toml 'my deck'; bash $slurm/{script}.sh 'my deck' -o 'results/a b.h5'"
    log = shell(text, OXBENCH_RANKS=2, OMP_NUM_THREADS=1)
    *verdict, last_line = log.splitlines()[-8:]
    assert re.search(
        "No fault was found|no verdict on health|is not sound|are not sound", " ".join(verdict)
    )
    assert last_line == "Wrote the report to results/a b.html"
    assert {count for (count,) in read("a b*.h5", "ranks")} == ranks


def test_each_cases_line_goes_to_a_file_unless_it_is_asked_for(shell):
    job = "bash $slurm/cpu_run.sh deck.toml --kernel dot -o results/r.h5"
    for again in ("", "--force"):
        log = shell(f"{job} {again}")
        header, line = Path("results/r-rows.txt").read_text().splitlines()
        assert line.startswith("dot")
        assert line not in log
    assert header.startswith("kernel")
    assert '{"kernel":"dot"' in shell(f"{job} --force --format json")
    assert re.search("^dot", shell(f"{job} --dry-run"), re.M)


def test_an_output_that_cannot_be_written_is_bad_input(shell):
    assert "deck.toml" in shell("bash $slurm/cpu_run.sh deck.toml -o deck.toml/r.h5", status=2)


def test_a_wrong_option_ends_the_script_as_it_ends_oxbench(shell):
    assert "is not one of" in shell("bash $slurm/thread_scaling.sh --type f7", status=2)
    assert not list(Path().glob("results/*"))


@pytest.mark.parametrize(("visible", "ranks"), [(None, 3), ("0,2", 2)])
def test_gpu_run_under_plain_bash_starts_a_rank_for_each_visible_gpu(shell, visible, ranks):
    listing = "nvidia-smi() { printf 'GPU %d: pretended\\n' 0 1 2; }; export -f nvidia-smi"
    log = shell(
        f"{listing}; bash $slurm/gpu_run.sh deck.toml --dry-run",
        status=0 if "cuda" in LISTING.stdout else 1,
        CUDA_VISIBLE_DEVICES=visible,
    )
    placement = log.partition("placement\n")[2]
    assert re.findall(r"^ +(\d) ", placement, re.MULTILINE) == [str(i) for i in range(ranks)]
