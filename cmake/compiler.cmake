# Flags and launchers for every target defined after this file.

if(OXBENCH_CPU_ARCH STREQUAL "")
  set(cpu_flag "")
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" OR OXBENCH_CPU_ARCH MATCHES "^armv")
  set(cpu_flag -march=${OXBENCH_CPU_ARCH})
else()
  set(cpu_flag -mcpu=${OXBENCH_CPU_ARCH})
endif()
# A user's target may have .cu files too, and nvcc itself refuses the host compiler's flags.
set(for_host "$<NOT:$<COMPILE_LANGUAGE:CUDA>>")
# Only code that links the kernels is tied to the CPU, so the rest can start on a login node.
add_library(oxbench_cpu INTERFACE)
target_compile_options(oxbench_cpu INTERFACE "$<${for_host}:${cpu_flag}>")

if(OXBENCH_CPU_ARCH STREQUAL native)
  # "native" reads the same on every node, so make and ccache would reuse another CPU's code. This
  # flag changes with the CPU, and has no other effect.
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" ${cpu_flag} -dM -E -x c++ /dev/null
                  OUTPUT_VARIABLE cpu_features ERROR_QUIET)
  string(MD5 cpu_identity "${cpu_features}")
  target_compile_options(oxbench_cpu INTERFACE "$<${for_host}:-frandom-seed=${cpu_identity}>")
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL IntelLLVM)
  # By default it assumes that there is no NaN, and the checks look for one.
  set(exact_math -fp-model=precise -Wno-overriding-option)
  add_compile_options(${exact_math})
  target_compile_options(oxbench_cpu INTERFACE ${exact_math})
endif()

set(sanitizer_flags "")
if(OXBENCH_SANITIZE)
  set(sanitizer_flags -fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all)
  add_compile_options(${sanitizer_flags} -fno-omit-frame-pointer)
endif()
set(link_options ${sanitizer_flags})
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow)
if(OXBENCH_WERROR)
  add_compile_options(-Werror)
endif()

find_program(OXBENCH_CCACHE ccache)
set(ccache "")
if(OXBENCH_CCACHE)
  set(ccache "${OXBENCH_CCACHE}")
endif()

# A Kokkos that the parent builds has already sent the files that use it to nvcc.
if(OXBENCH_CUDA AND Kokkos_CXX_COMPILER_ID STREQUAL NVIDIA AND NOT parent_kokkos
   AND NOT CMAKE_CXX_COMPILER MATCHES nvcc_wrapper)
  find_program(nvcc_wrapper nvcc_wrapper HINTS "${Kokkos_DIR}/../../../bin" NO_CACHE REQUIRED)
  set(compiler_versions
      "${CUDAToolkit_VERSION} ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
  configure_file(cmake/compile.sh.in compile.sh @ONLY)
  set(CMAKE_CXX_COMPILER_LAUNCHER "${PROJECT_BINARY_DIR}/compile.sh")
  set(CMAKE_CXX_LINKER_LAUNCHER "${PROJECT_BINARY_DIR}/compile.sh")
  if(NOT PROJECT_IS_TOP_LEVEL)
    # The parent's targets that use Kokkos reach nvcc as they would after find_package(Kokkos).
    kokkos_compilation(GLOBAL)
  endif()
elseif(NOT OXBENCH_CUDA AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${ccache})
endif()
if(OXBENCH_CUDA)
  # Kokkos names the driver's library, which a login node lacks, even if it calls nothing in it.
  list(APPEND link_options LINKER:--as-needed)
elseif(OXBENCH_SYCL)
  # Or a kernel's first launch would compile all the others of its file too.
  list(APPEND link_options -fsycl-device-code-split=per_kernel)
endif()
add_link_options(${link_options})
