#include "machine/gpu.hpp"

#ifdef OXBENCH_CUDA
#include <cuda_runtime_api.h>
#include <fmt/format.h>

#include <fstream>
#endif

namespace oxbench {

GpuLanes gpu_lanes(const Gpu& gpu) {
  // From the table of instruction throughput in NVIDIA's CUDA programming guide.
  switch (10 * gpu.major + gpu.minor) {
    case 70:
    case 80:
      return {32, 64, 64};
    case 75:
      return {2, 64, 64};
    case 86:
    case 89:
      return {2, 128, 64};
    case 90:
      return {64, 128, 64};
    default:
      return {};
  }
}

#ifdef OXBENCH_CUDA
namespace {

std::string uuid_text(const cudaUUID_t& uuid) {
  std::string text = "GPU";
  for (int i = 0; i < 16; ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    text += fmt::format("{:02x}", static_cast<unsigned char>(uuid.bytes[i]));
  }
  return text;
}

Gpu describe(int index) {
  cudaDeviceProp device{};
  cudaGetDeviceProperties(&device, index);
  const auto kilohertz = [&](cudaDeviceAttr clock) {
    int value = 0;
    cudaDeviceGetAttribute(&value, clock, index);
    return double(value);
  };
  std::string near_cpus;
  std::ifstream(fmt::format("/sys/bus/pci/devices/{:04x}:{:02x}:{:02x}.0/local_cpulist",
                            device.pciDomainID, device.pciBusID, device.pciDeviceID)) >>
      near_cpus;
  const double bytes_per_clock = 2.0 * device.memoryBusWidth / 8;  // double data rate
  return {index,
          device.name,
          uuid_text(device.uuid),
          device.major,
          device.minor,
          device.multiProcessorCount,
          double(device.l2CacheSize),
          double(device.totalGlobalMem),
          kilohertz(cudaDevAttrClockRate) / 1e3,
          kilohertz(cudaDevAttrMemoryClockRate) * bytes_per_clock / 1e6,
          cpus_from_text(near_cpus)};
}

}  // namespace

VisibleGpus visible_gpus() {
  int count = 0;
  if (const cudaError_t error = cudaGetDeviceCount(&count); error != cudaSuccess) {
    int driver = 0;
    cudaDriverGetVersion(&driver);
    return {{}, driver == 0 ? "no NVIDIA driver is loaded" : cudaGetErrorString(error)};
  }
  VisibleGpus visible;
  for (int index = 0; index < count; ++index) visible.gpus.push_back(describe(index));
  return visible;
}

double gpu_free_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  cudaMemGetInfo(&free, &total);
  return double(free);
}

#else

VisibleGpus visible_gpus() { return {{}, "this build has no CUDA"}; }
double gpu_free_bytes() { return 0; }

#endif

}  // namespace oxbench
