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

#include "machine/host_blas.hpp"
#include "workloads/spaces.hpp"

#ifdef OXBENCH_HAVE_BLAS
extern "C" {
double ddot_(const int* n, const double* x, const int* incx, const double* y, const int* incy);
float sdot_(const int* n, const float* x, const int* incx, const float* y, const int* incy);
}
#endif

namespace oxbench {
namespace {

#ifdef OXBENCH_HAVE_CUBLAS
void require(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) {
    throw std::runtime_error(std::string("cuBLAS: ") + cublasGetStatusString(status));
  }
}

cublasHandle_t cublas_on(const Kokkos::Cuda& space) {
  static cublasHandle_t handle = nullptr;
  if (handle == nullptr) require(cublasCreate(&handle));
  require(cublasSetStream(handle, space.cuda_stream()));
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

bool has_library([[maybe_unused]] Backend backend) {
#ifdef OXBENCH_HAVE_CUBLAS
  if (backend == Backend::cuda) return true;
#endif
#ifdef OXBENCH_HAVE_BLAS
  if (backend != Backend::cuda) return true;
#endif
  return false;
}

template <class Space, class T>
T direct_dot([[maybe_unused]] const Space& space, [[maybe_unused]] int n,
             [[maybe_unused]] const T* a, [[maybe_unused]] const T* b) {
  T sum = 0;
  if constexpr (kernels::runs_on_host<Space>) {
#ifdef OXBENCH_HAVE_BLAS
    const int one = 1;
    if constexpr (std::is_same_v<T, double>) sum = ddot_(&n, a, &one, b, &one);
    if constexpr (std::is_same_v<T, float>) sum = sdot_(&n, a, &one, b, &one);
#endif
  } else {
#ifdef OXBENCH_HAVE_CUBLAS
    if constexpr (std::is_same_v<T, double>)
      require(cublasDdot(cublas_on(space), n, a, 1, b, 1, &sum));
    if constexpr (std::is_same_v<T, float>)
      require(cublasSdot(cublas_on(space), n, a, 1, b, 1, &sum));
#endif
  }
  return sum;
}

#ifdef OXBENCH_HAVE_KOKKOS_KERNELS
// Calls `routine` with the instance as its first argument, where Kokkos Kernels takes one. Before
// that, its cuBLAS handle had to be told the stream.
template <class Space, class Routine>
auto on_instance([[maybe_unused]] const Space& space, const Routine& routine) {
#if KOKKOS_VERSION >= 40100
  return routine(space);
#else
#ifdef KOKKOSKERNELS_ENABLE_TPL_CUBLAS
  if constexpr (!kernels::runs_on_host<Space>) {
    cublasSetStream(KokkosBlas::Impl::CudaBlasSingleton::singleton().handle, space.cuda_stream());
  }
#endif
  return routine();
#endif
}

// A View that names its execution space, or Kokkos Kernels' own code would use the default one.
template <class Space, class View>
auto on(const View& view) {
  using Device = Kokkos::Device<Space, typename Space::memory_space>;
  return Kokkos::View<typename View::data_type, Kokkos::LayoutLeft, Device,
                      Kokkos::MemoryTraits<Kokkos::Unmanaged>>(view);
}

template <class Space, class T>
bool reaches_library(VendorRoutine routine) {
  // Not tiny, since Kokkos Kernels keeps some tiny shapes to itself.
  constexpr Index order = 64;
  const Space& space = instance<Space>();
  const Kokkos::View<T**, Kokkos::LayoutLeft, Space> a("oxbench::vendor::trial", order, order);
  const Kokkos::View<T**, Kokkos::LayoutLeft, Space> c("oxbench::vendor::trial", order, order);
  const kernels::Vector<Space, T> x(a.data(), a.size());
  const kernels::Vector<Space, T> y(c.data(), c.size());
  Kokkos::fence();
  const Observed seen = observe([&] {
    using Vectors = VendorVectors<Space, T>;
    if (routine == VendorRoutine::axpy) Vectors::axpy(space, 2, x, y);
    if (routine == VendorRoutine::dot)
      Vectors::dot(space, VendorRoute::through_kokkos_kernels, x, y);
    if (routine == VendorRoutine::gemm) VendorGemm<Space, T>::gemm(space, a, a, 0, c);
  });
  Kokkos::fence();
  return seen.library && !seen.own_kernel;
}
#endif

template <class Action>
void in_pieces(Index n, const Action& action) {
  for (Index begin = 0; begin < n; begin += longest_vendor_vector) {
    action(std::pair(begin, std::min(n, begin + longest_vendor_vector)));
  }
}

}  // namespace

VendorRoute find_vendor_route([[maybe_unused]] VendorRoutine routine, Backend backend, Type type) {
  if (type == Type::f16 || type == Type::bf16) {
    if (!has_library(backend)) throw CannotRun("this build has no cuBLAS");
    return VendorRoute::direct;
  }
#ifdef OXBENCH_HAVE_KOKKOS_KERNELS
  const bool reached = with_space(backend, [&](auto space) {
    return with_real_type(type, [&](auto element) {
      return reaches_library<typename decltype(space)::type, typename decltype(element)::type>(
          routine);
    });
  });
  if (reached) return VendorRoute::through_kokkos_kernels;
  const bool direct = routine == VendorRoutine::dot && has_library(backend);
  return direct ? VendorRoute::direct : VendorRoute::kokkos_kernels_alone;
#else
  throw CannotRun("this build has no Kokkos Kernels");
#endif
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
                                   Input x, [[maybe_unused]] kernels::Vector<Space, T> y) {
  in_pieces(Index(x.extent(0)), [&]([[maybe_unused]] auto piece) {
#ifdef OXBENCH_HAVE_KOKKOS_KERNELS
    on_instance(space, [&](const auto&... where) {
      KokkosBlas::axpy(where..., alpha, on<Space>(Kokkos::subview(x, piece)),
                       on<Space>(Kokkos::subview(y, piece)));
    });
#endif
  });
}

template <class Space, class T>
T VendorVectors<Space, T>::dot(const Space& space, VendorRoute route, Input a, Input b) {
  T sum = 0;
  in_pieces(Index(a.extent(0)), [&](auto piece) {
    const Input x = Kokkos::subview(a, piece);
    const Input y = Kokkos::subview(b, piece);
    if (route == VendorRoute::direct) {
      sum += direct_dot(space, int(x.extent(0)), x.data(), y.data());
    } else {
#ifdef OXBENCH_HAVE_KOKKOS_KERNELS
      sum += on_instance(space, [&](const auto&... where) {
        return KokkosBlas::dot(where..., on<Space>(x), on<Space>(y));
      });
#endif
    }
  });
  return sum;
}

template <class Space, class T>
void VendorGemm<Space, T>::gemm([[maybe_unused]] const Space& space, [[maybe_unused]] Input a,
                                [[maybe_unused]] Input b, [[maybe_unused]] Sum beta,
                                [[maybe_unused]] kernels::Matrix<Space, Sum> c) {
  [[maybe_unused]] const Sum one = 1;
  if constexpr (kernels::is_half<T>) {
#ifdef OXBENCH_HAVE_CUBLAS
    require(cublasGemmEx(cublas_on(space), CUBLAS_OP_N, CUBLAS_OP_N, int(c.extent(0)),
                         int(c.extent(1)), int(a.extent(1)), &one, a.data(), cuda_type<T>,
                         int(a.stride(1)), b.data(), cuda_type<T>, int(b.stride(1)), &beta,
                         c.data(), CUDA_R_32F, int(c.stride(1)), CUBLAS_COMPUTE_32F,
                         CUBLAS_GEMM_DEFAULT));
#endif
  } else {
#ifdef OXBENCH_HAVE_KOKKOS_KERNELS
    on_instance(space, [&](const auto&... where) {
      KokkosBlas::gemm(where..., "N", "N", one, on<Space>(a), on<Space>(b), beta, on<Space>(c));
    });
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
