add_library(oxbench_kernels STATIC)
add_library(oxbench::kernels ALIAS oxbench_kernels)
target_include_directories(oxbench_kernels PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
target_link_libraries(oxbench_kernels PUBLIC Kokkos::kokkos $<BUILD_INTERFACE:oxbench_cpu>)
target_compile_features(oxbench_kernels PUBLIC cxx_std_17)

add_subdirectory(gemm)
add_subdirectory(invert)
