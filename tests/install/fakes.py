"""Stand-ins for compilers, CUDA and Kokkos, good enough to configure oxbench with."""

KOKKOS_5_SOURCE = "kokkos-5.0.2"
KOKKOS_4_SOURCE = "kokkos-4.7.01"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def script(path, text):
    write(path, f"#!/bin/sh\n{text}\n").chmod(0o755)
    return path


def gcc(folder, major, *, old_library=False):
    """The system's g++ under another version number."""
    flags = f"-U__GNUC__ -D__GNUC__={major}"
    if old_library:
        flags += f" -I{write(folder / 'include/charconv', '').parent}"
    return script(folder / "bin/c++", f'exec g++ {flags} "$@"')


def hipcc(folder, version):
    """The system's g++ as the Clang 17 of a ROCm."""
    flags = "-D__clang__ -D__clang_major__=17 -D__clang_minor__=0 -D__clang_patchlevel__=0"
    banner = f'[ "$1" != --version ] || echo "HIP version: {version}.40093-bd86f1708"'
    return script(folder / "bin/hipcc", f'{banner}\nexec g++ {flags} "$@"')


def icpx(folder, version):
    """The same as Intel's compiler, whose version is a number such as 20240201."""
    return script(folder / "bin/icpx", f'exec g++ -D__INTEL_LLVM_COMPILER={version} "$@"')


def cuda(folder, version, capabilities=(75, 80, 90), refusal=""):
    for header in ["cuda_runtime", "cublas_v2", "cusolverDn"]:
        write(folder / f"include/{header}.h", "")
    for library in ["cudart", "cublas", "cublasLt", "cusolver", "cusparse"]:
        write(folder / f"lib64/lib{library}.so", "")
    codes = " ".join(f"sm_{capability}" for capability in capabilities)
    script(
        folder / "bin/nvcc",
        f"""case $1 in
        --version) echo 'Cuda compilation tools, release {version}, V{version}.1' ;;
        --list-gpu-code) printf '%s\\n' {codes} ;;
        -ccbin) echo '{refusal}' >&2; test -z '{refusal}' ;;
        esac""",
    )
    return folder


def kokkos_package(folder, version="4.6.0", devices="SERIAL OPENMP", extra=""):
    write(folder / "KokkosConfigVersion.cmake", f"set(PACKAGE_VERSION {version})\n")
    write(
        folder / "KokkosConfig.cmake",
        f"""set(Kokkos_DEVICES {devices})
        if(NOT TARGET Kokkos::kokkos)
          add_library(Kokkos::kokkos INTERFACE IMPORTED)
          add_library(Kokkos::kokkoscore INTERFACE IMPORTED)
        endif()
        {extra}
        """,
    )
    return folder


def kokkos_source(folder, version, gpus="HOPPER90", extra=""):
    """A project that installs such a package, which prints the GPU that it was built for."""
    kokkos_package(folder, version, extra=f'message(STATUS "Built for @gpu@.")\n{extra}')
    write(folder / "cmake/kokkos_arch.cmake", gpus)
    write(
        folder / "CMakeLists.txt",
        f"""cmake_minimum_required(VERSION 3.22)
        project(Kokkos NONE)
        foreach(name {gpus})
          if(Kokkos_ARCH_${{name}})
            set(gpu ${{name}})
          endif()
        endforeach()
        configure_file(KokkosConfig.cmake . @ONLY)
        install(FILES ${{PROJECT_BINARY_DIR}}/KokkosConfig.cmake KokkosConfigVersion.cmake
                DESTINATION lib/cmake/Kokkos)
        """,
    )


def kokkos_kernels_package(folder, axpy="{}", extra=""):
    write(
        folder / "KokkosBlas1_axpby.hpp",
        f"""namespace Kokkos {{ template <class> struct View {{ View(const char*, int) {{}} }}; }}
        using Vector = Kokkos::View<double*>;
        namespace KokkosBlas {{ void axpy(double, Vector, Vector) {axpy} }}
        """,
    )
    write(
        folder / "KokkosKernelsConfig.cmake",
        f"""add_library(Kokkos::kokkoskernels INTERFACE IMPORTED)
        target_include_directories(Kokkos::kokkoskernels INTERFACE ${{CMAKE_CURRENT_LIST_DIR}})
        {extra}
        """,
    )
    return folder


def kokkos_kernels_source(folder, code=""):
    kokkos_kernels_package(folder)
    write(folder / "library.cpp", code)
    write(
        folder / "CMakeLists.txt",
        """cmake_minimum_required(VERSION 3.22)
        project(KokkosKernels CXX)
        find_package(Kokkos REQUIRED)
        add_library(kokkoskernels library.cpp)
        target_link_libraries(kokkoskernels Kokkos::kokkos)
        install(FILES KokkosKernelsConfig.cmake DESTINATION lib/cmake/KokkosKernels)
        """,
    )
