# Each of these folders has a file of its own name, with a function of that name which returns the
# descriptions of its kernels.
set(benchmarks vectors gemm invert probes network memtest)

list(TRANSFORM benchmarks REPLACE ".+" "\\0/\\0.cpp" OUTPUT_VARIABLE sources)
add_library(oxbench_benchmarks OBJECT ${sources})
target_link_libraries(oxbench_benchmarks PRIVATE oxbench::kernels MPI::MPI_CXX)

# The same files again, for the reason that benchmarks.cpp gives. The first build has any warnings.
add_library(oxbench_descriptions OBJECT ${sources})
target_link_libraries(oxbench_descriptions PRIVATE oxbench::kernels MPI::MPI_CXX)
target_compile_definitions(oxbench_descriptions PRIVATE OXBENCH_DESCRIPTIONS_ONLY benchmarks=descriptions)
target_compile_options(oxbench_descriptions PRIVATE -w)
set_target_properties(oxbench_descriptions PROPERTIES OXBENCH_ANY_CPU ON EXPORT_COMPILE_COMMANDS OFF)

list(JOIN benchmarks "," names)
set_property(SOURCE benchmarks.cpp TARGET_DIRECTORY oxbench_core
             PROPERTY COMPILE_DEFINITIONS "OXBENCH_BENCHMARKS=${names}")

# What the benchmarks need that knows no Kokkos.
target_sources(
  oxbench_core
  PRIVATE benchmarks.cpp
          gemm/grid.cpp
          gemm/summa.cpp
          network/rounds.cpp
          invert/accuracy.cpp
          invert/command.cpp
          invert/files/cells.cpp
          invert/files/declarations.cpp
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
