// The STREAM kernels and DAXPY: one element of the output from s and the same element of each
// input. `transform` in transform.hpp applies one to whole vectors. T is a number, or a vector
// register of them.
#pragma once

#include <Kokkos_Macros.hpp>

namespace oxbench::kernels {

struct Copy {
  static constexpr const char* name = "copy";
  template <class T>
  KOKKOS_FUNCTION T operator()(T /*s*/, T a) const {
    return a;
  }
};

struct Scale {
  static constexpr const char* name = "scale";
  template <class T>
  KOKKOS_FUNCTION T operator()(T s, T c) const {
    return s * c;
  }
};

struct Add {
  static constexpr const char* name = "add";
  template <class T>
  KOKKOS_FUNCTION T operator()(T /*s*/, T a, T b) const {
    return a + b;
  }
};

struct Triad {
  static constexpr const char* name = "triad";
  template <class T>
  KOKKOS_FUNCTION T operator()(T s, T b, T c) const {
    return b + s * c;
  }
};

struct Axpy {
  static constexpr const char* name = "daxpy";
  template <class T>
  KOKKOS_FUNCTION T operator()(T s, T x, T y) const {
    return s * x + y;
  }
};

}  // namespace oxbench::kernels
