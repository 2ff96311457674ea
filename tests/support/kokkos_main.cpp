#include <gtest/gtest.h>

#include <algorithm>
#include <iostream>
#include <thread>

#include "kernels/compat.hpp"

namespace {

bool has_device() {
  [[maybe_unused]] int count = 0;
#if defined(KOKKOS_ENABLE_CUDA)
  return cudaGetDeviceCount(&count) == cudaSuccess && count > 0;
#elif defined(KOKKOS_ENABLE_HIP)
  return hipGetDeviceCount(&count) == hipSuccess && count > 0;
#elif defined(KOKKOS_ENABLE_SYCL)
  return !sycl::device::get_devices().empty();
#else
  return true;
#endif
}

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  if (!has_device()) {
    std::cout << "Skipped: there is no usable GPU, and this build cannot start without one.\n";
    return 0;
  }
  // Three, where there are as many cores, since they divide few sizes evenly.
  const auto threads = std::clamp(std::thread::hardware_concurrency(), 2U, 3U);
  oxbench::kernels::detail::initialize_kokkos(int(threads), -1);
  const int status = RUN_ALL_TESTS();
  Kokkos::finalize();
  return status;
}
