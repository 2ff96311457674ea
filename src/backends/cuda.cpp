// The CUDA backend, with cuBLAS and cuSOLVER.
#include <cublasLt.h>
#include <cublas_v2.h>
#ifdef OXBENCH_HAVE_CUSOLVER
#include <cusolverDn.h>
#endif

#include <array>
#include <cctype>
#include <cstdio>
#include <map>
#include <tuple>

#include "backends/kokkos_executor.hpp"
#include "backends/nvml.hpp"
#include "machine/build_facts.hpp"
#include "machine/vendor_variables.hpp"
#include "parallel/job.hpp"

namespace oxbench {
namespace {

using Kokkos::Cuda;

void require(cudaError_t result) {
  if (result == cudaSuccess) return;
  throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(result));
}

void require(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw std::runtime_error(std::string("cuBLAS: ") + cublasGetStatusString(status));
}

GpuLanes lanes_of(int capability) {
  // From the table of instruction throughput in NVIDIA's CUDA programming guide.
  switch (capability) {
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

std::shared_ptr<void> work_space(std::size_t bytes, Memory where = Memory::backend) {
  return executor(Backend::cuda).allocate("oxbench::vendor::work", bytes, where);
}

#ifdef OXBENCH_HAVE_CUSOLVER
void require(cusolverStatus_t status) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  throw std::runtime_error("cuSOLVER failed with status " + std::to_string(status));
}

template <class T>
std::function<void(const void*, void*)> make_inversion(Index n) {
  static cusolverDnHandle_t solver = nullptr;
  static cusolverDnParams_t options = nullptr;
  if (solver == nullptr) {
    require(cusolverDnCreate(&solver));
    require(cusolverDnSetStream(solver, instance<Cuda>().cuda_stream()));
    require(cusolverDnCreateParams(&options));
  }
  const cudaDataType type = for_type<T>(CUDA_R_64F, CUDA_R_32F);
  const auto factors = work_space(n * n * sizeof(T));
  const auto pivots_and_info = work_space((n + 1) * sizeof(std::int64_t));
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  require(cusolverDnXgetrf_bufferSize(solver, options, n, n, type, factors.get(), n, type,
                                      &device_bytes, &host_bytes));
  return [=, work = work_space(device_bytes), host_work = work_space(host_bytes, Memory::host)](
             const void* matrix, void* inverse) {
    auto* const pivots = static_cast<std::int64_t*>(pivots_and_info.get());
    auto* const info = reinterpret_cast<int*>(pivots + n);
    prepare_to_solve<Cuda>(n, static_cast<const T*>(matrix), static_cast<T*>(factors.get()),
                           static_cast<T*>(inverse));
    require(cusolverDnXgetrf(solver, options, n, n, type, factors.get(), n, pivots, type,
                             work.get(), device_bytes, host_work.get(), host_bytes, info));
    require(cusolverDnXgetrs(solver, options, CUBLAS_OP_N, n, n, type, factors.get(), n, pivots,
                             type, inverse, n, info));
  };
}
#endif

constexpr std::size_t work_space_bytes = std::size_t{32} << 20U;  // NVIDIA's advice for Hopper

// One shape of 8-bit GEMM in cuBLASLt, with A transposed. Its "fast accumulation" for f8 stays off,
// since that does not sum in f32.
class EightBitGemm {
 public:
  EightBitGemm(cublasLtHandle_t library, Type type, const Shape& shape)
      : integer_(type == Type::i8) {
    const cudaDataType sum = integer_ ? CUDA_R_32I : CUDA_R_32F;
    // CUDA_R_8F_E4M3, which CUDA names only from 11.8 on.
    const cudaDataType factor = integer_ ? CUDA_R_8I : static_cast<cudaDataType>(28);
    const cublasOperation_t transposed = CUBLAS_OP_T;
    require(
        cublasLtMatmulDescInit(&product_, integer_ ? CUBLAS_COMPUTE_32I : CUBLAS_COMPUTE_32F, sum));
    require(cublasLtMatmulDescSetAttribute(&product_, CUBLASLT_MATMUL_DESC_TRANSA, &transposed,
                                           sizeof(transposed)));
    require(cublasLtMatrixLayoutInit(&a_, factor, shape.k, shape.m, shape.k));
    require(cublasLtMatrixLayoutInit(&b_, factor, shape.k, shape.n, shape.k));
    require(cublasLtMatrixLayoutInit(&c_, sum, shape.m, shape.n, shape.m));

    cublasLtMatmulPreferenceOpaque_t wishes{};
    require(cublasLtMatmulPreferenceInit(&wishes));
    require(cublasLtMatmulPreferenceSetAttribute(&wishes, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                                 &work_space_bytes, sizeof(work_space_bytes)));
    const std::uint32_t alignment = 128;  // Kokkos', or a piece's within such an array
    for (const auto matrix :
         {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
          CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES})
      require(cublasLtMatmulPreferenceSetAttribute(&wishes, matrix, &alignment, sizeof(alignment)));
    int found = 0;
    cublasLtMatmulAlgoGetHeuristic(library, &product_, &a_, &b_, &c_, &c_, &wishes, 1, &chosen_,
                                   &found);
    if (found == 0) throw CannotRun("cuBLASLt has no kernel for this type and shape on this GPU");
  }

  void run(cublasLtHandle_t library, cudaStream_t stream, const void* a, const void* b, double beta,
           void* c, void* work) {
    const auto with = [&](auto one) {
      const auto old = decltype(one)(beta);
      return cublasLtMatmul(library, &product_, &one, a, &a_, b, &b_, &old, c, &c_, c, &c_,
                            &chosen_.algo, work, work_space_bytes, stream);
    };
    require(integer_ ? with(1) : with(1.0F));
  }

 private:
  bool integer_;
  cublasLtMatmulDescOpaque_t product_{};
  cublasLtMatrixLayoutOpaque_t a_{}, b_{}, c_{};
  cublasLtMatmulHeuristicResult_t chosen_{};
};

class CudaBlas : public Blas {
 public:
  // A handle for each stream, with a work space of its own. Otherwise streams would share one, and
  // a graph would allocate another for each call.
  Describe prepare(Routine routine, Type type) override {
    if (routine == Routine::gemm) require_unchanged_arithmetic("cuBLAS", type);
    for (int stream = 0; stream < stream_count; ++stream) {
      if (work_spaces_[stream]) continue;
      // Kokkos aligns it to 128 bytes. Without 256, cuBLAS takes slower kernels, and says nothing.
      std::size_t room = work_space_bytes + 256;
      const auto memory = work_space(room);
      void* aligned = memory.get();
      std::align(256, work_space_bytes, aligned, room);
      require(cublasCreate(&handles_[stream]));
      require(cublasSetStream(handles_[stream], instance<Cuda>(stream).cuda_stream()));
      require(cublasSetWorkspace(handles_[stream], aligned, work_space_bytes));
      work_spaces_[stream] = {memory, aligned};
    }
    return [type](Row& row) {
      row.implementation = wants_a_transposed(type) ? "cuBLASLt, A transposed" : "cuBLAS";
    };
  }

  void axpy(int stream, Type type, int n, double alpha, const void* x, void* y) override {
    require(with_real_type(type, [&](auto factor) {
      using T = decltype(factor);
      factor = T(alpha);
      return for_type<T>(cublasDaxpy, cublasSaxpy)(
          handles_[stream], n, &factor, static_cast<const T*>(x), 1, static_cast<T*>(y), 1);
    }));
  }

  // With a pointer that the device can write to, cuBLAS does not wait for its result.
  void dot(int stream, Type type, int n, const void* a, const void* b, void* sum) override {
    cublasSetPointerMode(handles_[stream], CUBLAS_POINTER_MODE_DEVICE);
    const cublasStatus_t status = with_real_type(type, [&](auto zero) {
      using T = decltype(zero);
      return for_type<T>(cublasDdot, cublasSdot)(handles_[stream], n, static_cast<const T*>(a), 1,
                                                 static_cast<const T*>(b), 1, static_cast<T*>(sum));
    });
    cublasSetPointerMode(handles_[stream], CUBLAS_POINTER_MODE_HOST);
    require(status);
  }

  void gemm(int stream, Type type, const Shape& shape, const void* a, const void* b, double beta,
            void* c) override {
    if (wants_a_transposed(type)) {
      auto* const library =
          reinterpret_cast<cublasLtHandle_t>(handles_[stream]);  // as NVIDIA allows
      const std::tuple key(type, shape.m, shape.n, shape.k);
      return eight_bit_gemms_.try_emplace(key, library, type, shape)
          .first->second.run(library, instance<Cuda>(stream).cuda_stream(), a, b, beta, c,
                             work_spaces_[stream].get());
    }
    const int m = int(shape.m), n = int(shape.n), k = int(shape.k);
    require(with_real_type(traits(type).accumulator, [&](auto zero) {
      using Sum = decltype(zero);
      const Sum factors[] = {1, Sum(beta)};
      if (type == traits(type).accumulator) {
        return for_type<Sum>(cublasDgemm, cublasSgemm)(
            handles_[stream], CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, &factors[0],
            static_cast<const Sum*>(a), m, static_cast<const Sum*>(b), k, &factors[1],
            static_cast<Sum*>(c), m);
      }
      const bool tf32 = type == Type::tf32;
      const cudaDataType factor =
          tf32 ? CUDA_R_32F : (type == Type::f16 ? CUDA_R_16F : CUDA_R_16BF);
      return cublasGemmEx(handles_[stream], CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, &factors[0], a,
                          factor, m, b, factor, k, &factors[1], c, CUDA_R_32F, m,
                          tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F,
                          CUBLAS_GEMM_DEFAULT);
    }));
  }

  bool has_matrix_units() const override { return true; }

  void copy(int stream, const void* from, void* to, std::size_t bytes) override {
    copy_bytes<Cuda, Cuda>(instance<Cuda>(stream), to, from, bytes);
  }

  Inversion inversion([[maybe_unused]] const Case& c) override {
#ifdef OXBENCH_HAVE_CUSOLVER
    require_unchanged_arithmetic("cuBLAS", c.type);
    return {
        c.type == Type::f64 ? make_inversion<double>(c.shape.n) : make_inversion<float>(c.shape.n),
        [](Row& row) { row.implementation = "cuSOLVER getrf + getrs"; }};
#else
    throw CannotRun("this build has no cuSOLVER");
#endif
  }

  void release() { work_spaces_ = {}; }

 private:
  std::array<cublasHandle_t, stream_count> handles_{};
  std::array<std::shared_ptr<void>, stream_count> work_spaces_;
  std::map<std::tuple<Type, Index, Index, Index>, EightBitGemm> eight_bit_gemms_;
};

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

  void take_gpu(const std::optional<Gpu>& gpu, const std::string& why_none) override {
    if (!gpu) throw no_usable_gpu("CUDA", why_none);
    const auto dotted = [](int both) {
      return std::to_string(both / 10) + '.' + std::to_string(both % 10);
    };
    const int built = std::stoi(build_facts().gpu_arch);
    const int found = 10 * gpu->major + gpu->minor;
    older_build_ = built < found;
    runs_ptx_ = built / 10 < gpu->major;
    if (built > found ||
        (runs_ptx_ && !(kernels::detail::kokkos_runs_on_later_gpus && driver_compiles_for(*gpu)))) {
      throw RunError("this build is for compute capability " + dotted(built) + ", and the " +
                     gpu->name + " has " + dotted(found) +
                     ".\n  Build again with -DOXBENCH_GPU_ARCH=" + std::to_string(found) + '.');
    }
    uuid_ = gpu->uuid;
  }

  // None is the default stream, which cannot be recorded and would serialise the others.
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
  CudaBlas blas_;
};

}  // namespace

template <>
Executor& executor_of<Cuda>() {
  static CudaExecutor executor;
  return executor;
}

}  // namespace oxbench
