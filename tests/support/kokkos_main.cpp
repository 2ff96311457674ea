#include <gtest/gtest.h>

#include <algorithm>
#include <iostream>
#include <thread>

#include "kernels/compat.hpp"

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
#ifdef KOKKOS_ENABLE_CUDA
  if (int count = 0; cudaGetDeviceCount(&count) != cudaSuccess || count == 0) {
    std::cout << "Skipped: there is no usable GPU, and a CUDA build cannot start without one.\n";
    return 0;
  }
#endif
  // Three, where there are as many cores, since they divide few sizes evenly.
  const auto threads = std::clamp(std::thread::hardware_concurrency(), 2U, 3U);
  oxbench::kernels::initialize_kokkos(int(threads), 0);
  const int status = RUN_ALL_TESTS();
  Kokkos::finalize();
  return status;
}
