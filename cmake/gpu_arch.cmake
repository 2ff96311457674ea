# Which GPU a Kokkos is built for.

function(oxbench_wanted_capability result)
  set(capability "${OXBENCH_GPU_ARCH}")
  if(NOT capability)
    execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                    OUTPUT_VARIABLE answer ERROR_QUIET)
    if(answer MATCHES "^([0-9]+)\\.([0-9])")
      set(capability ${CMAKE_MATCH_1}${CMAKE_MATCH_2})
    else()
      set(capability 90)
      message(STATUS "No GPU here, so building for compute capability 90 (see OXBENCH_GPU_ARCH)")
    endif()
  endif()
  set(${result} "${capability}" PARENT_SCOPE)
endfunction()

# Sets `result` to the last of the ascending capabilities whose code runs on `wanted`: it has the
# same major version, and no later minor one.
function(oxbench_nearest_capability result wanted)
  set(${result} "" PARENT_SCOPE)
  string(REGEX REPLACE ".$" "0" oldest "${wanted}")
  foreach(capability ${ARGN})
    if(capability GREATER_EQUAL oldest AND capability LESS_EQUAL wanted)
      set(${result} ${capability} PARENT_SCOPE)
    endif()
  endforeach()
endfunction()

# Sets `result` to the option that builds the Kokkos in `source` for the wanted GPU.
function(oxbench_kokkos_gpu_option result source)
  oxbench_wanted_capability(wanted)

  file(READ "${source}/cmake/kokkos_arch.cmake" text)
  string(REGEX MATCHALL "(PASCAL|VOLTA|TURING|AMPERE|ADA|HOPPER|BLACKWELL)[0-9]+" names "${text}")
  list(REMOVE_DUPLICATES names)
  string(REGEX MATCHALL "[0-9]+" known "${names}")
  list(SORT known COMPARE NATURAL)
  oxbench_nearest_capability(capability "${wanted}" ${known})
  if(NOT capability OR NOT wanted MATCHES "^[0-9]+$")
    list(JOIN known ", " known)
    message(FATAL_ERROR "Unknown compute capability '${wanted}'. "
                        "Set OXBENCH_GPU_ARCH to one of ${known}.")
  endif()

  execute_process(COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" --list-gpu-code OUTPUT_VARIABLE text
                  COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "[0-9]+" compiled "${text}")
  list(SORT compiled COMPARE NATURAL)
  list(JOIN compiled "|" pattern)
  list(FILTER known INCLUDE REGEX "^(${pattern})$")
  oxbench_nearest_capability(capability "${wanted}" ${known})
  list(GET compiled 0 oldest)
  if(wanted LESS oldest)
    oxbench_refuse_toolchain("${cuda_name} is too new for compute capability ${wanted}. Load CUDA 12.")
  elseif(NOT capability)
    oxbench_refuse_toolchain("${cuda_name} is too old for compute capability ${wanted}. "
                             "Load a newer CUDA.")
  elseif(NOT capability EQUAL wanted)
    message(STATUS "This Kokkos or CUDA lacks compute capability ${wanted}, so building for "
                   "${capability}, whose code runs on it")
  endif()
  list(FILTER names INCLUDE REGEX "[A-Z]${capability}$")
  set(${result} -DKokkos_ARCH_${names}=ON PARENT_SCOPE)
endfunction()

# The same for an AMD GPU, which is named as ROCm names it.
function(oxbench_kokkos_amd_option result source)
  set(wanted "${OXBENCH_GPU_ARCH}")
  if(NOT wanted)
    find_program(rocminfo rocminfo PATHS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES bin NO_CACHE)
    execute_process(COMMAND "${rocminfo}" OUTPUT_VARIABLE answer ERROR_QUIET)
    string(REGEX MATCH "gfx[0-9a-f]+" wanted "${answer}")
  endif()
  if(NOT wanted)
    set(wanted gfx90a)
    message(STATUS "No GPU here, so building for ${wanted} (see OXBENCH_GPU_ARCH)")
  endif()
  string(TOUPPER "${wanted}" name)
  string(REPLACE GFX VEGA older_name "${name}")
  file(READ "${source}/cmake/kokkos_arch.cmake" text)
  foreach(option AMD_${name} ${older_name})
    if(name MATCHES "^GFX[0-9A-F]+(_APU)?$" AND text MATCHES "[ (]${option}[ )]")
      set(${result} -DKokkos_ARCH_${option}=ON PARENT_SCOPE)
      return()
    endif()
  endforeach()
  message(FATAL_ERROR "This Kokkos does not know the AMD GPU '${wanted}'. "
                      "Set OXBENCH_GPU_ARCH to a name such as gfx90a, or take a newer Kokkos.")
endfunction()

# The same for an Intel GPU. If none is named, SYCL compiles at run time for whichever device it finds.
function(oxbench_kokkos_intel_option result source)
  string(TOUPPER "INTEL_${OXBENCH_GPU_ARCH}" option)
  file(READ "${source}/cmake/kokkos_arch.cmake" text)
  if(NOT OXBENCH_GPU_ARCH)
    set(${result} -DKokkos_ENABLE_UNSUPPORTED_ARCHS=ON PARENT_SCOPE)
  elseif(option MATCHES "^[A-Z0-9_]+$" AND text MATCHES "\\(${option} ")
    set(${result} -DKokkos_ARCH_${option}=ON PARENT_SCOPE)
  else()
    message(FATAL_ERROR "This Kokkos does not know the Intel GPU '${OXBENCH_GPU_ARCH}'. "
                        "Set OXBENCH_GPU_ARCH to a name such as pvc, or leave it empty.")
  endif()
endfunction()
