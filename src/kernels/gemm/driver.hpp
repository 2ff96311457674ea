#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <string>

#include "kernels/compat.hpp"
#include "kernels/gemm/product.hpp"

namespace oxbench::kernels::blocked {

// The one blocked GEMM. Each team takes a tile of C and walks along k in blocks, loading some
// blocks ahead of the one it multiplies. An Engine supplies the steps:
//
//   Engine(setup, thread, scratch, tile)   every thread of the team makes its own
//   blocks()          how many blocks of k the tile has
//   load(slice)       start bringing a slice of the next block into scratch; zeros past the end
//   wait(team)        until the oldest block in scratch is complete
//   multiply(slice)   add the product of a slice of that block
//   store(team)       finish C
//
// Loads and products alternate slice by slice, so that neither unit waits for the other.
template <class Space, class Engine>
class Driver {
  using T = typename Engine::Element;
  using Setup = typename Engine::Setup;
  using Policy = Kokkos::TeamPolicy<Space, typename Engine::LaunchBounds>;

 public:
  // If the tiles split k, split s writes its own m by n result, from column s * n of C.
  static void launch(const Space& space, const Product<T>& product, const Extents& tile,
                     const Setup& setup = {}) {
    const Driver driver(product, tile, setup);
    const auto splits = static_cast<int>(ceil_div(product.k, tile.depth));
    Policy policy(space, driver.row_tiles_ * driver.col_tiles_ * splits, Engine::threads);
    policy.set_scratch_size(Engine::scratch_level, Kokkos::PerTeam(scratch_request(setup)));
    static const std::string label = "oxbench::gemm::blocked";
    launch_teams(label, policy, driver);
  }

  static int scratch_request(const Setup& setup = {}) {
    return Engine::scratch_bytes(setup) + Engine::scratch_alignment;
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const typename Policy::member_type& team) const {
    const int bytes = Engine::scratch_bytes(setup_);
    void* scratch = team.team_scratch(int{Engine::scratch_level})
                        .get_shmem_aligned(bytes, int{Engine::scratch_alignment});
    Engine engine(setup_, team.team_rank(), scratch, tile_of(team.league_rank()));

    for (int block = 0; block < Engine::lookahead; ++block) {
      OXBENCH_UNROLL
      for (int slice = 0; slice < Engine::slices; ++slice) engine.load(slice);
    }
    for (int block = engine.blocks(); block > 0; --block) {
      engine.wait(team);
      OXBENCH_UNROLL
      for (int slice = 0; slice < Engine::slices; ++slice) {
        engine.load(slice);
        engine.multiply(slice);
      }
    }
    engine.store(team);
  }

 private:
  // Tiles are numbered across bands this many tiles high, so that the teams that run together
  // cover a squarish part of C and find each other's blocks of A and B in the shared cache.
  static constexpr int band_height = 8;

  Driver(const Product<T>& product, const Extents& tile, const Setup& setup)
      : product_(product),
        tile_(tile),
        row_tiles_(static_cast<int>(ceil_div(product.m, tile.rows))),
        col_tiles_(static_cast<int>(ceil_div(product.n, tile.cols))),
        setup_(setup) {}

  KOKKOS_FORCEINLINE_FUNCTION Product<T> tile_of(int team) const {
    const int split = team / (row_tiles_ * col_tiles_);
    const int in_split = team % (row_tiles_ * col_tiles_);
    const int band_top = in_split / col_tiles_ / band_height * band_height;
    const int height = lesser(row_tiles_ - band_top, int{band_height});
    const int in_band = in_split - band_top * col_tiles_;

    const Index i = (band_top + in_band % height) * tile_.rows;
    const Index j = in_band / height * tile_.cols;
    const Index p = split * tile_.depth;
    return {lesser(tile_.rows, product_.m - i),
            lesser(tile_.cols, product_.n - j),
            lesser(tile_.depth, product_.k - p),
            product_.alpha,
            product_.beta,
            product_.a.from(i, p),
            product_.b.from(p, j),
            product_.c.from(i, j + split * product_.n)};
  }

  Product<T> product_;
  Extents tile_;
  int row_tiles_;
  int col_tiles_;
  Setup setup_;
};

}  // namespace oxbench::kernels::blocked
