# Run by scripts/setup: puts every source into the cache. It takes what is installed here too,
# since a compute node may have less than its login node.
cmake_minimum_required(VERSION 3.22)
include("${CMAKE_CURRENT_LIST_DIR}/sources.cmake")

if(NOT oxbench_kokkos_choice STREQUAL site)
  oxbench_kokkos_sources()
  message(STATUS "Kokkos: ${kokkos_source}")
endif()

if(kokkos_origin STREQUAL debian)
  # Such a machine reaches only a package mirror.
  message(STATUS "The small libraries will be the system's")
  return()
endif()
foreach(name CLI11 fmt nlohmann_json tomlplusplus GTest)
  oxbench_release_source(source ${name} TRUE)
  if(NOT source)
    set(source "not downloaded, so it must be installed where oxbench is built")
  endif()
  message(STATUS "${name}: ${source}")
endforeach()
