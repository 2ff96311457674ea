#pragma once

#include <Kokkos_Core.hpp>

#include "../../device.hpp"
#include "../driver.hpp"
#include "../workspace.hpp"
#include "tma.hpp"

namespace oxbench::kernels::detail::blocked {

struct TensorMaps {
  TensorMap a, b;

  // As a workspace, there is a pair for each team.
  static constexpr const char* label = "oxbench::gemm::tensor_maps";
  static constexpr std::size_t most_teams = 1024, bytes = most_teams * 2 * sizeof(TensorMap);
};

// In the tile table, in place of a Copy.
template <int Cluster>
struct Tma {};

// The driver's engine on Hopper. One thread, the loader, has the TMA fill a ring of stages, and
// runs ahead into the next tile while the others multiply and store. The `Cluster` teams of a
// cluster take the parts of a tile, one above another, and each loads a share of B for all of them.
template <class T, class Multiplier, int Cluster>
class TmaEngine {
  using Shape = typename Multiplier::Shape;
  // Large tiles need registers of the loader's, which only a whole group of warps can give up.
  static constexpr bool moves_registers = Shape::rows * Shape::cols > 128 * 128;

  static constexpr int loading_warp = Shape::threads / 32;
  // A block has 128 bytes for each row of A and each column of B.
  static constexpr int line_bytes = 128, panel_lines = line_bytes / sizeof(T);
  static constexpr int a_bytes = Shape::rows * line_bytes, most_stages = 8;

  // A transposed B comes in whole panels.
  static constexpr int plain_stage = a_bytes + Shape::cols * line_bytes;
  static constexpr int wide_stage =
      a_bytes + (Shape::cols + panel_lines - 1) / panel_lines * panel_lines * line_bytes;
  static constexpr int ring_bytes = 220 << 10;

  __device__ static int stage_bytes(Form form) {
    return Multiplier::form(form).transposed_b ? wide_stage : plain_stage;
  }
  __device__ static int stages(Form form) {
    return lesser(
        Multiplier::form(form).transposed_b ? ring_bytes / wide_stage : ring_bytes / plain_stage,
        int{most_stages});
  }

  struct Ring {
    char stages[ring_bytes];
    Mbarrier full[most_stages], empty[most_stages];
  };

  // A thread's place in the ring.
  struct Cursor {
    int stage = 0;
    unsigned phase = 0;  // the parity of its turn round the ring

    __device__ void advance(int stages) {
      if (++stage < stages) return;
      stage = 0;
      phase ^= 1U;
    }
  };

 public:
  struct Setup {
    TensorMaps maps;
    TensorMaps* of_teams;
    Form form;
  };
  using Element = T;
  static constexpr bool persistent = true;
  static constexpr int threads = Shape::threads + (moves_registers ? 128 : 32);
  using LaunchBounds = Kokkos::LaunchBounds<threads, 1>;
  static constexpr int slices = 1, lookahead = 0;
  static constexpr int scratch_level = 0, scratch_alignment = Multiplier::A::alignment;

  KOKKOS_FORCEINLINE_FUNCTION static int scratch_bytes(const Setup& /*setup*/) {
    return sizeof(Ring);
  }

  static void launch(const Kokkos::Cuda& space, const Product<T>& whole, const Extents& tile) {
    using Blocked = Driver<Kokkos::Cuda, TmaEngine>;
    static const bool launches =
        Cluster == 1 || launch_in_clusters<typename Blocked::Policy, Blocked>(Cluster);
    if (!launches) throw std::runtime_error("gemm: CUDA refuses to launch this kernel in clusters");

    const Form form = whole.form;
    const auto map = [&](const auto& matrix, bool along_k, Index lines, int box_lines, int shares) {
      return along_k ? TensorMap(as_stored(matrix), whole.k, lines, box_lines / shares)
                     : TensorMap(as_stored(matrix), lines, whole.k, Shape::depth / shares);
    };
    const TensorMaps maps{map(whole.a, form.transposed_a, whole.m, Shape::rows, 1),
                          map(whole.b, !form.transposed_b, whole.n, Shape::cols, Cluster)};
    auto* const of_teams = static_cast<TensorMaps*>(workspace<TensorMaps>(space));
    Blocked::launch(space, whole, tile, {maps, of_teams, form});
  }

  static int teams(const Kokkos::Cuda& space, int tiles) {
    const int resident = device::capacity(space).multiprocessors;
    return lesser(tiles, lesser<int>(resident, TensorMaps::most_teams) / Cluster) * Cluster;
  }

  template <class Team, class Blocked>
  __device__ __forceinline__ static void divide_roles(const Setup& setup, const Team& team,
                                                      void* scratch, const Blocked& driver) {
    const int thread = team.team_rank();
    const int warp = warp_uniform(thread / 32);
    Ring& ring =
        *static_cast<Ring*>(__cvta_shared_to_generic(warp_uniform(shared_address(scratch))));
    const int first = team.league_rank() / Cluster;
    const int step = team.league_size() / Cluster;
    const int part = team.league_rank() % Cluster;
    TensorMaps& maps = setup.of_teams[team.league_rank()];
    if (warp == loading_warp) publish(setup.maps, maps, thread % 32);
    if (thread < most_stages) {
      ring.full[thread].expect_arrivals(1);
      ring.empty[thread].expect_arrivals(Cluster * Shape::threads / 32);
      asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
    }
    cluster_barrier();

    Cursor cursor;
    if (warp >= loading_warp) {
      if constexpr (moves_registers) asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
      if (warp == loading_warp && is_elected_lane()) {
        driver.walk_tiles(team, first, step, [&](const Corner& corner, const Product<T>& tile) {
          const int top = int(corner.row) + part * Shape::rows;
          return Loader{Multiplier::form(setup.form),
                        ring,
                        cursor,
                        maps,
                        part,
                        top,
                        int(corner.col),
                        int(corner.depth),
                        int(tile.k)};
        });
      }
      __syncwarp();
    } else {
      if constexpr (moves_registers) asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
      driver.walk_tiles(team, first, step, [&](const Corner& /*corner*/, Product<T> tile) {
        tile.m = lesser<Index>(tile.m - part * Shape::rows, Shape::rows);
        tile.c = tile.c.from(part * Shape::rows, 0);
        return Consumer{
            setup.form, ring, cursor, tile, unsigned(thread) % 32, Multiplier(thread, setup.form)};
      });
    }
    // The others may still signal into this team's scratch.
    if constexpr (Cluster > 1) cluster_barrier();
  }

 private:
  __device__ static int blocks_of(int k) { return (k + Shape::depth - 1) / Shape::depth; }

  struct Loader {
    Form form;
    Ring& ring;
    Cursor& cursor;
    const TensorMaps& maps;
    int part, row, col, depth, k;

    __device__ int blocks() const { return blocks_of(k); }

    __device__ void load(int /*slice*/) {
      char* const stage = ring.stages + cursor.stage * stage_bytes(form);
      ring.empty[cursor.stage].wait(cursor.phase ^ 1U);
      ring.full[cursor.stage].expect_bytes(stage_bytes(form));
      load_share<1>(maps.a, stage, form.transposed_a, row, Shape::rows);
      load_share<Cluster>(maps.b, stage + a_bytes, !form.transposed_b, col, Shape::cols);
      depth += Shape::depth;
      cursor.advance(stages(form));
    }

    // Lines that run along k are one box. Others come in panels, of which each share has some
    // depths.
    template <int Shares>
    __device__ void load_share(const TensorMap& map, char* block, bool along_k, int first,
                               int lines) const {
      const Mbarrier& full = ring.full[cursor.stage];
      const int skipped = Shares == 1 ? 0 : part * ((along_k ? lines : Shape::depth) / Shares);
      block += skipped * line_bytes;
      if (along_k) return map.load<Shares>(block, depth, first + skipped, full);
      OXBENCH_DO_NOT_UNROLL
      for (int line = 0; line < lines; line += panel_lines)
        map.load<Shares>(block + line * line_bytes, first + line, depth + skipped, full);
    }

    template <class Team>
    __device__ void wait(const Team& /*team*/) const {}
    __device__ void multiply(int /*slice*/) const {}
    template <class Team>
    __device__ void store(const Team& /*team*/) const {}
  };

  struct Consumer {
    Form form;
    Ring& ring;
    Cursor& cursor;
    Product<T> tile;
    unsigned lane;
    Multiplier multiplier;
    int in_use = -1;  // the stage that an asynchronous multiplier is still reading

    __device__ int blocks() const { return blocks_of(int(tile.k)); }
    __device__ void load(int /*slice*/) const {}

    template <class Team>
    __device__ void wait(const Team& /*team*/) const {
      ring.full[cursor.stage].wait(cursor.phase);
    }

    __device__ __forceinline__ void multiply(int slice) {
      const T* const a = reinterpret_cast<const T*>(ring.stages + cursor.stage * stage_bytes(form));
      multiplier.multiply(multiplier.fetch(a, a + a_bytes / sizeof(T), slice));
      release(Multiplier::asynchronous ? in_use : cursor.stage);
      if constexpr (Multiplier::asynchronous) in_use = cursor.stage;
      cursor.advance(stages(form));
    }

    template <class Team>
    __device__ __forceinline__ void store(const Team& /*team*/) {
      Multiplier::template wait<0>();
      release(in_use);
      multiplier.store(tile);
    }

    __device__ void release(int stage) const {
      if (stage < 0 || lane >= Cluster) return;
      Cluster > 1 ? ring.empty[stage].arrive_in(lane) : ring.empty[stage].arrive();
    }
  };

  // A kernel's argument can serve as a map only with a keyword that older Kokkos does not use.
  // So the loading warp copies them to device memory, a word to a lane, unless they are there
  // already.
  __device__ __forceinline__ static void publish(const TensorMaps& wanted, TensorMaps& own,
                                                 int lane) {
    uint4& place = reinterpret_cast<uint4*>(&own)[lane % 16];
    const uint4 old = place;
    uint4 word{};
    OXBENCH_UNROLL
    for (int i = 0; i < 16; ++i) {
      if (lane % 16 == i) word = (i < 8 ? wanted.a : wanted.b).word(i % 8);
    }
    if (((word.x ^ old.x) | (word.y ^ old.y) | (word.z ^ old.z) | (word.w ^ old.w)) != 0) {
      place = word;
      TensorMap::release();
    }
    __syncwarp();
    own.a.acquire();
    own.b.acquire();
  }

  __device__ static void cluster_barrier() {
    if constexpr (Cluster > 1) {
      asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
    } else {
      __syncthreads();
    }
  }
};

}  // namespace oxbench::kernels::detail::blocked
