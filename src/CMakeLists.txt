add_subdirectory(kernels)

# Everything that knows no Kokkos. The host compiler builds it, for any processor.
add_library(
  oxbench_core OBJECT
  app/burn_in_run.cpp
  app/command_line.cpp
  app/info.cpp
  app/list.cpp
  app/program.cpp
  app/progress.cpp
  app/recorder.cpp
  app/run.cpp
  app/signals.cpp
  app/startup.cpp
  app/watchdog.cpp
  harness/session.cpp
  study/deck.cpp
  study/option_files.cpp
  study/options.cpp
  study/passes.cpp
  study/plan.cpp
  study/request.cpp
  study/sizing.cpp
  study/values.cpp
  measure/admission.cpp
  measure/burn_in.cpp
  measure/call.cpp
  measure/deadline.cpp
  measure/failure.cpp
  measure/measure.cpp
  measure/monitor.cpp
  measure/sampler.cpp
  measure/setup.cpp
  measure/statistics.cpp
  measure/trial.cpp
  results/atomic_file.cpp
  results/console.cpp
  results/hdf5.cpp
  results/inventory.cpp
  results/printer.cpp
  results/provenance.cpp
  results/results.cpp
  results/store.cpp
  results/table.cpp
  backends/nvml.cpp
  machine/core_usage.cpp
  machine/host_blas.cpp
  machine/machine.cpp
  machine/memory.cpp
  machine/program_checksum.cpp
  machine/rapl.cpp
  machine/sharing.cpp
  machine/threads.cpp
  machine/topology.cpp
  parallel/board.cpp
  parallel/communicator.cpp
  model/fact.cpp
  model/registry.cpp
  model/row.cpp
  model/text.cpp)
# It changes with each commit, so it stays out of a unity build's larger files.
set(build_facts "${PROJECT_BINARY_DIR}/generated/build_facts.cpp")
target_sources(oxbench_core PRIVATE "${build_facts}")
set_property(SOURCE "${build_facts}" PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
add_dependencies(oxbench_core oxbench_commit)
target_include_directories(oxbench_core PUBLIC .)
# None of it is hot, and it compiles twice as fast this way.
target_compile_options(oxbench_core PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(
  oxbench_core
  PUBLIC oxbench_fmt HDF5::HDF5
  PRIVATE oxbench_toml CLI11::CLI11 nlohmann_json::nlohmann_json MPI::MPI_CXX
          hwloc::hwloc Threads::Threads ${CMAKE_DL_LIBS})
if(OXBENCH_HIP)
  target_compile_options(oxbench_core PRIVATE "SHELL:-x c++") # hipcc takes every file for HIP
endif()
if(OXBENCH_OPENMP)
  target_link_libraries(oxbench_core PRIVATE OpenMP::OpenMP_CXX)
endif()

# These use Kokkos, but hold no timed loop, so they too are built for any processor.
add_library(oxbench_backends OBJECT backends/executor.cpp backends/host.cpp measure/comparison.cpp
                                    measure/default_check.cpp measure/workload.cpp)
if(device_backend)
  string(TOLOWER backends/${device_backend}.cpp device_file)
  target_sources(oxbench_backends PRIVATE ${device_file})
endif()
target_link_libraries(oxbench_backends PRIVATE Kokkos::kokkos oxbench_vendor_libraries)
target_include_directories(oxbench_backends PRIVATE .)

add_subdirectory(benchmarks)

# The whole program but main, for the tests too. A linker keeps the first copy of an inline
# function, such as one of std::vector's, so the code for the compute nodes' processor comes last.
add_library(oxbench_program INTERFACE)
foreach(part core backends workloads)
  target_sources(oxbench_program INTERFACE $<TARGET_OBJECTS:oxbench_${part}>)
  target_link_libraries(oxbench_program INTERFACE oxbench_${part})
endforeach()

add_executable(oxbench app/main.cpp)
target_link_libraries(oxbench PRIVATE oxbench_program)
add_subdirectory(profile)

# The same as a library, for a program with kernels of its own. It is linked as ours is.
add_library(oxbench_harness STATIC)
add_library(oxbench::harness ALIAS oxbench_harness)
target_link_libraries(oxbench_harness PUBLIC oxbench::kernels $<BUILD_INTERFACE:MPI::MPI_CXX>
                                      PRIVATE $<BUILD_INTERFACE:oxbench_program>)
target_link_options(oxbench_harness INTERFACE ${link_options})
add_dependencies(oxbench oxbench_harness) # so that all can be installed once oxbench is built
