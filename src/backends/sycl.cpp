// The SYCL backend: for Intel's GPUs, and for whatever else SYCL offers, such as a CPU.
#include <algorithm>
#include <iomanip>
#include <sstream>

#include "backends/device_blas.hpp"
#include "parallel/job.hpp"
#ifdef OXBENCH_HAVE_ONEMKL
#include "backends/onemkl_blas.hpp"
#endif

namespace oxbench {
namespace {

using Sycl = Kokkos::DefaultExecutionSpace;
namespace info = sycl::info::device;
namespace intel = sycl::ext::intel::info::device;

// Intel's UUID is made of the model and the PCI address, so every node has the same ones.
std::string identity(const sycl::device& device, int index) {
  const std::string prefix = (device.is_gpu() ? "GPU-" : "device-") + host_name() + "-";
  if (!device.is_gpu() || !device.has(sycl::aspect::ext_intel_device_info_uuid))
    return prefix + std::to_string(index);
  std::ostringstream text;
  text << prefix << std::hex << std::setfill('0');
  for (const unsigned byte : device.get_info<intel::uuid>()) text << std::setw(2) << byte;
  return text.str();
}

Gpu describe(const sycl::device& device, int index) {
  Gpu gpu;
  gpu.index = index;
  gpu.kind = device.is_gpu() ? Device::gpu : Device::other;
  gpu.shares_host_memory = !device.is_gpu();
  gpu.name = device.get_info<info::name>();
  gpu.name.erase(gpu.name.find_last_not_of(' ') + 1);
  gpu.uuid = identity(device, std::max(index, 0));
  gpu.driver = device.get_info<info::driver_version>();
  gpu.multiprocessors = int(device.get_info<info::max_compute_units>());
  gpu.l2_bytes = double(device.get_info<info::global_mem_cache_size>());
  gpu.memory_bytes = double(device.get_info<info::global_mem_size>());
  gpu.max_clock_mhz = device.get_info<info::max_clock_frequency>();
  if (device.has(sycl::aspect::ext_intel_pci_address))
    gpu.near_cpus = cpus_near(device.get_info<intel::pci_address>());
  return gpu;
}

sycl::queue& queue(int stream = 0) { return kernels::detail::sycl_queue(instance<Sycl>(stream)); }

class SyclExecutor : public KokkosExecutor<Sycl> {
 public:
  // Those on the default device's platform, since a GPU shows on both Level Zero's and OpenCL's.
  void find_gpus(Devices& devices) const override {
    devices.variables = {"ZE_AFFINITY_MASK", "ONEAPI_DEVICE_SELECTOR"};
    devices.why_no_gpu = "SYCL finds no device that this Kokkos takes and that has f64";
    if (sycl::device::get_devices().empty()) return;
    const sycl::device usual;
    const auto add = [&](const sycl::device& device, int index) {
      if (device.get_platform() == usual.get_platform() && device.has(sycl::aspect::fp64))
        devices.gpus.push_back(describe(device, index));
    };
    const std::vector<sycl::device> numbered = kernels::detail::numbered_sycl_devices();
    for (std::size_t index = 0; index < numbered.size(); ++index) add(numbered[index], int(index));
#ifndef KOKKOS_ARCH_INTEL_GPU
    if (numbered.empty()) add(usual, -1);
#endif
  }

  // In the context of Kokkos' own queue, which allocates the arrays.
  void start() override {
    const sycl::queue first = kernels::detail::sycl_queue(Sycl());
    for (int count = 0; count < stream_count; ++count) {
      detail::instances<Sycl>().emplace_back(
          sycl::queue(first.get_context(), first.get_device(), sycl::property::queue::in_order()));
    }
  }

  bool compiles_at_launch() const override { return true; }
  void fence_all() override { Kokkos::fence(); }
  bool idle(int stream) override { return queue(stream).ext_oneapi_empty(); }

  bool mpi_takes_memory() const override {
    return queue().get_backend() == sycl::backend::ext_oneapi_level_zero &&
           mpi_takes_memory_of(Backend::sycl);
  }

  // A device that is no GPU is taken to have its memory in the host's.
  double free_bytes() const override {
    const sycl::device device = queue().get_device();
    if (device.has(sycl::aspect::ext_intel_free_memory))
      return double(device.get_info<intel::free_memory>());
    const auto total = double(device.get_info<info::global_mem_size>());
    return device.is_gpu() ? total : std::min(total, host_memory().available_bytes);
  }

  Blas& blas() override { return blas_; }

 private:
#ifdef OXBENCH_HAVE_ONEMKL
  OneMklBlas blas_;
#else
  AbsentBlas<Sycl> blas_{"oneMKL"};
#endif
};

}  // namespace

template <>
Executor& executor_of<Sycl>() {
  static SyclExecutor executor;
  return executor;
}

}  // namespace oxbench
