// The CUDA backend, for NVIDIA's GPUs.
#include <array>
#include <cstdio>

#include "backends/cuda_blas.hpp"
#include "backends/nvml.hpp"
#include "machine/build_facts.hpp"
#include "parallel/job.hpp"

namespace oxbench {
namespace {

using Kokkos::Cuda;

void require(cudaError_t result) {
  if (result == cudaSuccess) return;
  throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(result));
}

GpuLanes lanes_of(int capability) {
  // From the table of instruction throughput in NVIDIA's CUDA programming guide.
  if (capability == 70 || capability == 80) return {32, 64, 64};
  if (capability == 75) return {2, 64, 64};
  if (capability == 86 || capability == 89) return {2, 128, 64};
  if (capability == 90) return {64, 128, 64};
  return {};
}

std::string uuid_text(const cudaUUID_t& uuid) {
  std::string text = "GPU";
  for (int i = 0; i < 16; ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    const auto byte = static_cast<unsigned char>(uuid.bytes[i]);
    for (const int digit : {byte / 16, byte % 16}) text += "0123456789abcdef"[digit];
  }
  return text;
}

Gpu describe_gpu(int index) {
  cudaDeviceProp device{};
  cudaGetDeviceProperties(&device, index);
  const auto kilohertz = [&](cudaDeviceAttr clock) {
    int value = 0;
    cudaDeviceGetAttribute(&value, clock, index);
    return double(value);
  };
  std::array<char, 40> address{};
  std::snprintf(address.data(), address.size(), "%04x:%02x:%02x.0", device.pciDomainID,
                device.pciBusID, device.pciDeviceID);
  const double bytes_per_clock = 2.0 * device.memoryBusWidth / 8;  // double data rate
  Gpu gpu{index,
          device.name,
          uuid_text(device.uuid),
          nvml::driver_version(),
          device.major,
          device.minor,
          device.multiProcessorCount,
          double(device.l2CacheSize),
          double(device.totalGlobalMem),
          kilohertz(cudaDevAttrClockRate) / 1e3,
          kilohertz(cudaDevAttrMemoryClockRate) * bytes_per_clock / 1e6,
          lanes_of(10 * device.major + device.minor),
          cpus_near(address.data())};
  gpu.shares_host_memory = device.integrated != 0;
  return gpu;
}

__global__ void empty_kernel() {}

// For a later generation, the driver compiles the build's PTX. A build for sm_90a has none, and a
// driver cannot read that of a newer toolkit.
bool driver_compiles_for(const Gpu& gpu) {
  cudaFuncAttributes attributes{};
  return cudaSetDevice(gpu.index) == cudaSuccess &&
         cudaFuncGetAttributes(&attributes, empty_kernel) == cudaSuccess;
}

class CudaExecutor : public KokkosExecutor<Cuda> {
 public:
  void find_gpus(Devices& devices) const override {
    int count = 0;
    if (const cudaError_t error = cudaGetDeviceCount(&count); error != cudaSuccess) {
      int driver = 0;
      cudaDriverGetVersion(&driver);
      devices.why_no_gpu = driver == 0 ? "no NVIDIA driver is loaded" : cudaGetErrorString(error);
      return;
    }
    for (int index = 0; index < count; ++index) devices.gpus.push_back(describe_gpu(index));
  }

  void take_gpu(const Gpu& gpu) override {
    const auto dotted = [](int both) {
      return std::to_string(both / 10) + '.' + std::to_string(both % 10);
    };
    const int built = std::stoi(build_facts().gpu_arch);
    const int found = 10 * gpu.major + gpu.minor;
    older_build_ = built < found;
    runs_ptx_ = built / 10 < gpu.major;
    if (built > found ||
        (runs_ptx_ && !(kernels::detail::kokkos_runs_on_later_gpus && driver_compiles_for(gpu)))) {
      throw RunError("this build is for compute capability " + dotted(built) + ", and the " +
                     gpu.name + " has " + dotted(found) +
                     ".\n  Build again with -DOXBENCH_GPU_ARCH=" + std::to_string(found) + '.');
    }
    uuid_ = gpu.uuid;
  }

  // The default stream is not used: it cannot be recorded, and would serialise the others.
  void start() override {
    for (int count = 0; count < stream_count; ++count) {
      cudaStream_t stream = nullptr;
      require(cudaStreamCreate(&stream));
      detail::instances<Cuda>().emplace_back(stream);
    }
  }

  void stop() override {
    blas_.release();
    KokkosExecutor::stop();
  }

  void enter_thread() override { require(cudaSetDevice(instance<Cuda>().cuda_device())); }
  void fence_all() override { require(cudaDeviceSynchronize()); }

  bool idle(int stream) override {
    return cudaStreamQuery(instance<Cuda>(stream).cuda_stream()) != cudaErrorNotReady;
  }

  bool mpi_takes_memory() const override {
    return mpi_takes_memory_of(Backend::cuda) && kernels::detail::device_memory_is_exportable;
  }

  bool built_for_older_gpu() const override { return older_build_; }
  bool compiles_at_launch() const override { return runs_ptx_; }
  bool has_graphs() const override { return true; }

  // Stream capture records the ordinary launches; Kokkos' Graph would need each kernel again.
  Action record(const Action& launches) override {
    cudaStream_t stream = instance<Cuda>().cuda_stream();
    cudaGraph_t graph = nullptr;
    require(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    std::string failure;
    try {
      launches();
    } catch (const std::exception& error) {
      failure = error.what();
    }
    const cudaError_t ended = cudaStreamEndCapture(stream, &graph);
    const std::shared_ptr<CUgraph_st> recorded(graph, cudaGraphDestroy);
    if (ended != cudaSuccess || !failure.empty()) {
      forget_error();
      throw CannotRun(
          "the launch cannot be recorded in a graph, as when it waits, allocates or "
          "leaves its instance: " +
          (failure.empty() ? cudaGetErrorString(ended) : failure));
    }
    std::size_t nodes = 0;
    require(cudaGraphGetNodes(graph, nullptr, &nodes));
    if (nodes == 0) return {};
    cudaGraphExec_t executable = nullptr;
    require(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    const std::shared_ptr<CUgraphExec_st> replay(executable, cudaGraphExecDestroy);
    return [replay, stream] { require(cudaGraphLaunch(replay.get(), stream)); };
  }

  double free_bytes() const override {
    std::size_t free = 0;
    std::size_t total = 0;
    cudaMemGetInfo(&free, &total);
    return double(free);
  }

  GpuState gpu_state() const override { return nvml::state(uuid_); }
  double gpu_joules() const override { return nvml::joules(uuid_); }
  void wait_until_unthrottled() const override { nvml::wait_until_unthrottled(uuid_); }
  Blas& blas() override { return blas_; }

 private:
  void forget_error() override { cudaGetLastError(); }

  std::string uuid_;
  bool older_build_ = false, runs_ptx_ = false;
  cublas::CudaBlas blas_;
};

}  // namespace

template <>
Executor& executor_of<Cuda>() {
  static CudaExecutor executor;
  return executor;
}

}  // namespace oxbench
