// The vendor's BLAS. Only the host's GEMM goes through Kokkos Kernels, whose own code also stands
// in where the host has no BLAS.
#pragma once

#include "kernels/numbers.hpp"
#include "kernels/views.hpp"
#include "model/row.hpp"

namespace oxbench {

// Which code a routine turned out to reach.
enum class VendorRoute { through_kokkos_kernels, direct, kokkos_kernels_alone };

enum class VendorRoutine { axpy, dot, gemm };

// Throws CannotRun if this build has none.
VendorRoute find_vendor_route(VendorRoutine routine, Backend backend, Type type);

void describe_vendor(VendorRoute route, Backend backend, Row& row);

// BLAS counts in int, so a vector goes in pieces of at most this many elements.
inline constexpr Index longest_vendor_vector = Index{1} << 30U;

// For f64 and f32.
template <class Space, class T>
struct VendorVectors {
  using Input = kernels::Vector<Space, const T>;
  static void copy(const Space& space, Input from, kernels::Vector<Space, T> to);
  // What such a copy runs, found by trying it.
  static std::string copy_name(const Space& space, Input from, kernels::Vector<Space, T> to);
  static void axpy(const Space& space, T alpha, Input x, kernels::Vector<Space, T> y);
  // `sum` is in pinned memory. Waits only if the vectors go in several pieces.
  static void dot(const Space& space, Input a, Input b, T* sum);
};

// For f64 and f32, and on a GPU for f16 and bf16.
template <class Space, class T>
struct VendorGemm {
  using Input = kernels::Matrix<Space, const T>;
  using Sum = kernels::Accumulator<T>;
  static void gemm(const Space& space, Input a, Input b, Sum beta, kernels::Matrix<Space, Sum> c);
};

template <class Space, class T>
inline constexpr bool has_vendor_gemm = std::is_floating_point_v<T> ||
                                        (kernels::is_half<T> && !kernels::runs_on_host<Space>);

}  // namespace oxbench
