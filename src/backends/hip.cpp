// The HIP backend, for AMD's GPUs. It has been compiled and linked, but has never run.
#include <array>

#include "backends/device_blas.hpp"
#include "machine/build_facts.hpp"
#include "parallel/job.hpp"
#ifdef OXBENCH_HAVE_ROCBLAS
#include "backends/roc_blas.hpp"
#endif

namespace oxbench {
namespace {

using Hip = Kokkos::DefaultExecutionSpace;

void require(hipError_t result) {
  if (result == hipSuccess) return;
  throw std::runtime_error(std::string("HIP: ") + hipGetErrorString(result));
}

// The memory's nominal rate is left out: its transfers in a clock differ between generations.
Gpu describe_gpu(int index) {
  hipDeviceProp_t device{};
  require(hipGetDeviceProperties(&device, index));
  std::array<char, 40> address{};
  require(hipDeviceGetPCIBusId(address.data(), int(address.size()), index));
  int driver = 0;
  require(hipDriverGetVersion(&driver));
  const std::string target = device.gcnArchName;  // such as gfx90a:sramecc+:xnack-

  Gpu gpu;
  gpu.index = index;
  gpu.architecture = target.substr(0, target.find(':'));
  gpu.name = device.name[0] != 0 ? device.name : gpu.architecture;
  // Not every AMD GPU has a UUID.
  gpu.uuid = "GPU-" + host_name() + "-" + address.data();
  gpu.driver = std::to_string(driver);
  gpu.multiprocessors = device.multiProcessorCount;
  gpu.l2_bytes = device.l2CacheSize;
  // HIP does not report the Infinity Cache behind it, which is 256 MiB at its largest.
  if (gpu.architecture.rfind("gfx90", 0) != 0) gpu.last_cache_bytes = 256U << 20U;
  gpu.memory_bytes = double(device.totalGlobalMem);
  gpu.max_clock_mhz = device.clockRate / 1e3;
  gpu.shares_host_memory = device.integrated != 0;
  gpu.near_cpus = cpus_near(address.data());
  return gpu;
}

class HipExecutor : public KokkosExecutor<Hip> {
 public:
  void find_gpus(Devices& devices) const override {
    devices.variables = {"ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"};
    int count = 0;
    const hipError_t error = hipGetDeviceCount(&count);
    devices.why_no_gpu = error == hipSuccess ? "HIP finds none" : hipGetErrorString(error);
    for (int index = 0; error == hipSuccess && index < count; ++index)
      devices.gpus.push_back(describe_gpu(index));
  }

  void take_gpu(const Gpu& gpu) override {
    if (gpu.architecture == build_facts().gpu_arch) return;
    throw RunError("this build is for " + build_facts().gpu_arch + ", and the " + gpu.name +
                   " is " + gpu.architecture +
                   ".\n  Build again with -DOXBENCH_GPU_ARCH=" + gpu.architecture + '.');
  }

  void start() override {
    for (int count = 0; count < stream_count; ++count) {
      hipStream_t stream = nullptr;
      require(hipStreamCreate(&stream));
      detail::instances<Hip>().emplace_back(stream);
    }
  }

  void enter_thread() override { require(hipSetDevice(instance<Hip>().hip_device())); }
  void fence_all() override { require(hipDeviceSynchronize()); }

  bool idle(int stream) override {
    return hipStreamQuery(instance<Hip>(stream).hip_stream()) != hipErrorNotReady;
  }

  bool mpi_takes_memory() const override { return mpi_takes_memory_of(Backend::hip); }

  double free_bytes() const override {
    std::size_t free = 0;
    std::size_t total = 0;
    require(hipMemGetInfo(&free, &total));
    return double(free);
  }

  Blas& blas() override { return blas_; }

 private:
  void forget_error() override { static_cast<void>(hipGetLastError()); }

#ifdef OXBENCH_HAVE_ROCBLAS
  RocBlas blas_;
#else
  AbsentBlas<Hip> blas_{"rocBLAS"};
#endif
};

}  // namespace

template <>
Executor& executor_of<Hip>() {
  static HipExecutor executor;
  return executor;
}

}  // namespace oxbench
