# Provides the libraries other than Kokkos and the vendors'.

find_package(Threads REQUIRED)
if(OXBENCH_OPENMP)
  find_package(OpenMP REQUIRED COMPONENTS CXX)
endif()
set(MPI_CXX_SKIP_MPICXX ON CACHE BOOL "Only MPI's C interface is used")
if(OXBENCH_SIMGRID)
  include(cmake/simgrid.cmake)
else()
  find_package(MPI REQUIRED COMPONENTS CXX)
endif()

find_package(HDF5 REQUIRED COMPONENTS C)
if(HDF5_IS_PARALLEL)
  target_link_libraries(HDF5::HDF5 INTERFACE MPI::MPI_CXX)
endif()

find_package(PkgConfig QUIET)
if(PkgConfig_FOUND)
  pkg_check_modules(hwloc_pc QUIET hwloc)
endif()
find_path(hwloc_INCLUDE_DIR hwloc.h HINTS ${hwloc_ROOT}/include ${hwloc_pc_INCLUDE_DIRS} REQUIRED)
find_library(hwloc_LIBRARY hwloc HINTS ${hwloc_ROOT}/lib ${hwloc_pc_LIBRARY_DIRS} REQUIRED)
if(NOT TARGET hwloc::hwloc)
  add_library(hwloc::hwloc UNKNOWN IMPORTED)
  set_target_properties(hwloc::hwloc PROPERTIES IMPORTED_LOCATION "${hwloc_LIBRARY}"
                                                INTERFACE_INCLUDE_DIRECTORIES "${hwloc_INCLUDE_DIR}")
endif()

# The small libraries: the site's if it is new enough, else the pinned release.
macro(oxbench_find_small_library name version)
  find_package(${name} ${version} CONFIG QUIET)
  if(NOT ${name}_FOUND)
    oxbench_release_source(source ${name} TRUE)
    if(NOT source)
      oxbench_stop_for_source("${name} ${version} or later")
    endif()
    oxbench_cached_build(prefix ${name} "${source}" -DCMAKE_CXX_STANDARD=17 ${ARGN})
    find_package(${name} CONFIG REQUIRED NO_DEFAULT_PATH PATHS "${prefix}")
    set(${name}_source "${source}")
  endif()
  message(STATUS "${name} ${${name}_VERSION}: ${${name}_DIR}")
endmacro()

oxbench_find_small_library(CLI11 2.1 -DCLI11_BUILD_TESTS=OFF -DCLI11_BUILD_EXAMPLES=OFF
                           -DCLI11_BUILD_DOCS=OFF)
oxbench_find_small_library(fmt 9.1 -DFMT_TEST=OFF -DFMT_DOC=OFF)
oxbench_find_small_library(nlohmann_json 3.10 -DJSON_BuildTests=OFF)
oxbench_find_small_library(tomlplusplus 3.3)
if(BUILD_TESTING)
  oxbench_find_small_library(GTest 1.11)
  if(NOT TARGET GTest::gmock)
    message(FATAL_ERROR "The GoogleTest in ${GTest_DIR} lacks GoogleMock (Debian: libgmock-dev).")
  endif()
endif()

# Not fmt's header-only mode, which would add seconds to compiling every file.
add_library(oxbench_fmt INTERFACE)
target_link_libraries(oxbench_fmt INTERFACE fmt::fmt)
# Only the headers, so that a compute node need not have the shared library.
add_library(oxbench_toml INTERFACE)
target_include_directories(oxbench_toml SYSTEM INTERFACE
                           $<TARGET_PROPERTY:tomlplusplus::tomlplusplus,INTERFACE_INCLUDE_DIRECTORIES>)
