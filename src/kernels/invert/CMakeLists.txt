target_sources(oxbench_kernels PRIVATE invert.cpp)
