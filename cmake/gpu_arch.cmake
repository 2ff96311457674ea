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
