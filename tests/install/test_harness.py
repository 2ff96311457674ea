"""A user's kernel, built against oxbench::harness outside the checkout."""

import re
import shutil

import fakes
import h5py
import pytest

# Each mistake is made only if the environment asks, so that one compile serves for all.
MISTAKES = {
    "  Kokkos::parallel_for(": """const T weight = std::getenv("WRONG_WEIGHT") ? 0.1001 : 0.1;
        Kokkos::parallel_for(""",
    "T(0.1) * sides": "weight * sides",
    "shift(1, below,": 'if (!std::getenv("NO_EXCHANGE")) shift(1, below,',
    "shift(top - 1, above,": 'shift(top - (std::getenv("WRONG_PLANE") ? 2 : 1), above,',
}

CG_MISTAKES = {
    "  const double epsilon =": """const bool descends = std::getenv("STEEPEST_DESCENT") != nullptr;
        if (std::getenv("HALF_THE_STEPS")) iterations /= 2;
        const double epsilon =""",
    "p(i) = r(i) + beta * p(i);": "p(i) = r(i) + (descends ? 0 : beta) * p(i);",
    '  Kokkos::parallel_for(\n      "cg::spmv", Kokkos::RangePolicy': """
        const int short_row = std::getenv("DROPPED_ENTRY") ? 7 : -1;
        Kokkos::parallel_for("cg::spmv", Kokkos::RangePolicy""",
    "e < a.offsets(row + 1);": "e < a.offsets(row + 1) - (row == short_row);",
}

PARENT = """cmake_minimum_required(VERSION 3.22)
project(parent LANGUAGES CXX)
include(CTest)
include_directories(include)
include(FetchContent)
FetchContent_Declare(oxbench SOURCE_DIR "${PROJECT_SOURCE_DIR}/..")
FetchContent_MakeAvailable(oxbench)
add_executable(stencil ../examples/stencil/stencil.cpp)
target_link_libraries(stencil PRIVATE oxbench::harness)
add_executable(bystander bystander.cpp)
"""


def setting(build, name):
    found = re.search(rf"^{name}:\w+=(.*)", (build / "CMakeCache.txt").read_text(), re.MULTILINE)
    return found and found[1]


def replace_once(path, replacements):
    text = path.read_text()
    for old, new in replacements.items():
        assert text.count(old) == 1, old
        text = text.replace(old, new)
    path.write_text(text)


def write_namesakes(root, folder):
    """Gives a user's project a header for each name of ours but the one that it includes."""
    ours = [path.relative_to(root / "src") for path in root.glob("src/**/*.hpp")]
    for name in {*map(str, ours), *(path.name for path in ours), "build_commit.hpp"}:
        if name != "harness/harness.hpp":
            fakes.write(folder / name, "#error the user's header was taken for oxbench's\n")


def build_project(run, source, prefix):
    run("cmake", "-S", source, "-B", source / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    return run("cmake", "--build", source / "build", "--verbose").stdout


def backends(run, program):
    return re.search("backends: .*", run(program, "list").stdout)[0]


@pytest.fixture(scope="module")
def example(run, root, prefix, tmp_path_factory):
    """The installed example's program, and the commands that built it among namesakes."""
    source = tmp_path_factory.mktemp("example") / "stencil"
    shutil.copytree(prefix / "share/oxbench/examples/stencil", source)
    write_namesakes(root, source / "include")
    replace_once(source / "CMakeLists.txt", {"add_exe": "include_directories(include)\nadd_exe"})
    return source / "build/stencil", build_project(run, source, prefix)


@pytest.fixture(scope="module")
def mistaken(run, root, build, tmp_path_factory):
    """The example with MISTAKES, in a project that knows only C++."""
    folder = tmp_path_factory.mktemp("mistaken")
    run("cmake", "--install", build, "--prefix", folder / "prefix")
    source = shutil.copytree(root / "examples/stencil", folder / "stencil")
    replace_once(source / "stencil.cpp", MISTAKES)
    replace_once(source / "CMakeLists.txt", {"LANGUAGES CXX C": "LANGUAGES CXX"})
    build_project(run, source, folder / "prefix")
    return source / "build/stencil"


@pytest.fixture
def measure(run, tmp_path):
    def rows(program, ranks, *options, status=0, **variables):
        """Gives each row's status and checksum."""
        path = tmp_path / f"{ranks}.h5"
        run(
            *["mpirun", "-n", ranks, program, "run", "--backend", "openmp", "--threads", 1],
            *["--size", 10, "--max-time", 0, "-o", path, *options],
            status=status,
            OMPI_MCA_rmaps_base_oversubscribe=1,
            PRTE_MCA_rmaps_default_mapping_policy=":oversubscribe",
            **variables,
        )
        with h5py.File(path) as file:
            assert set(file["results/ranks"]) == {ranks}
            return list(zip(file["results/status"].asstr(), file["results/checksum"]))

    return rows


def test_the_example_builds_from_the_package_alone(run, root, build, example):
    program, commands = example
    assert "stencil-halo" in run(program, "list").stdout
    assert backends(run, program) == backends(run, build / "bin/oxbench")
    assert re.search(f"-m(arch|cpu)={setting(build, 'OXBENCH_CPU_ARCH')} ", commands)
    assert "after_libraries" in run("nm", program).stdout  # of src/app/startup.cpp
    # The cache's libraries lie in built/NAME-KEY.
    for text in (commands, (program.parent / "CMakeCache.txt").read_text()):
        assert not re.findall(rf"{re.escape(str(root))}/\S*|\S*/built/\S*", text)


def test_the_installed_headers_are_those_that_the_public_ones_need(prefix):
    folder = (prefix / "include/oxbench").resolve()
    public = """harness/harness measure/checking kernels/dot kernels/expressions kernels/transform
        kernels/gemm/gemm kernels/invert/invert"""
    needed = [folder / f"{name}.hpp" for name in public.split()]
    for header in needed:
        names = re.findall(r'#include "(.*)"', header.read_text())
        needed += {(header.parent / name).resolve() for name in names} - set(needed)
    assert set(needed) == set(folder.rglob("*.hpp"))


def test_headers_include_one_another_by_relative_paths(root):
    """Only such a path is tried before the include folders of a user's project."""
    for header in root.glob("src/**/*.hpp"):
        for bracket, name in re.findall(r'#\s*include ([<"])(.*?)[>"]', header.read_text()):
            if bracket == '"':
                assert (header.parent / name).is_file(), f"{header} includes {name}"
            else:
                assert not (root / "src" / name).is_file(), f"{header} includes {name}"


def test_the_halo_stencil_has_one_checksum_on_1_and_3_ranks(example, measure):
    (one,), (three,) = (measure(example[0], n, "--kernel", "stencil-halo") for n in (1, 3))
    assert one[0] == three[0] == "ok"
    assert one[1] != 0
    assert three[1] == pytest.approx(one[1], rel=1e-13)


@pytest.mark.parametrize(
    ("mistake", "kernel", "ranks", "verdict"),
    [
        ("NO_MISTAKE", "stencil", 1, "ok"),
        ("NO_MISTAKE", "stencil-halo", 3, "ok"),
        ("WRONG_WEIGHT", "stencil", 1, "failed"),
        ("WRONG_WEIGHT", "stencil", 3, "failed"),
        ("WRONG_WEIGHT", "stencil-halo", 1, "failed"),
        ("WRONG_WEIGHT", "stencil-halo", 3, "failed"),
        ("NO_EXCHANGE", "stencil-halo", 3, "failed"),
        ("WRONG_PLANE", "stencil-halo", 3, "failed"),
    ],
)
def test_a_planted_mistake_is_caught(mistake, kernel, ranks, verdict, mistaken, measure):
    options = ["--kernel", kernel, "--scaling", "replicated" if kernel == "stencil" else "strong"]
    (row,) = measure(mistaken, ranks, *options, status=int(verdict != "ok"), **{mistake: 1})
    assert row[0] == verdict


def test_the_solvers_check_catches_planted_mistakes(run, build, measure, tmp_path):
    run("cmake", "--install", build, "--prefix", tmp_path / "prefix")
    source = shutil.copytree(tmp_path / "prefix/share/oxbench/examples/cg", tmp_path / "cg")
    replace_once(source / "solver.hpp", CG_MISTAKES)
    replace_once(source / "CMakeLists.txt", {"Release": "Debug"})  # which compiles faster
    build_project(run, source, tmp_path / "prefix")
    options = ["--size", 12, "--type", "f64,f32", "--iterations", 12, "--force"]
    for mistake in ("NO_MISTAKE", "STEEPEST_DESCENT", "HALF_THE_STEPS", "DROPPED_ENTRY"):
        wrong = mistake != "NO_MISTAKE"
        rows = measure(source / "build/cg", 1, *options, status=int(wrong), **{mistake: 1})
        assert {row[0] for row in rows} == {"failed" if wrong else "ok"}, mistake


def test_the_example_builds_with_oxbench_as_a_subproject(run, root, build, tmp_path):
    # With the sources and the build placed as in the checkout, ccache has all of oxbench's objects.
    for folder in ("cmake", "src", "examples"):
        shutil.copytree(root / folder, tmp_path / folder)
    shutil.copy(root / "CMakeLists.txt", tmp_path)
    source, built = tmp_path / "parent", tmp_path / "build/parent"
    source.mkdir()
    (source / "CMakeLists.txt").write_text(PARENT)
    write_namesakes(root, source / "include")
    fakes.write(source / "include/own.hpp", "")
    (source / "bystander.cpp").write_text('#include "own.hpp"\nint main() {}\n')
    names = ["CUDA", "OPENMP", "CPU_ARCH", "GPU_ARCH", "WERROR"]
    options = [f"-DOXBENCH_{name}={setting(build, f'OXBENCH_{name}')}" for name in names]
    options += ["-G", setting(build, "CMAKE_GENERATOR"), "-DCMAKE_BUILD_TYPE=Release"]
    run("cmake", "-S", source, "-B", built, *options)

    bystander = run("cmake", "--build", built, "--verbose", "--target", "bystander").stdout
    assert not re.findall(r" -(?:march|mcpu|Wall|std|fopenmp)\S*", bystander)
    assert setting(built, "BUILD_TESTING") == "ON"
    assert "Total Tests: 0" in run("ctest", "--show-only", cwd=built).stdout
    run("cmake", "--install", built, "--prefix", tmp_path / "prefix")
    assert not (tmp_path / "prefix").exists()
    assert not (built / "CPackConfig.cmake").exists()

    run("cmake", "--build", built, "--target", "stencil", CCACHE_BASEDIR=tmp_path)
    assert "stencil-halo" in run(built / "stencil", "list").stdout
    assert backends(run, built / "stencil") == backends(run, build / "bin/oxbench")
