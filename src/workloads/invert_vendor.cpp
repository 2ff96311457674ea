#include "workloads/invert_vendor.hpp"

#ifdef OXBENCH_HAVE_CUSOLVER
#include <cusolverDn.h>
#endif

#include <limits>
#include <vector>

#include "kernels/invert/each_element.hpp"
#include "workloads/spaces.hpp"

extern "C" {
void dgetrf_(const int* m, const int* n, double* a, const int* lda, int* pivots, int* info);
void sgetrf_(const int* m, const int* n, float* a, const int* lda, int* pivots, int* info);
void dgetri_(const int* n, double* a, const int* lda, const int* pivots, double* work,
             const int* work_size, int* info);
void sgetri_(const int* n, float* a, const int* lda, const int* pivots, float* work,
             const int* work_size, int* info);
void dgetrs_(const char* transpose, const int* n, const int* columns, const double* a,
             const int* lda, const int* pivots, double* b, const int* ldb, int* info,
             std::size_t transpose_length);
void sgetrs_(const char* transpose, const int* n, const int* columns, const float* a,
             const int* lda, const int* pivots, float* b, const int* ldb, int* info,
             std::size_t transpose_length);
}

namespace oxbench {
namespace {

using kernels::Matrix;

// getri takes a quarter fewer operations than getrs on the identity, but uses threads far worse.
bool uses_getri(const Case& c) { return c.backend != Backend::cuda && c.threads == 1; }

template <class Space, class T>
void copy_matrix(Matrix<Space, const T> from, Matrix<Space, T> to) {
  kernels::for_each_element(
      instance<Space>(), "oxbench::vendor::copy", to.extent(0), to.extent(1),
      KOKKOS_LAMBDA(Index i, Index j) { to(i, j) = from(i, j); });
}

template <class Space, class T>
void set_identity(Matrix<Space, T> matrix) {
  kernels::for_each_element(
      instance<Space>(), "oxbench::vendor::identity", matrix.extent(0), matrix.extent(1),
      KOKKOS_LAMBDA(Index i, Index j) { matrix(i, j) = T(i == j); });
}

template <class Space, class T>
Inversion<Space, T> make_lapack_inversion([[maybe_unused]] const Case& c) {
#ifdef OXBENCH_HAVE_LAPACK
  const auto routine = [](auto for_double, auto for_float) {
    constexpr std::size_t which = std::is_same_v<T, double> ? 0 : 1;
    return std::get<which>(std::pair(for_double, for_float));
  };
  const int n = int(c.shape.n);
  const auto work = allocate<Kokkos::HostSpace, T>("oxbench::vendor::work", Index{n} * n);
  return [=, getri = uses_getri(c), pivots = std::vector<int>(n)](Matrix<Space, const T> a,
                                                                  Matrix<Space, T> x) mutable {
    const Matrix<Space, T> factors = getri ? x : Matrix<Space, T>(work.data(), n, n);
    copy_matrix<Space, T>(a, factors);
    if (!getri) set_identity<Space, T>(x);
    instance<Space>().fence();
    int info = 0;
    routine(dgetrf_, sgetrf_)(&n, &n, factors.data(), &n, pivots.data(), &info);
    if (info == 0 && getri) {
      const int size = n * std::min(n, 512);  // more than any block size asks for
      routine(dgetri_, sgetri_)(&n, x.data(), &n, pivots.data(), work.data(), &size, &info);
    } else if (info == 0) {
      routine(dgetrs_, sgetrs_)("N", &n, &n, factors.data(), &n, pivots.data(), x.data(), &n, &info,
                                1);
    }
    if (info != 0) x(0, 0) = std::numeric_limits<T>::quiet_NaN();
  };
#else
  throw CannotRun("this build has no LAPACK");
#endif
}

#ifdef OXBENCH_HAVE_CUSOLVER
void require(cusolverStatus_t status) {
  if (status != CUSOLVER_STATUS_SUCCESS) {
    throw std::runtime_error("cuSOLVER failed with status " + std::to_string(status));
  }
}

struct Solver {
  Solver() {
    require(cusolverDnCreate(&handle));
    require(cusolverDnSetStream(handle, instance<Kokkos::Cuda>().cuda_stream()));
    require(cusolverDnCreateParams(&options));
  }

  cusolverDnHandle_t handle = nullptr;
  cusolverDnParams_t options = nullptr;
};
#endif

template <class Space, class T>
Inversion<Space, T> make_cusolver_inversion([[maybe_unused]] const Case& c) {
#ifdef OXBENCH_HAVE_CUSOLVER
  using Memory = typename Space::memory_space;
  static const Solver solver;
  const cudaDataType type = std::is_same_v<T, double> ? CUDA_R_64F : CUDA_R_32F;
  const Index n = c.shape.n;
  const auto factors = allocate<Memory, T>("oxbench::vendor::factors", n * n);
  const auto pivots = allocate<Memory, std::int64_t>("oxbench::vendor::pivots", n);
  const auto info = allocate<Memory, int>("oxbench::vendor::info", 1);
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  require(cusolverDnXgetrf_bufferSize(solver.handle, solver.options, n, n, type, factors.data(), n,
                                      type, &device_bytes, &host_bytes));
  const auto work = allocate<Memory, std::byte>("oxbench::vendor::work", device_bytes);
  const auto host_work =
      allocate<Kokkos::HostSpace, std::byte>("oxbench::vendor::work", host_bytes);
  return [=](Matrix<Space, const T> a, Matrix<Space, T> x) {
    copy_matrix<Space, T>(a, Matrix<Space, T>(factors.data(), n, n));
    set_identity<Space, T>(x);
    require(cusolverDnXgetrf(solver.handle, solver.options, n, n, type, factors.data(), n,
                             pivots.data(), type, work.data(), work.size(), host_work.data(),
                             host_work.size(), info.data()));
    require(cusolverDnXgetrs(solver.handle, solver.options, CUBLAS_OP_N, n, n, type, factors.data(),
                             n, pivots.data(), type, x.data(), n, info.data()));
  };
#else
  throw CannotRun("this build has no cuSOLVER");
#endif
}

}  // namespace

template <class Space, class T>
Inversion<Space, T> make_vendor_inversion(const Case& c) {
  if constexpr (kernels::runs_on_host<Space>) {
    return make_lapack_inversion<Space, T>(c);
  } else {
    return make_cusolver_inversion<Space, T>(c);
  }
}

std::string vendor_inversion_routines(const Case& c) {
  return uses_getri(c) ? "getrf + getri" : "getrf + getrs";
}

#define OXBENCH_INSTANTIATE(Space)                                                     \
  template Inversion<Space, double> make_vendor_inversion<Space, double>(const Case&); \
  template Inversion<Space, float> make_vendor_inversion<Space, float>(const Case&);
#ifdef KOKKOS_ENABLE_SERIAL
OXBENCH_INSTANTIATE(Kokkos::Serial)
#endif
#ifdef KOKKOS_ENABLE_OPENMP
OXBENCH_INSTANTIATE(Kokkos::OpenMP)
#endif
#ifdef KOKKOS_ENABLE_CUDA
OXBENCH_INSTANTIATE(Kokkos::Cuda)
#endif

}  // namespace oxbench
