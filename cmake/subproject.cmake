# Building another CMake project while this one is being configured.
include_guard()

# Sets `result` to the part of a failed step's log that says why: from its first error, or its end.
function(oxbench_error_in_log result log)
  execute_process(COMMAND grep -E -m 1 -A 20 "CMake Error|[Ee]rror:|undefined reference" "${log}"
                  OUTPUT_VARIABLE text)
  if(NOT text)
    execute_process(COMMAND tail -n 10 "${log}" OUTPUT_VARIABLE text)
  endif()
  # CMake prints indented lines as they are.
  string(REPLACE "\n" "\n  " text "  ${text}")
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

# Builds the project in `source` under `work`, with this build's compiler and the remaining
# arguments, and installs it under `work`/root. Sets `error` to what went wrong, or to nothing.
function(oxbench_build_subproject error name source work)
  set(jobs "$ENV{CMAKE_BUILD_PARALLEL_LEVEL}")
  if(NOT jobs)
    cmake_host_system_information(RESULT jobs QUERY NUMBER_OF_LOGICAL_CORES)
  endif()
  # The policy minimum lets CMake 4 read the old projects.
  set(configure -S "${source}" -B "${work}/build" -G "${CMAKE_GENERATOR}" ${ARGN}
                "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}" -DCMAKE_POLICY_VERSION_MINIMUM=3.10)
  if(OXBENCH_CUDA AND name MATCHES kokkos-kernels)
    list(APPEND configure
         "-DCMAKE_PROJECT_INCLUDE=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/find_cuda_first.cmake")
  endif()
  set(build --build "${work}/build" --parallel ${jobs})
  set(install --install "${work}/build")
  set(log "${PROJECT_BINARY_DIR}/${name}.log")
  foreach(step configure build install)
    execute_process(
      COMMAND "${CMAKE_COMMAND}" -E env "DESTDIR=${work}/root" "${CMAKE_COMMAND}" ${${step}}
      OUTPUT_FILE "${log}" ERROR_FILE "${log}" RESULT_VARIABLE failed)
    if(failed)
      oxbench_error_in_log(reason "${log}")
      set(${error} "Could not ${step} ${name}:\n${reason}\nThe whole log is ${log}" PARENT_SCOPE)
      return()
    endif()
  endforeach()
  file(REMOVE "${log}")
  set(${error} "" PARENT_SCOPE)
endfunction()
