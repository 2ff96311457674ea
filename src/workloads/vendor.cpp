#include "workloads/vendor.hpp"

#ifdef OXBENCH_HAVE_KOKKOS_KERNELS
#include <KokkosBlas1_axpby.hpp>
#include <KokkosBlas1_dot.hpp>
#include <KokkosBlas3_gemm.hpp>
#endif
#ifdef OXBENCH_HAVE_CUBLAS
#include <cublas_v2.h>
#endif

#include <algorithm>
#include <cstring>
#include <map>

#include "machine/host_blas.hpp"
#include "workloads/spaces.hpp"

#ifdef OXBENCH_HAVE_BLAS
extern "C" {
double ddot_(const int* n, const double* x, const int* incx, const double* y, const int* incy);
float sdot_(const int* n, const float* x, const int* incx, const float* y, const int* incy);
void daxpy_(const int* n, const double* alpha, const double* x, const int* incx, double* y,
            const int* incy);
void saxpy_(const int* n, const float* alpha, const float* x, const int* incx, float* y,
            const int* incy);
}
#endif

namespace oxbench {
namespace {

// Of a routine's two forms, the one for T.
template <class T, class ForDouble, class ForFloat>
constexpr auto for_type(ForDouble for_double, ForFloat for_float) {
  return std::get<int(std::is_same_v<T, float>)>(std::pair(for_double, for_float));
}

#ifdef OXBENCH_HAVE_CUBLAS
void require(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) {
    throw std::runtime_error(std::string("cuBLAS: ") + cublasGetStatusString(status));
  }
}

// A handle for each stream, with a work space of its own. Otherwise streams would share one, and a
// graph would allocate another for each call.
cublasHandle_t cublas_on(const Kokkos::Cuda& space) {
  constexpr std::size_t workspace_bytes = std::size_t{32} << 20U;  // NVIDIA's advice for Hopper
  static std::map<cudaStream_t, cublasHandle_t> handles;
  cublasHandle_t& handle = handles[space.cuda_stream()];
  if (handle != nullptr) return handle;
  require(cublasCreate(&handle));
  require(cublasSetStream(handle, space.cuda_stream()));
  void* const workspace =
      Kokkos::kokkos_malloc<Kokkos::CudaSpace>("oxbench::vendor::workspace", workspace_bytes);
  Kokkos::push_finalize_hook([workspace] { Kokkos::kokkos_free<Kokkos::CudaSpace>(workspace); });
  require(cublasSetWorkspace(handle, workspace, workspace_bytes));
  return handle;
}

template <class T>
constexpr cudaDataType cuda_type = std::is_same_v<T, kernels::f16> ? CUDA_R_16F : CUDA_R_16BF;
#endif

// What a call did, as Kokkos tells a profiling tool.
struct Observed {
  bool library = false;  // Kokkos Kernels passed it on, which it does or not without a word
  bool own_kernel = false;
  bool parallel_for = false;
};

Observed observe(const std::function<void()>& call) {
  namespace tools = Kokkos::Tools::Experimental;
  static Observed seen;
  seen = {};
  const auto users_tool = tools::get_callbacks();
  tools::set_callbacks({});
  tools::set_push_region_callback([](const char* region) {
    seen.library = seen.library || std::strstr(region, "[TPL_") != nullptr;
    seen.own_kernel = seen.own_kernel || std::strstr(region, "ETI]") != nullptr;
  });
  tools::set_begin_parallel_for_callback(
      [](const char*, std::uint32_t, std::uint64_t*) { seen.parallel_for = true; });
  call();
  tools::set_callbacks(users_tool);
  return seen;
}

// deep_copy between host arrays runs on the default host space, whichever instance it is given.
// So beside OpenMP, Serial's copy would use every thread.
template <class Space>
constexpr bool is_second_host_space =
    kernels::runs_on_host<Space> && !std::is_same_v<Space, Kokkos::DefaultHostExecutionSpace>;

#ifdef OXBENCH_HAVE_BLAS
constexpr bool has_blas = true;
#else
constexpr bool has_blas = false;
#endif
#ifdef OXBENCH_HAVE_CUBLAS
constexpr bool has_cublas = true;
#else
constexpr bool has_cublas = false;
#endif
template <class Space>
constexpr bool has_library = kernels::runs_on_host<Space> ? has_blas : has_cublas;

#ifdef OXBENCH_HAVE_CUBLAS
template <class T>
void direct_axpy(const Kokkos::Cuda& space, int n, T alpha, const T* x, T* y) {
  require(for_type<T>(cublasDaxpy, cublasSaxpy)(cublas_on(space), n, &alpha, x, 1, y, 1));
}

// With a pointer that the device can write to, cuBLAS does not wait, which halves a short call.
template <class T>
void direct_dot(const Kokkos::Cuda& space, int n, const T* a, const T* b, T* sum) {
  cublasHandle_t handle = cublas_on(space);
  cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE);
  const cublasStatus_t status = for_type<T>(cublasDdot, cublasSdot)(handle, n, a, 1, b, 1, sum);
  cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST);
  require(status);
}

template <class T, class A, class Sum, class C>
void direct_gemm(const Kokkos::Cuda& space, const A& a, const A& b, Sum beta, const C& c) {
  const Sum one = 1;
  const int m = int(c.extent(0)), n = int(c.extent(1)), k = int(a.extent(1));
  const int lda = int(a.stride(1)), ldb = int(b.stride(1)), ldc = int(c.stride(1));
  if constexpr (kernels::is_half<T>) {
    require(cublasGemmEx(cublas_on(space), CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, &one, a.data(),
                         cuda_type<T>, lda, b.data(), cuda_type<T>, ldb, &beta, c.data(),
                         CUDA_R_32F, ldc, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
  } else {
    require(for_type<T>(cublasDgemm, cublasSgemm)(cublas_on(space), CUBLAS_OP_N, CUBLAS_OP_N, m, n,
                                                  k, &one, a.data(), lda, b.data(), ldb, &beta,
                                                  c.data(), ldc));
  }
}
#endif

#ifdef OXBENCH_HAVE_BLAS
constexpr int unit_stride = 1;

template <class Host, class T>
void direct_axpy(const Host& /*space*/, int n, T alpha, const T* x, T* y) {
  for_type<T>(daxpy_, saxpy_)(&n, &alpha, x, &unit_stride, y, &unit_stride);
}

template <class Host, class T>
void direct_dot(const Host& /*space*/, int n, const T* a, const T* b, T* sum) {
  *sum = for_type<T>(ddot_, sdot_)(&n, a, &unit_stride, b, &unit_stride);
}
#endif

#ifdef OXBENCH_HAVE_KOKKOS_KERNELS
// A View that names its execution space, or Kokkos Kernels' own code would use the default one.
template <class Space, class View>
auto on(const View& view) {
  using Device = Kokkos::Device<Space, typename Space::memory_space>;
  return Kokkos::View<typename View::data_type, Kokkos::LayoutLeft, Device,
                      Kokkos::MemoryTraits<Kokkos::Unmanaged>>(view);
}

template <class Space, class T>
bool gemm_reaches_blas() {
  // Not tiny, since Kokkos Kernels keeps some tiny shapes to itself.
  constexpr Index order = 64;
  const Kokkos::View<T**, Kokkos::LayoutLeft, Space> a("oxbench::vendor::trial", order, order);
  const Kokkos::View<T**, Kokkos::LayoutLeft, Space> c("oxbench::vendor::trial", order, order);
  const Observed seen = observe([&] { VendorGemm<Space, T>::gemm(instance<Space>(), a, a, 0, c); });
  return seen.library && !seen.own_kernel;
}
#endif

template <class Action>
void in_pieces(Index n, const Action& action) {
  for (Index begin = 0; begin < n; begin += longest_vendor_vector) {
    action(begin, int(std::min(n - begin, longest_vendor_vector)));
  }
}

}  // namespace

VendorRoute find_vendor_route(VendorRoutine routine, Backend backend, [[maybe_unused]] Type type) {
  return with_space(backend, [&](auto tag) -> VendorRoute {
    using Space = typename decltype(tag)::type;
    if constexpr (!kernels::runs_on_host<Space>) {
#ifdef OXBENCH_HAVE_CUBLAS
      // Now, since a graph's recording may not allocate.
      for (int lane = 0; lane < lane_count; ++lane) cublas_on(instance<Space>(lane));
      return VendorRoute::direct;
#else
      throw CannotRun("this build has no cuBLAS");
#endif
    } else {
      // Kokkos Kernels' own work would show beside a short vector's.
      if (has_blas && routine != VendorRoutine::gemm) return VendorRoute::direct;
#ifdef OXBENCH_HAVE_KOKKOS_KERNELS
      const bool reached = has_blas && (type == Type::f64 ? gemm_reaches_blas<Space, double>()
                                                          : gemm_reaches_blas<Space, float>());
      return reached ? VendorRoute::through_kokkos_kernels : VendorRoute::kokkos_kernels_alone;
#else
      throw CannotRun("this build has no Kokkos Kernels");
#endif
    }
  });
}

void describe_vendor(VendorRoute route, Backend backend, Row& row) {
  if (route == VendorRoute::kokkos_kernels_alone) {
    row.implementation = "Kokkos Kernels' own";
    row.add_note("no-vendor-library");
    return;
  }
  row.implementation = backend == Backend::cuda ? "cuBLAS" : host_blas_name();
  if (route == VendorRoute::through_kokkos_kernels) row.implementation += " via Kokkos Kernels";
  if (backend != Backend::cuda && host_blas_is_reference()) row.add_note("reference-blas");
  if (backend != Backend::cuda && host_blas_has_old_kernels()) row.add_note("old-vendor-kernels");
}

template <class Space, class T>
void VendorVectors<Space, T>::copy(const Space& space, Input from, kernels::Vector<Space, T> to) {
  if constexpr (is_second_host_space<Space>) {
    std::memcpy(to.data(), from.data(), from.size() * sizeof(T));
  } else {
    Kokkos::deep_copy(space, to, from);
  }
}

template <class Space, class T>
std::string VendorVectors<Space, T>::copy_name(const Space& space, Input from,
                                               kernels::Vector<Space, T> to) {
  if (is_second_host_space<Space>) return "memcpy";
  if (!kernels::runs_on_host<Space>) return "Kokkos::deep_copy";
  const bool parallel = observe([&] { copy(space, from, to); }).parallel_for;
  return parallel ? "Kokkos::deep_copy" : "Kokkos::deep_copy on one thread";
}

template <class Space, class T>
void VendorVectors<Space, T>::axpy([[maybe_unused]] const Space& space, [[maybe_unused]] T alpha,
                                   [[maybe_unused]] Input x,
                                   [[maybe_unused]] kernels::Vector<Space, T> y) {
  if constexpr (has_library<Space>) {
    in_pieces(Index(x.size()), [&](Index first, int count) {
      direct_axpy(space, count, alpha, x.data() + first, y.data() + first);
    });
  } else if constexpr (kernels::runs_on_host<Space>) {
#ifdef OXBENCH_HAVE_KOKKOS_KERNELS
    KokkosBlas::axpy(alpha, on<Space>(x), on<Space>(y));
#endif
  }
}

template <class Space, class T>
void VendorVectors<Space, T>::dot([[maybe_unused]] const Space& space, [[maybe_unused]] Input a,
                                  [[maybe_unused]] Input b, T* sum) {
  if (a.size() == 0) *sum = 0;
  if constexpr (has_library<Space>) {
    in_pieces(Index(a.size()), [&](Index first, int count) {
      if (first == 0) return direct_dot(space, count, a.data(), b.data(), sum);
      space.fence();
      const T so_far = *sum;
      direct_dot(space, count, a.data() + first, b.data() + first, sum);
      space.fence();
      *sum += so_far;
    });
  } else if constexpr (kernels::runs_on_host<Space>) {
#ifdef OXBENCH_HAVE_KOKKOS_KERNELS
    *sum = KokkosBlas::dot(on<Space>(a), on<Space>(b));
#endif
  }
}

template <class Space, class T>
void VendorGemm<Space, T>::gemm([[maybe_unused]] const Space& space, [[maybe_unused]] Input a,
                                [[maybe_unused]] Input b, [[maybe_unused]] Sum beta,
                                [[maybe_unused]] kernels::Matrix<Space, Sum> c) {
  if constexpr (kernels::runs_on_host<Space>) {
#ifdef OXBENCH_HAVE_KOKKOS_KERNELS
    KokkosBlas::gemm("N", "N", Sum{1}, on<Space>(a), on<Space>(b), beta, on<Space>(c));
#endif
  } else {
#ifdef OXBENCH_HAVE_CUBLAS
    direct_gemm<T>(space, a, b, beta, c);
#endif
  }
}

#define OXBENCH_INSTANTIATE(Space)              \
  template struct VendorVectors<Space, double>; \
  template struct VendorVectors<Space, float>;  \
  template struct VendorGemm<Space, double>;    \
  template struct VendorGemm<Space, float>;

#ifdef KOKKOS_ENABLE_SERIAL
OXBENCH_INSTANTIATE(Kokkos::Serial)
#endif
#ifdef KOKKOS_ENABLE_OPENMP
OXBENCH_INSTANTIATE(Kokkos::OpenMP)
#endif
#ifdef KOKKOS_ENABLE_CUDA
OXBENCH_INSTANTIATE(Kokkos::Cuda)
template struct VendorGemm<Kokkos::Cuda, kernels::f16>;
template struct VendorGemm<Kokkos::Cuda, kernels::bf16>;
#endif

}  // namespace oxbench
