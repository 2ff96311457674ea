"""A project that builds Kokkos itself. Only `.ci/run full` compiles it, which takes minutes."""

import json
import os
import re
from pathlib import Path

import pytest

KOKKOS = """set(Kokkos_ENABLE_SERIAL ON CACHE BOOL "")
FetchContent_Declare(Kokkos SOURCE_DIR "${KOKKOS}")
FetchContent_MakeAvailable(Kokkos)
"""
OXBENCH = 'add_subdirectory("${OXBENCH}" oxbench)\n'
PROGRAM = """add_executable(cg ${OXBENCH}/examples/cg/cg.cpp ${OXBENCH}/examples/cg/check.cpp
                  ${OXBENCH}/examples/cg/matrix.cpp)
target_link_libraries(cg PRIVATE oxbench::harness Kokkos::kokkos)
"""


@pytest.fixture(scope="module")
def kokkos_source(run, root, tmp_path_factory):
    """The Kokkos that scripts/setup has put in the cache."""
    script = tmp_path_factory.mktemp("source") / "find.cmake"
    script.write_text(f"""cmake_minimum_required(VERSION 3.22)
        include("{root}/cmake/sources.cmake")
        oxbench_kokkos_sources(5)
        message("${{kokkos_source}}")""")
    return Path(run("cmake", "-P", script).stderr.splitlines()[-1])


@pytest.fixture
def configure(run, root, kokkos_source, tmp_path):
    def output_of(body, *options, status=0):
        head = "cmake_minimum_required(VERSION 3.22)\nproject(parent CXX)\ninclude(FetchContent)\n"
        (tmp_path / "CMakeLists.txt").write_text(head + body)
        options += (f"-DKOKKOS={kokkos_source}", f"-DOXBENCH={root}", "-DCMAKE_BUILD_TYPE=Release")
        options += ("-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", "-DCMAKE_POLICY_VERSION_MINIMUM=3.10")
        done = run("cmake", "-S", tmp_path, "-B", tmp_path / "build", *options, status=status)
        return " ".join((done.stdout + done.stderr).split())

    return output_of


def test_oxbench_takes_the_parents_kokkos_and_its_backends(configure, kokkos_source, tmp_path):
    said = configure(KOKKOS + OXBENCH + PROGRAM)
    assert re.search(
        rf"Kokkos [\d.]+: the parent project's \({re.escape(str(kokkos_source))}", said
    )
    entries = json.loads((tmp_path / "build/compile_commands.json").read_text())
    commands = {Path(entry["file"]).name: entry["command"] for entry in entries}
    assert f"-isystem {kokkos_source}/core/src" in commands["host.cpp"]
    assert f"{kokkos_source}/core/src" in commands["cg.cpp"]
    # That Kokkos has only Serial, and the cache's libraries lie in built/NAME-KEY.
    assert not re.findall(r"-fopenmp|/built/kokkos\S*", " ".join(commands.values()))

    configure(KOKKOS + OXBENCH, "-DKokkos_ENABLE_OPENMP=ON")
    assert "-fopenmp" in (tmp_path / "build/compile_commands.json").read_text()


def test_a_second_kokkos_is_refused(configure, build, run, tmp_path):
    assert "Add or find yours before oxbench" in configure(OXBENCH + KOKKOS, status=1)
    run("cmake", "--install", build, "--prefix", tmp_path / "prefix")
    installed = f'find_package(oxbench REQUIRED PATHS "{tmp_path}/prefix")'
    assert "This project builds its own Kokkos" in configure(KOKKOS + installed, status=1)


@pytest.mark.skipif("OXBENCH_BUILD_PARENT" not in os.environ, reason="it takes minutes")
def test_the_parents_program_measures(configure, run, tmp_path):
    quick = ["-DCMAKE_CXX_FLAGS_RELEASE=-O0", "-DKokkos_ENABLE_OPENMP=ON"]
    configure(KOKKOS + OXBENCH + PROGRAM, *quick)
    run("cmake", "--build", tmp_path / "build", "--target", "cg")
    options = ["--kernel", "cg,triad", "--size", 8, "--max-time", 0, "--format", "json"]
    lines = run(tmp_path / "build/cg", "run", *options, cwd=tmp_path).stdout.splitlines()
    rows = [(row["kernel"], row["backend"], row["status"]) for row in map(json.loads, lines)]
    assert rows == [(name, on, "ok") for name in ("cg", "triad") for on in ("serial", "openmp")]
