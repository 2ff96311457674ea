// GEMM in f64 and f32 by the Ozaki scheme II: a few exact i8 products of residues, joined by the
// Chinese remainder theorem. See docs/emulation.md.
#pragma once

#include <cstddef>

#include "../strided.hpp"
#include "engines.hpp"
#include "lines.hpp"

namespace oxbench::kernels::detail::emulated {

// One product, which is not empty, in a workspace of at least WorkspaceSize<T>::least bytes.
template <class Space, class T>
class Emulation {
 public:
  Emulation(const Space& space, const StridedProduct<T>& product, void* workspace,
            std::size_t bytes);

  // Finds the norms, and waits for them. Returns how many moduli are proved accurate enough, or 0
  // if the product must fall back to a native engine.
  [[nodiscard]] int guard() const;

  // After guard().
  void multiply(int moduli, const ResidueEngine<Space>& engine) const;

 private:
  [[nodiscard]] double limit_for_elements(double tolerance) const;

  Space space_;
  StridedProduct<T> product_;
  Norms* norms_;
  std::uint8_t* area_;  // the rest of the workspace
  Index area_bytes_;
};

// With the best engine, and in a workspace of its own if none is given. If no moduli ran, C is as
// it was.
template <class Space, class T>
GemmRun try_product(const Space& space, StridedProduct<T> product, Vector<Space, char> workspace);

}  // namespace oxbench::kernels::detail::emulated
