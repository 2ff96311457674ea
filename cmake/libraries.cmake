# Provides the libraries other than Kokkos and the vendors'.

find_package(Threads REQUIRED)
if(OXBENCH_OPENMP)
  find_package(OpenMP REQUIRED COMPONENTS CXX)
endif()
set(MPI_CXX_SKIP_MPICXX ON CACHE BOOL "Only MPI's C interface is used")
find_package(MPI REQUIRED COMPONENTS CXX)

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
add_library(hwloc::hwloc UNKNOWN IMPORTED)
set_target_properties(hwloc::hwloc PROPERTIES IMPORTED_LOCATION "${hwloc_LIBRARY}"
                                              INTERFACE_INCLUDE_DIRECTORIES "${hwloc_INCLUDE_DIR}")

find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(GTest REQUIRED)
add_library(oxbench_fmt INTERFACE)
target_link_libraries(oxbench_fmt INTERFACE fmt::fmt-header-only)
add_library(oxbench_toml INTERFACE)
