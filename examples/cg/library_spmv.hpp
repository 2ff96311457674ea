// y = A x by Kokkos Kernels, which calls cuSPARSE, rocSPARSE or MKL if it was built with them.
#pragma once

#include <KokkosSparse_CrsMatrix.hpp>
#include <KokkosSparse_spmv.hpp>

#include "solver.hpp"

template <class Space, class T>
struct LibrarySpmv {
  using Device = Kokkos::Device<Space, typename Space::memory_space>;
  using LibraryMatrix = KokkosSparse::CrsMatrix<T, int, Device, void, int>;
  LibraryMatrix matrix;

  explicit LibrarySpmv(const Csr<Space, T>& a)
      : matrix("A", a.offsets.extent_int(0) - 1, a.offsets.extent_int(0) - 1,
               a.values.extent_int(0), a.values, a.offsets, a.columns) {}

#if KOKKOS_VERSION >= 40300
  // It keeps the library's analysis of the matrix from one product to the next.
  KokkosSparse::SPMVHandle<Device, LibraryMatrix, Vector<Space, T>, Vector<Space, T>> handle;

  static Space instance(const Space& wanted) { return wanted; }
  void operator()(const Space& space, Vector<Space, T> x, Vector<Space, T> y) {
    KokkosSparse::spmv(space, &handle, "N", T(1), matrix, x, T(0), y);
  }
#else
  // This call runs on the default instance, so the rest of the solver must too.
  static Space instance(const Space& /*wanted*/) { return Space(); }
  void operator()(const Space& /*space*/, Vector<Space, T> x, Vector<Space, T> y) {
    KokkosSparse::spmv("N", T(1), matrix, x, T(0), y);
  }
#endif
};
