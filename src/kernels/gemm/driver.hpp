#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <string>

#include "../compat.hpp"
#include "product.hpp"

namespace oxbench::kernels::detail::blocked {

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
//
// A `persistent` engine's teams take one tile after another, and it gives each thread a role, which
// does some of the steps and leaves out the others. See gpu/tma_engine.hpp.
template <class Space, class Engine, class Schedule = Kokkos::Static>
class Driver {
  using T = typename Engine::Element;
  using Setup = typename Engine::Setup;

 public:
  // Without the hint, Kokkos puts a large Setup in constant memory, which no graph can record.
  using Policy =
      Kokkos::TeamPolicy<Space, typename Engine::LaunchBounds, Kokkos::Schedule<Schedule>,
                         Kokkos::Experimental::WorkItemProperty::HintLightWeight_t>;

  static void launch(const Space& space, const Product<T>& product, const Extents& tile,
                     const Setup& setup = {}) {
    const Driver driver(product, tile, setup);
    int teams = driver.tiles_;
    if constexpr (Engine::persistent) teams = Engine::teams(space, driver.tiles_);
    Policy policy(space, teams, Engine::threads);
    if constexpr (std::is_same_v<Schedule, Kokkos::Dynamic>) policy.set_chunk_size(1);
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
    if constexpr (Engine::persistent) {
      Engine::divide_roles(setup_, team, scratch, *this);
    } else {
      const Product<T> tile = product_.tile(corner_of(team.league_rank()), tile_);
      walk(Engine(setup_, team.team_rank(), scratch, tile), team);
    }
  }

  // For a persistent engine, which makes a thread's role in each tile.
  template <class RoleInTile>
  KOKKOS_FORCEINLINE_FUNCTION void walk_tiles(const typename Policy::member_type& team, int first,
                                              int step, const RoleInTile& role_in_tile) const {
    for (int number = first; number < tiles_; number += step) {
      const Corner corner = corner_of(number);
      walk(role_in_tile(corner, product_.tile(corner, tile_)), team);
    }
  }

 private:
  // Tiles are numbered across bands this many tiles high, so that the teams that run together
  // cover a squarish part of C and find each other's blocks of A and B in the shared cache.
  static constexpr unsigned band_height = 8;

  Driver(const Product<T>& product, const Extents& tile, const Setup& setup)
      : product_(product),
        tile_(tile),
        row_tiles_(static_cast<unsigned>(piece_count(product.m, tile.rows))),
        col_tiles_(static_cast<unsigned>(piece_count(product.n, tile.cols))),
        tiles_(static_cast<int>(tile_count({product.m, product.n, product.k}, tile))),
        setup_(setup) {}

  template <class Steps>
  KOKKOS_FORCEINLINE_FUNCTION static void walk(Steps&& engine,
                                               const typename Policy::member_type& team) {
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

  KOKKOS_FORCEINLINE_FUNCTION Corner corner_of(unsigned number) const {
    if (runs_on_host<Space> && number == 0) return {};  // spares a small product the divisions
    const unsigned split = number / (row_tiles_ * col_tiles_);
    const unsigned in_split = number % (row_tiles_ * col_tiles_);
    const unsigned band_top = in_split / (col_tiles_ * band_height) * band_height;
    const unsigned height = lesser(row_tiles_ - band_top, unsigned{band_height});
    const unsigned in_band = in_split - band_top * col_tiles_;
    return {(band_top + in_band % height) * tile_.rows, in_band / height * tile_.cols,
            split * tile_.depth, split};
  }

  Product<T> product_;
  Extents tile_;
  unsigned row_tiles_;
  unsigned col_tiles_;
  int tiles_;
  Setup setup_;
};

}  // namespace oxbench::kernels::detail::blocked
