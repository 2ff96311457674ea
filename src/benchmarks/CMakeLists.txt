add_library(oxbench_workloads OBJECT gemm/workload.cpp invert/workload.cpp memtest/workload.cpp
                                     network/workload.cpp probes/workload.cpp vectors/workload.cpp)
target_link_libraries(oxbench_workloads PRIVATE oxbench::kernels MPI::MPI_CXX)

# The descriptions, and all else that needs no Kokkos.
target_sources(
  oxbench_core
  PRIVATE benchmarks.cpp
          gemm/emulation.cpp
          gemm/gemm.cpp
          gemm/grid.cpp
          gemm/summa.cpp
          memtest/memtest.cpp
          network/network.cpp
          network/rounds.cpp
          probes/probes.cpp
          vectors/vectors.cpp
          invert/invert.cpp
          invert/accuracy.cpp
          invert/command.cpp
          invert/files/cells.cpp
          invert/files/delimited.cpp
          invert/files/hdf5_attributes.cpp
          invert/files/hdf5_matrix.cpp
          invert/files/lines.cpp
          invert/files/matrix.cpp
          invert/files/matrix_file.cpp
          invert/files/matrix_market.cpp
          invert/files/notation.cpp
          invert/files/number.cpp
          invert/files/text.cpp)
