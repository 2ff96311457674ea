add_subdirectory(kernels)

# Everything that knows no Kokkos. The host compiler builds it, for any processor.
add_library(
  oxbench_core OBJECT
  app/command_line.cpp
  app/info.cpp
  app/invert.cpp
  app/invert_accuracy.cpp
  app/job.cpp
  app/list.cpp
  app/program.cpp
  app/progress.cpp
  app/run.cpp
  app/signals.cpp
  app/startup.cpp
  matrix_io/cells.cpp
  matrix_io/declarations.cpp
  matrix_io/delimited.cpp
  matrix_io/hdf5_matrix.cpp
  matrix_io/lines.cpp
  matrix_io/matrix.cpp
  matrix_io/matrix_file.cpp
  matrix_io/matrix_market.cpp
  matrix_io/number.cpp
  matrix_io/text.cpp
  study/deck.cpp
  study/options.cpp
  study/passes.cpp
  study/plan.cpp
  study/request.cpp
  study/sizing.cpp
  study/values.cpp
  measure/admission.cpp
  measure/call.cpp
  measure/measure.cpp
  measure/sampler.cpp
  measure/statistics.cpp
  results/atomic_file.cpp
  results/console.cpp
  results/hdf5.cpp
  results/printer.cpp
  results/provenance.cpp
  results/results.cpp
  results/store.cpp
  results/table.cpp
  workloads/make_workload.cpp
  workloads/summa.cpp
  machine/build_facts.cpp
  machine/core_usage.cpp
  machine/gpu.cpp
  machine/host_blas.cpp
  machine/machine.cpp
  machine/memory.cpp
  machine/nvml.cpp
  machine/sharing.cpp
  machine/threads.cpp
  machine/topology.cpp
  parallel/communicator.cpp
  parallel/heartbeat.cpp
  parallel/partition.cpp
  model/fact.cpp
  model/kernel.cpp
  model/probes.cpp
  model/row.cpp
  model/text.cpp)
target_include_directories(oxbench_core PUBLIC .)
# None of it is hot, and it compiles twice as fast this way.
target_compile_options(oxbench_core PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(
  oxbench_core
  PUBLIC oxbench_fmt HDF5::HDF5
  PRIVATE oxbench_build_config oxbench_toml CLI11::CLI11 nlohmann_json::nlohmann_json MPI::MPI_CXX
          hwloc::hwloc Threads::Threads ${CMAKE_DL_LIBS})
if(OXBENCH_OPENMP)
  target_link_libraries(oxbench_core PRIVATE OpenMP::OpenMP_CXX)
endif()
if(OXBENCH_CUDA)
  target_link_libraries(oxbench_core PRIVATE CUDA::cudart)
  set_property(SOURCE machine/build_facts.cpp machine/gpu.cpp APPEND PROPERTY COMPILE_DEFINITIONS OXBENCH_CUDA)
endif()
if("SERIAL" IN_LIST Kokkos_DEVICES)
  set_property(SOURCE machine/build_facts.cpp APPEND PROPERTY COMPILE_DEFINITIONS OXBENCH_SERIAL)
endif()

add_library(
  oxbench_workloads STATIC
  workloads/executor.cpp
  workloads/gemm.cpp
  workloads/invert.cpp
  workloads/invert_vendor.cpp
  workloads/probes/probes.cpp
  workloads/validation.cpp
  workloads/vectors.cpp
  workloads/vendor.cpp)
target_link_libraries(oxbench_workloads PRIVATE oxbench::kernels oxbench_vendor_libraries)

# The whole program but main, for the tests too. The core comes first, so that of a template that
# both instantiate, the linker keeps the copy that runs on any processor.
add_library(oxbench_program INTERFACE)
target_sources(oxbench_program INTERFACE $<TARGET_OBJECTS:oxbench_core>)
target_link_libraries(oxbench_program INTERFACE oxbench_core oxbench_workloads)

add_executable(oxbench app/main.cpp)
target_link_libraries(oxbench PRIVATE oxbench_program)
