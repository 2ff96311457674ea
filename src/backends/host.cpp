// The Serial and OpenMP backends, with the host's BLAS and LAPACK.
#ifdef OXBENCH_HAVE_KOKKOS_KERNELS
#include <KokkosBlas1_axpby.hpp>
#include <KokkosBlas1_dot.hpp>
#include <KokkosBlas3_gemm.hpp>
#endif

#include <atomic>
#include <cstring>
#include <limits>

#include "backends/kokkos_executor.hpp"
#include "machine/host_blas.hpp"
#include "machine/vendor_variables.hpp"

extern "C" {
using Int = const int*;
double ddot_(Int n, const double* x, Int incx, const double* y, Int incy);
float sdot_(Int n, const float* x, Int incx, const float* y, Int incy);
void daxpy_(Int n, const double* alpha, const double* x, Int incx, double* y, Int incy);
void saxpy_(Int n, const float* alpha, const float* x, Int incx, float* y, Int incy);
void dgetrf_(Int m, Int n, double* a, Int lda, int* pivots, int* info);
void sgetrf_(Int m, Int n, float* a, Int lda, int* pivots, int* info);
void dgetri_(Int n, double* a, Int lda, Int pivots, double* work, Int work_size, int* info);
void sgetri_(Int n, float* a, Int lda, Int pivots, float* work, Int work_size, int* info);
void dgetrs_(const char* transpose, Int n, Int columns, const double* a, Int lda, Int pivots,
             double* b, Int ldb, int* info, std::size_t transpose_length);
void sgetrs_(const char* transpose, Int n, Int columns, const float* a, Int lda, Int pivots,
             float* b, Int ldb, int* info, std::size_t transpose_length);
}

namespace oxbench {
namespace {

namespace tools = Kokkos::Tools::Experimental;

// Listens to a call as a profiling tool would. A kernel's `space` is the top byte of its device id.
struct Listener {
  std::function<void(const char* label, std::uint32_t space)> on_kernel;
  std::function<void(const char* region)> on_region;

  void to(const std::function<void()>& call) const {
    static const Listener* current = nullptr;
    const std::shared_ptr<void> put_back(nullptr, [users_tool = tools::get_callbacks()](void*) {
      tools::set_callbacks(users_tool);
    });
    const auto begin = [](const char* label, std::uint32_t device, std::uint64_t* /*id*/) {
      if (current->on_kernel) current->on_kernel(label, device >> 24U);
    };
    current = this;
    tools::set_callbacks({});
    tools::set_begin_parallel_for_callback(begin);
    tools::set_begin_parallel_reduce_callback(begin);
    tools::set_begin_parallel_scan_callback(begin);
    tools::set_push_region_callback([](const char* region) {
      if (current->on_region) current->on_region(region);
    });
    call();
  }
};

void describe_library(Row& row, const std::string& route) {
  row.implementation = host_blas_name() + route;
  if (host_blas_is_reference()) row.add_note("reference-blas");
  if (host_blas_has_old_kernels()) row.add_note("old-vendor-kernels");
}

[[maybe_unused]] void require_unchanged_host_arithmetic(Type type) {
  if (host_blas_name() == "Intel MKL") require_unchanged_arithmetic("oneMKL", type);
}

// GEMM goes through Kokkos Kernels. The vector routines call BLAS directly, since the wrapper's
// overhead would show on short vectors, and use Kokkos Kernels only if there is no BLAS.
template <class Space>
class HostBlas : public Blas {
 public:
  Describe prepare([[maybe_unused]] Routine routine, [[maybe_unused]] Type type) override {
#ifdef OXBENCH_HAVE_BLAS
    if (routine == Routine::vector) return [](Row& row) { describe_library(row, ""); };
#endif
#ifdef OXBENCH_HAVE_KOKKOS_KERNELS
    if (routine == Routine::gemm && gemm_reaches_blas(type)) {
      require_unchanged_host_arithmetic(type);
      return [](Row& row) { describe_library(row, " via Kokkos Kernels"); };
    }
    return [](Row& row) {
      row.implementation = "Kokkos Kernels' own";
      row.add_note("no-vendor-library");
    };
#else
    throw CannotRun("this build has no Kokkos Kernels");
#endif
  }

  void axpy(int /*stream*/, Type type, int n, double alpha, const void* x, void* y) override {
    with_real_type(type, [&](auto zero) {
      using T = decltype(zero);
      axpy_of(n, T(alpha), static_cast<const T*>(x), static_cast<T*>(y));
    });
  }

  void dot(int /*stream*/, Type type, int n, const void* a, const void* b, void* sum) override {
    with_real_type(type, [&](auto zero) {
      using T = decltype(zero);
      *static_cast<T*>(sum) = dot_of(n, static_cast<const T*>(a), static_cast<const T*>(b));
    });
  }

  void gemm(int /*stream*/, Type type, const Shape& shape, const void* a, const void* b,
            double beta, void* c) override {
    with_real_type(type, [&](auto zero) {
      using T = decltype(zero);
      gemm_of(shape, static_cast<const T*>(a), static_cast<const T*>(b), T(beta),
              static_cast<T*>(c));
    });
  }

  void copy(int /*stream*/, const void* from, void* to, std::size_t bytes) override {
    if (is_second_host_space) {
      std::memcpy(to, from, bytes);
    } else {
      copy_bytes<Space, Space>(instance<Space>(), to, from, bytes);
    }
  }

  std::string copy_name(const void* from, void* to, std::size_t bytes) override {
    if (is_second_host_space) return "memcpy";
    bool parallel = false;
    Listener{[&](const char*, std::uint32_t) { parallel = true; }, {}}.to(
        [&] { copy(0, from, to, bytes); });
    return parallel ? "Kokkos::deep_copy" : "Kokkos::deep_copy on one thread";
  }

  Inversion inversion([[maybe_unused]] const Case& c) override {
#ifdef OXBENCH_HAVE_LAPACK
    require_unchanged_host_arithmetic(c.type);
    // getri takes a quarter fewer operations than getrs on the identity, but uses threads far
    // worse.
    const bool getri = c.threads == 1;
    const auto work = executor_of<Space>().allocate(
        "oxbench::vendor::work", c.shape.n * c.shape.n * element_bytes(c.type), Memory::host);
    const auto run = [=, type = c.type, n = int(c.shape.n)](const void* matrix, void* inverse) {
      with_real_type(type, [&](auto zero) {
        using T = decltype(zero);
        invert(n, getri, static_cast<const T*>(matrix), static_cast<T*>(work.get()),
               static_cast<T*>(inverse));
      });
    };
    return {run,
            [=](Row& row) { describe_library(row, getri ? " getrf + getri" : " getrf + getrs"); }};
#else
    throw CannotRun("this build has no LAPACK");
#endif
  }

 private:
  // deep_copy between host arrays runs on the default host space, whichever instance it is given.
  // So beside OpenMP, Serial's copy would use every thread.
  static constexpr bool is_second_host_space =
      !std::is_same_v<Space, Kokkos::DefaultHostExecutionSpace>;
  static constexpr int one = 1;

  // It names its execution space, or Kokkos Kernels' own code would use the default one.
  template <class Data>
  using View = Kokkos::View<Data, Kokkos::LayoutLeft, Kokkos::Device<Space, Kokkos::HostSpace>,
                            Kokkos::MemoryTraits<Kokkos::Unmanaged>>;

  template <class T>
  static void axpy_of([[maybe_unused]] int n, [[maybe_unused]] T alpha, [[maybe_unused]] const T* x,
                      [[maybe_unused]] T* y) {
#if defined(OXBENCH_HAVE_BLAS)
    for_type<T>(daxpy_, saxpy_)(&n, &alpha, x, &one, y, &one);
#elif defined(OXBENCH_HAVE_KOKKOS_KERNELS)
    KokkosBlas::axpy(alpha, View<const T*>(x, n), View<T*>(y, n));
#endif
  }

  template <class T>
  static T dot_of([[maybe_unused]] int n, [[maybe_unused]] const T* a,
                  [[maybe_unused]] const T* b) {
#if defined(OXBENCH_HAVE_BLAS)
    return for_type<T>(ddot_, sdot_)(&n, a, &one, b, &one);
#elif defined(OXBENCH_HAVE_KOKKOS_KERNELS)
    return KokkosBlas::dot(View<const T*>(a, n), View<const T*>(b, n));
#else
    return 0;
#endif
  }

  template <class T>
  static void gemm_of([[maybe_unused]] const Shape& s, [[maybe_unused]] const T* a,
                      [[maybe_unused]] const T* b, [[maybe_unused]] T beta, [[maybe_unused]] T* c) {
#ifdef OXBENCH_HAVE_KOKKOS_KERNELS
    KokkosBlas::gemm("N", "N", T{1}, View<const T**>(a, s.m, s.k), View<const T**>(b, s.k, s.n),
                     beta, View<T**>(c, s.m, s.n));
#endif
  }

  // Kokkos Kernels does not say whether it calls BLAS, but the names of its profiling regions do.
  bool gemm_reaches_blas(Type type) {
    constexpr Index n = 64;  // not tiny, since it keeps some tiny shapes to itself
    std::vector<double> zeros(2 * n * n);
    bool library = false;
    bool own_kernel = false;
    const auto on_region = [&](const char* region) {
      library = library || std::strstr(region, "[TPL_") != nullptr;
      own_kernel = own_kernel || std::strstr(region, "ETI]") != nullptr;
    };
    Listener{{}, on_region}.to([&] {
      gemm(0, type, {n, n, n}, &zeros[0], &zeros[0], 0, &zeros[n * n]);
    });
    return library && !own_kernel;
  }

  template <class T>
  static void invert(int n, bool getri, const T* matrix, T* work, T* inverse) {
    T* const factors = getri ? inverse : work;
    prepare_to_solve<Space>(n, matrix, factors, inverse);
    instance<Space>().fence();
    std::vector<int> pivots(n);
    int info = 0;
    for_type<T>(dgetrf_, sgetrf_)(&n, &n, factors, &n, pivots.data(), &info);
    if (info == 0 && getri) {
      const int size = n * std::min(n, 512);  // more than any block size asks for
      for_type<T>(dgetri_, sgetri_)(&n, inverse, &n, pivots.data(), work, &size, &info);
    } else if (info == 0) {
      for_type<T>(dgetrs_, sgetrs_)("N", &n, &n, factors, &n, pivots.data(), inverse, &n, &info, 1);
    }
    if (info != 0) inverse[0] = std::numeric_limits<T>::quiet_NaN();
  }
};

template <class Space>
class HostExecutor : public KokkosExecutor<Space> {
 public:
  // Existing code often runs on the default space, whichever it was given: a `serial` row would
  // then have the time of all threads, or a GPU would be handed host memory.
  double run_confined(const Executor::Action& call) override {
    std::atomic<Index> launches = 0;
    const std::uint32_t own = tools::device_id(instance<Space>()) >> 24U;
    const auto on_kernel = [&](const char* label, std::uint32_t space) {
      ++launches;
      const bool is_kokkos_own = std::string_view(label).substr(0, 8) == "Kokkos::";
      if (space == own || space == std::uint32_t(tools::DeviceType::Serial) || is_kokkos_own)
        return;
      throw std::runtime_error(
          "the launch of '" + std::string(label) + "' is not on " + Space::name() +
          ": give its policy the execution space that the workload is made for");
    };
    Listener{on_kernel, {}}.to(call);
    return double(launches);
  }

  Blas& blas() override { return blas_; }

 private:
  HostBlas<Space> blas_;
};

}  // namespace

template <class Space>
Executor& executor_of() {
  static HostExecutor<Space> executor;
  return executor;
}

#ifdef KOKKOS_ENABLE_SERIAL
template Executor& executor_of<Kokkos::Serial>();
#endif
#ifdef KOKKOS_ENABLE_OPENMP
template Executor& executor_of<Kokkos::OpenMP>();
#endif

}  // namespace oxbench
