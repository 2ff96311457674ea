# The C++ tests. Those of the whole program are in e2e/, slurm/ and install/, and run with pytest.

function(oxbench_test_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_include_directories(${name} PRIVATE .)
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES})
endfunction()

add_library(fake_nvml SHARED support/fake_nvml.cpp)
target_include_directories(fake_nvml PRIVATE .)
set_target_properties(fake_nvml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1)

oxbench_test_program(
  core_tests
  SOURCES support/core_main.cpp backends/nvml_test.cpp machine/vendor_variables_test.cpp
          gemm/grid_test.cpp invert/text_test.cpp machine/fillable_test.cpp machine/memory_test.cpp
          machine/core_usage_test.cpp machine/rapl_test.cpp machine/sharing_test.cpp
          machine/topology_test.cpp
          measure/statistics_test.cpp network/rounds_test.cpp results/results_test.cpp
          study/plan_test.cpp study/values_test.cpp
  LIBRARIES oxbench_program fake_nvml GTest::gmock)
oxbench_test_program(
  kernel_tests
  SOURCES support/kokkos_main.cpp kernels/cpu_blocks_test.cpp kernels/emulation_test.cpp
          kernels/gemm_layouts_test.cpp kernels/gemm_test.cpp
          kernels/invert_test.cpp kernels/numbers_test.cpp kernels/threads_test.cpp
          kernels/vectors_test.cpp
  LIBRARIES oxbench::kernels GTest::gtest)
oxbench_test_program(mpi_tests SOURCES parallel/communicator_test.cpp
                     LIBRARIES oxbench_program GTest::gtest)
oxbench_test_program(oxbench_faulty SOURCES support/faulty_main.cpp LIBRARIES oxbench_program)
oxbench_test_program(oxbench_custom SOURCES support/custom_main.cpp LIBRARIES oxbench::harness)
oxbench_test_program(stencil SOURCES ../examples/stencil/stencil.cpp LIBRARIES oxbench::harness)
oxbench_test_program(cg SOURCES ../examples/cg/cg.cpp ../examples/cg/check.cpp
                     ../examples/cg/matrix.cpp LIBRARIES oxbench::harness)
# Debian's Kokkos Kernels has the sparse component. A device's compiler would take minutes over it.
if(kokkos_origin STREQUAL debian AND TARGET Kokkos::kokkoskernels AND NOT device_backend
   AND NOT OXBENCH_SANITIZE)
  target_link_libraries(cg PRIVATE Kokkos::kokkoskernels)
  target_compile_definitions(cg PRIVATE CG_HAVE_KOKKOS_KERNELS)
endif()
oxbench_test_program(gemm_timings SOURCES benchmarks/gemm_timings.cpp LIBRARIES oxbench::kernels)
oxbench_test_program(gemm_layouts SOURCES benchmarks/gemm_layouts.cpp LIBRARIES oxbench::kernels)
set_target_properties(gemm_layouts gemm_timings PROPERTIES EXCLUDE_FROM_ALL ON)
if(OXBENCH_CUDA)
  oxbench_test_program(emulation_beside_cublas SOURCES benchmarks/emulation_beside_cublas.cpp
                       LIBRARIES oxbench::kernels CUDA::cublas)
  set_target_properties(emulation_beside_cublas PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
oxbench_test_program(profiled SOURCES support/profiled_main.cpp
                     LIBRARIES Kokkos::kokkos MPI::MPI_CXX Threads::Threads)

# The fake NVML must win over a real one in LD_LIBRARY_PATH.
target_link_options(core_tests PRIVATE LINKER:--disable-new-dtags)

# Optimising a test takes longer than running it.
target_compile_options(core_tests PRIVATE -O0)
target_compile_options(mpi_tests PRIVATE -O0)
if(NOT OXBENCH_CUDA) # nvcc_wrapper warns of a second -O
  target_compile_options(kernel_tests PRIVATE $<$<CONFIG:Release>:-O1>)
endif()

set(three_ranks ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3)
set(every_kernel
    run --kernel stream,daxpy,gemm,invert,memtest --variant tuned,naive,portable,vendor
    --type f64,f32,i32,f16,bf16,tf32,f8,i8 --size 1,67 --min-time 0 --max-time 0 --force)
add_test(NAME core COMMAND core_tests)
add_test(NAME kernels COMMAND kernel_tests)
add_test(NAME communicator COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 5 $<TARGET_FILE:mpi_tests>)
add_test(NAME every_kernel COMMAND oxbench ${every_kernel} -o one.h5)
add_test(NAME every_kernel_on_three_ranks COMMAND ${three_ranks} $<TARGET_FILE:oxbench>
                                                  ${every_kernel} -o three.h5)

set_tests_properties(kernels every_kernel every_kernel_on_three_ranks
                     PROPERTIES SKIP_REGULAR_EXPRESSION "no usable GPU")
set(mpi_environment
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    ASAN_OPTIONS=detect_leaks=0) # Open MPI never frees what it allocates at the start
set_tests_properties(communicator every_kernel every_kernel_on_three_ranks
                     PROPERTIES ENVIRONMENT "${mpi_environment}")
# An Open MPI job that ends removes the shared folder of sessions under one that starts.
set_tests_properties(core communicator every_kernel every_kernel_on_three_ranks
                     PROPERTIES RESOURCE_LOCK mpi)
