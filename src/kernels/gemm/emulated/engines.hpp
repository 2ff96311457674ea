#pragma once

#include <functional>
#include <vector>

#include "../gemm.hpp"
#include "residues.hpp"

namespace oxbench::kernels::detail::emulated {

// The driver, compiled for an i8 engine with the emulation's A and epilogue. Emulation pays only
// for large products, so an engine has one tile, and needs no plan.
template <class Space>
struct ResidueEngine {
  GemmEngine name;
  blocked::Extents tile;
  std::function<void(const Space&, const blocked::Product<Residue>&, const blocked::Extents&)>
      launch;

  // The product's k holds a split of that depth for each modulus.
  void multiply(const Space& space, const blocked::Product<Residue>& product, Index depth) const {
    launch(space, product, {tile.rows, tile.cols, depth});
  }
};

// Those that run here, the best last.
template <class Space>
std::vector<ResidueEngine<Space>> residue_engines();

}  // namespace oxbench::kernels::detail::emulated
