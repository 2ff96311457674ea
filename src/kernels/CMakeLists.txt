add_library(oxbench_kernels STATIC)
add_library(oxbench::kernels ALIAS oxbench_kernels)
target_include_directories(oxbench_kernels PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
target_link_libraries(oxbench_kernels PUBLIC Kokkos::kokkos $<BUILD_INTERFACE:oxbench_cpu>)
target_compile_features(oxbench_kernels PUBLIC cxx_std_17)

# For a user's shared library, such as a Python module. GCC would then stop inlining our functions
# into one another, in case another library replaces them.
set_target_properties(oxbench_kernels PROPERTIES POSITION_INDEPENDENT_CODE ON)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  target_compile_options(oxbench_kernels PRIVATE -fno-semantic-interposition)
endif()

add_subdirectory(gemm)
add_subdirectory(invert)
