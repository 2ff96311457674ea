"""What the build makes of the compilers, CUDA versions and libraries that sites have.

Nothing of oxbench is compiled here: each test ends when CMake has configured.
"""

import os

import fakes
import pytest

GPUS_OF_KOKKOS_5_1 = "VOLTA70 AMPERE86 AMPERE87 BLACKWELL100 BLACKWELL103 BLACKWELL120 BLACKWELL121"
GPUS_OF_CUDA_13 = (75, 80, 86, 87, 88, 89, 90, 100, 110, 103, 120, 121)
KERNELS_ONLY = "-DOXBENCH_KERNELS_ONLY=ON"


@pytest.fixture
def sources(tmp_path):
    folder = tmp_path / "cache/sources"
    fakes.kokkos_source(folder / fakes.KOKKOS_5_SOURCE, "5.0.2")
    fakes.kokkos_source(folder / fakes.KOKKOS_4_SOURCE, "4.7.1")
    return folder


@pytest.fixture
def configure(run, root, tmp_path, sources):
    """Runs scripts/build for a target with nothing to compile, and returns what it says."""

    def attempt(*options, status=0, cuda=None, source="release", **variables):
        done = run(
            *[root / "scripts/build", "--target", "help", "-DBUILD_TESTING=OFF", *options],
            status=status,
            OXBENCH_PRESET="cuda" if cuda else "openmp",
            OXBENCH_BUILD_DIR=tmp_path / "build",
            OXBENCH_CACHE_DIR=sources.parent,
            OXBENCH_KOKKOS_SOURCE=source,
            OXBENCH_OFFLINE=1,
            CUDAToolkit_ROOT=cuda,
            **variables,
        )
        return done.stderr

    return attempt


def first_on_path(program):
    return f"{program.parent}:{os.environ['PATH']}"


def uses(library, tmp_path):
    return f"OXBENCH_HAVE_{library}" in (tmp_path / "build/compile_commands.json").read_text()


def test_an_old_cmake_is_named(configure, tmp_path):
    cmake = fakes.script(tmp_path / "bin/cmake", "echo cmake version 3.20.2")
    said = configure(status=1, PATH=first_on_path(cmake))
    assert said == "oxbench: CMake 3.20.2 is too old. Load CMake 3.22 or later.\n"


def test_an_old_compiler_is_named_and_loading_another_is_enough(configure, tmp_path):
    old = fakes.gcc(tmp_path / "old", 8, old_library=True)
    said = configure(status=1, CXX=None, PATH=first_on_path(old))
    (line,) = [line for line in said.splitlines() if "too old" in line]
    assert "GCC 8." in line
    assert line.endswith("Load GCC 11 or later.")
    assert not (tmp_path / "cache/built").exists()

    assert "Kokkos 5.0.2: pinned" in configure(KERNELS_ONLY, CXX=None)
    assert str(old) not in (tmp_path / "build/CMakeCache.txt").read_text()


def test_a_compiler_too_old_for_kokkos_5_gets_4(configure, tmp_path):
    said = configure(KERNELS_ONLY, CXX=fakes.gcc(tmp_path, 9))
    assert "Kokkos 4.7.1: pinned" in said
    assert "-std=c++20" not in (tmp_path / "build/compile_commands.json").read_text()


@pytest.mark.parametrize(("cuda", "kokkos"), [("12.1", "4.7.1"), ("12.2", "5.0.2")])
def test_cuda_chooses_the_pinned_kokkos(cuda, kokkos, configure, tmp_path):
    said = configure(KERNELS_ONLY, "-DOXBENCH_GPU_ARCH=90", cuda=fakes.cuda(tmp_path, cuda))
    assert f"Kokkos {kokkos}: pinned" in said


@pytest.mark.parametrize(("rocm", "kokkos"), [("6.1", "4.7.1"), ("6.2", "5.0.2")])
def test_rocm_chooses_the_pinned_kokkos(rocm, kokkos, configure, sources, tmp_path):
    report = 'message(STATUS "Asynchronous: @Kokkos_ENABLE_IMPL_HIP_MALLOC_ASYNC@.")'
    for name, version in ((fakes.KOKKOS_4_SOURCE, "4.7.1"), (fakes.KOKKOS_5_SOURCE, "5.0.2")):
        fakes.kokkos_source(sources / name, version, " AMD_GFX90A ", report)
    options = [KERNELS_ONLY, "-DOXBENCH_HIP=ON", "-DOXBENCH_GPU_ARCH=gfx90a"]
    said = configure(*options, CXX=fakes.hipcc(tmp_path, rocm))
    assert f"Kokkos {kokkos}: pinned" in said
    assert "Asynchronous: OFF." in said


def test_an_icpx_too_old_for_either_pinned_kokkos_is_named(configure, tmp_path):
    options = [KERNELS_ONLY, "-DOXBENCH_SYCL=ON"]
    said = configure(*options, status=1, CXX=fakes.icpx(tmp_path / "old", 20240200))
    assert "2024.2.0 is too old for SYCL in Kokkos 4.7 and 5. Load icpx 2024.2.1" in said
    assert "Kokkos 5.0.2: pinned" in configure(*options, CXX=fakes.icpx(tmp_path / "new", 20240201))


def test_a_sites_newer_kokkos_is_taken(configure, tmp_path):
    site = fakes.kokkos_package(tmp_path / "site", "5.2.2")
    assert "Kokkos 5.2.2: site" in configure(KERNELS_ONLY, f"-DKokkos_DIR={site}", source="auto")


def test_kokkos_4_can_be_asked_for(configure):
    assert "Kokkos 4.7.1: pinned" in configure(KERNELS_ONLY, source="release-4")


def test_set_up_fetches_both_pinned_releases(run, root, tmp_path):
    (tmp_path / "sources" / fakes.KOKKOS_5_SOURCE).mkdir(parents=True)
    done = run(
        *["cmake", "-P", root / "cmake/fetch.cmake"],
        OXBENCH_CACHE_DIR=tmp_path,
        OXBENCH_MIRROR=(tmp_path / "mirror").as_uri(),
        OXBENCH_KOKKOS_SOURCE="auto",
        OXBENCH_OFFLINE=None,
    )
    for archive in ["kokkos-kernels-5.0.2", "kokkos-4.7.01", "kokkos-kernels-4.7.01"]:
        assert f"/{archive}.tar.gz\n" in done.stdout


def test_a_gcc_too_new_for_cuda_is_named(configure, tmp_path):
    refusal = "#error -- unsupported GNU version! gcc versions later than 11 are not supported!"
    said = configure(status=1, cuda=fakes.cuda(tmp_path, "11.8", refusal=refusal), CXX="g++")
    assert "CUDA 11.8 is too old for GCC" in said
    assert "Load a newer CUDA, or a GCC no later than 11." in said


@pytest.mark.parametrize(
    ("wanted", "known", "compiled", "answer"),
    [
        (87, GPUS_OF_KOKKOS_5_1, GPUS_OF_CUDA_13, "Built for AMPERE87."),
        (103, GPUS_OF_KOKKOS_5_1, GPUS_OF_CUDA_13, "Built for BLACKWELL103."),
        (121, GPUS_OF_KOKKOS_5_1, GPUS_OF_CUDA_13, "Built for BLACKWELL121."),
        (103, "HOPPER90 BLACKWELL100 BLACKWELL120", GPUS_OF_CUDA_13, "Built for BLACKWELL100."),
        (121, GPUS_OF_KOKKOS_5_1, (90, 100, 101, 120), "Built for BLACKWELL120."),
    ],
)
def test_a_gpu_gets_the_nearest_code_that_runs_on_it(
    wanted, known, compiled, answer, configure, sources, tmp_path
):
    fakes.kokkos_source(sources / fakes.KOKKOS_5_SOURCE, "5.1.0", known)
    cuda = fakes.cuda(tmp_path, "13.0", compiled)
    assert answer in configure(KERNELS_ONLY, f"-DOXBENCH_GPU_ARCH={wanted}", cuda=cuda)


@pytest.mark.parametrize(
    ("wanted", "version", "compiled", "answer"),
    [
        (70, "13.0", GPUS_OF_CUDA_13, "CUDA 13.0 is too new for compute capability 70"),
        (100, "12.4", (70, 80, 90), "CUDA 12.4 is too old for compute capability 100"),
        (110, "13.0", GPUS_OF_CUDA_13, "Unknown compute capability '110'"),
    ],
)
def test_a_gpu_without_such_code_is_refused(
    wanted, version, compiled, answer, configure, sources, tmp_path
):
    fakes.kokkos_source(sources / fakes.KOKKOS_5_SOURCE, "5.1.0", GPUS_OF_KOKKOS_5_1)
    cuda = fakes.cuda(tmp_path, version, compiled)
    assert answer in configure(KERNELS_ONLY, f"-DOXBENCH_GPU_ARCH={wanted}", status=1, cuda=cuda)


@pytest.mark.parametrize(
    ("version", "extra", "reason"),
    [
        ("4.6.0", "set(Kokkos_COMPILE_LANGUAGE CUDA)", "CUDA as a CMake language"),
        ("5.0.2", "", "CUDA 12.1 is too old for Kokkos 5"),
        (
            "4.6.0",
            "set(Kokkos_CXX_COMPILER_ID NVIDIA)\nset(Kokkos_CXX_COMPILER_VERSION 11.8.89)",
            "built with CUDA 11.8.89, and this is CUDA 12.1",
        ),
    ],
)
def test_a_site_kokkos_that_cannot_work_is_passed_over(version, extra, reason, configure, tmp_path):
    extra += "\nset(Kokkos_ARCH HOPPER90)"
    site = fakes.kokkos_package(tmp_path / "site", version, "SERIAL OPENMP CUDA", extra)
    options = [KERNELS_ONLY, "-DOXBENCH_GPU_ARCH=90", f"-DKokkos_DIR={site}"]
    said = configure(*options, cuda=fakes.cuda(tmp_path, "12.1"), source="auto")
    assert reason in said
    assert "Kokkos 4.7.1: pinned" in said


def test_a_kokkos_that_fails_stops_the_build_with_its_own_error(configure, sources):
    fakes.write(
        sources / fakes.KOKKOS_5_SOURCE / "CMakeLists.txt",
        'project(Kokkos NONE)\nmessage(FATAL_ERROR "no OpenMP; [none] at all")',
    )
    assert "no OpenMP; [none] at all" in configure(KERNELS_ONLY, status=1)


def test_a_kokkos_kernels_that_fails_costs_only_its_rows(configure, sources, tmp_path):
    fakes.kokkos_kernels_source(sources / "kokkos-kernels-5.0.2", "#error this compiler is odd")
    assert "this compiler is odd" in configure()
    assert not uses("KOKKOS_KERNELS", tmp_path)
    assert not list((tmp_path / "cache/work").iterdir())

    fakes.kokkos_kernels_source(sources / "kokkos-kernels-5.0.2")
    configure()
    assert uses("KOKKOS_KERNELS", tmp_path)


@pytest.mark.parametrize(
    ("package", "error"),
    [
        ({"extra": 'message(FATAL_ERROR "its BLAS has gone")'}, "its BLAS has gone"),
        ({"axpy": ";"}, "undefined reference"),
        ({}, None),
    ],
)
def test_a_sites_kokkos_kernels_is_taken_only_if_it_works(package, error, configure, tmp_path):
    site = fakes.kokkos_kernels_package(fakes.kokkos_package(tmp_path / "site"), **package)
    said = configure(f"-DCMAKE_PREFIX_PATH={site}", source="site")
    assert uses("KOKKOS_KERNELS", tmp_path) == (error is None)
    assert error in said if error else "Without Kokkos Kernels" not in said


def test_a_cusolver_that_does_not_compile_costs_only_its_rows(configure, tmp_path):
    cuda = fakes.cuda(tmp_path / "cuda", "13.0")
    fakes.write(cuda / "include/cusolverDn.h", "#error for another CUDA\n")
    assert "for another CUDA" in configure("-DOXBENCH_GPU_ARCH=90", cuda=cuda)
    assert not uses("CUSOLVER", tmp_path)

    fakes.write(cuda / "include/cusolverDn.h", "")
    configure(cuda=cuda)
    assert uses("CUSOLVER", tmp_path)


def test_a_toolkit_without_its_own_cublas_is_named(configure, tmp_path):
    cuda = fakes.cuda(tmp_path / "cuda", "13.0")
    fakes.write(cuda / "include/cublas_v2.h", "#error for another CUDA\n")
    said = configure("-DOXBENCH_GPU_ARCH=90", status=1, cuda=cuda)
    assert "Found no cuBLAS for CUDA 13.0" in said


def test_kokkos_kernels_builds_on_a_kokkos_that_garbles_cudas_target(configure, sources, tmp_path):
    # What Kokkos 3.4 installs when CMake 4 gives it CUDA 13's two include folders.
    garbled = """if(NOT TARGET CUDA::cudart)
      add_library(CUDA::cudart INTERFACE IMPORTED)
      set_target_properties(CUDA::cudart PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "/usr\n/tmp")
    endif()
    target_link_libraries(Kokkos::kokkos INTERFACE CUDA::cudart)"""
    fakes.kokkos_source(sources / fakes.KOKKOS_5_SOURCE, "5.0.2", extra=garbled)
    fakes.kokkos_kernels_source(sources / "kokkos-kernels-5.0.2")
    configure("-DOXBENCH_GPU_ARCH=90", cuda=fakes.cuda(tmp_path / "cuda", "13.0"))
    assert uses("KOKKOS_KERNELS", tmp_path)


def test_no_source_includes_a_header_that_some_toolchains_lack(root):
    # fmt 12 has no format in core.h, and nvcc 12.4 cannot read the intrinsics of GCC 13.
    for path in [*root.glob("src/**/*.?pp"), *root.glob("tests/**/*.?pp")]:
        includes = [line for line in path.read_text().splitlines() if line.startswith("#include")]
        assert not [line for line in includes if "fmt/core.h" in line or "intrin.h" in line], path
