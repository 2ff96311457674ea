"""Each way in which oxbench reaches a user gives something that works outside the checkout."""

import re
import shutil
import sys

import h5py
import pytest

TINY = ["--kernel", "triad,gemm", "--size", "64", "--min-time", "0.01", "--max-time", "0.05"]

OUTSIDE_PRINTS = "42 3003\n"


def statuses(path):
    with h5py.File(path) as file:
        return set(file["results/status"].asstr()[:])


def build_outside(run, root, prefix, folder, *options):
    source = root / "tests/install/outside"
    run("cmake", "-S", source, "-B", folder, f"-DCMAKE_PREFIX_PATH={prefix}", *options)
    run("cmake", "--build", folder)
    return folder / "outside"


@pytest.fixture(scope="module")
def results(run, build, tmp_path_factory):
    path = tmp_path_factory.mktemp("results") / "tiny.h5"
    run(build / "bin/oxbench", "run", *TINY, "-o", path)
    return path


def test_every_installed_deck_is_planned(run, root, prefix, tmp_path):
    decks = sorted((prefix / "share/oxbench/inputs").glob("*.toml"))
    assert [deck.name for deck in decks] == sorted(d.name for d in root.glob("inputs/*.toml"))
    for deck in decks:
        plan = run(prefix / "bin/oxbench", "run", deck, "--dry-run", "--format=csv", cwd=tmp_path)
        assert "planned" in plan.stdout or "needs two ranks" in plan.stdout


def test_an_installed_job_script_measures(run, prefix, tmp_path):
    deck = tmp_path / "tiny.toml"
    deck.write_text('kernel = "triad"\nsize = 4096\nmin-time = 0.01\nmax-time = 0.05\n')
    script = prefix / "share/oxbench/slurm/cpu_run.sh"
    run("bash", script, deck, cwd=tmp_path, OXBENCH_BUILD_DIR=None, OXBENCH_BIN_DIR=None)
    (written,) = tmp_path.glob("results/*.h5")
    assert statuses(written) == {"ok"}


def test_an_outside_program_and_module_use_the_kernels(run, root, prefix, tmp_path):
    absent = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("MPI", "HDF5")]
    program = build_outside(run, root, prefix, tmp_path, "-GUnix Makefiles", *absent)
    assert not re.search("libmpi|libhdf5", run("ldd", program).stdout)
    assert run(program, OMP_PROC_BIND="false").stdout == OUTSIDE_PRINTS
    load = "import ctypes; ctypes.CDLL('./liboutside_module.so').main(0, None)"
    loaded = run(sys.executable, "-c", load, cwd=tmp_path, OMP_PROC_BIND="false")
    assert loaded.stdout == OUTSIDE_PRINTS

    refused = run("cmake", "--build", tmp_path, "--target", "refused", status=2)
    errors = re.findall("error: (.*)", refused.stdout + refused.stderr)
    assert len(errors) == 2, errors
    assert "It takes no complex numbers" in errors[0]
    assert "gemm takes Views of two dimensions" in errors[1]


@pytest.mark.skipif(
    not (shutil.which("aarch64-linux-gnu-g++") and shutil.which("qemu-aarch64")),
    reason="needs g++-aarch64-linux-gnu and qemu-user",
)
def test_the_kernels_work_on_aarch64(run, root, tmp_path):
    cross = [
        "-DCMAKE_SYSTEM_NAME=Linux",
        "-DCMAKE_SYSTEM_PROCESSOR=aarch64",
        "-DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc",
        "-DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++",
    ]
    options = ["-DOXBENCH_KERNELS_ONLY=ON", "-DOXBENCH_SERIAL=OFF", "-DOXBENCH_CPU_ARCH=armv8-a"]
    run("cmake", "-S", root, "-B", tmp_path / "build", *cross, *options)
    run("cmake", "--build", tmp_path / "build")
    run("cmake", "--install", tmp_path / "build", "--prefix", tmp_path / "prefix")
    program = build_outside(run, root, tmp_path / "prefix", tmp_path / "outside", *cross)
    emulator = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
    assert run(*emulator, program, OMP_PROC_BIND="false").stdout == OUTSIDE_PRINTS


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_the_python_package_installs(route, run, root, results, tmp_path):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    package = f"git+{root.as_uri()}#subdirectory=analysis"
    if route == "wheel":
        run("git", "clone", "--quiet", root, tmp_path / "clone")
        run(*pip, "wheel", "--no-deps", tmp_path / "clone/analysis", cwd=tmp_path)
        (package,) = tmp_path.glob("oxbench-*.whl")
    # Its dependencies are this environment's, which the same pyproject.toml chose.
    target = tmp_path / "site"
    run(*pip, "install", "--no-deps", "--target", target, package)

    found = run(sys.executable, "-c", "import oxbench; print(oxbench.__file__)", PYTHONPATH=target)
    assert found.stdout.startswith(str(target))
    report = tmp_path / "report.html"
    run(target / "bin/oxbench-analyze", "report", results, "-o", report, PYTHONPATH=target)
    assert "triad" in report.read_text()


def test_a_clone_runs_its_main_job(run, root, tmp_path):
    clone = tmp_path / "a clone"
    run("git", "clone", "--quiet", root.as_uri(), clone)
    done = run(
        "scripts/run",
        cwd=clone,
        OXBENCH_PRESET="openmp",
        OXBENCH_BUILD_DIR=None,
        CCACHE_BASEDIR=clone,
    )
    (written,) = clone.glob("results/*.h5")
    assert "ok" in statuses(written)
    assert "failed" not in statuses(written)
    assert len((done.stdout + done.stderr).splitlines()) <= 50
    assert "passed validation" in " ".join(done.stdout.partition("Next: ")[0].split())
    assert "triad" in written.with_suffix(".log").read_text()
    assert "triad" in written.with_suffix(".html").read_text()
    # The manual's plain CMake, on what is built already.
    run("cmake", "--preset", "openmp", cwd=clone, CCACHE_BASEDIR=clone)
    run("cmake", "--build", "--preset", "openmp", "-t", "oxbench", cwd=clone, CCACHE_BASEDIR=clone)
    assert "Test #1" in run("ctest", "--preset", "openmp", "--show-only", cwd=clone).stdout
    assert run("git", "status", "--porcelain", cwd=clone).stdout == ""
