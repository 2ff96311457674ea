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
template <int Stages, int Cluster>
struct Tma {};

// The driver's engine on Hopper. One thread, the loader, has the TMA fill a ring of stages, and
// runs ahead into the next tile while the others multiply and store. The `Cluster` teams of a
// cluster take the parts of a tile, one above another, and each loads a share of B for all of them.
template <class T, class Multiplier, int Stages, int Cluster, int Teams>
class TmaEngine {
  using A = typename Multiplier::A;
  using B = typename Multiplier::B;
  using Shape = typename Multiplier::Shape;
  // The largest tile needs registers of the loader's, which only a whole group of warps can give
  // up.
  static constexpr bool moves_registers = Shape::rows * Shape::cols > 128 * 192;

  static constexpr int loading_warp = Shape::threads / 32;

  struct Ring {
    struct {
      T a[A::size], b[B::size];
    } stages[Stages];
    Mbarrier full[Stages], empty[Stages];
  };

  // A thread's place in the ring.
  struct Cursor {
    int stage = 0;
    unsigned phase = 0;  // the parity of its turn round the ring

    __device__ void advance() {
      if (++stage < Stages) return;
      stage = 0;
      phase ^= 1U;
    }
  };

 public:
  struct Setup {
    TensorMaps maps;
    TensorMaps* of_teams;
  };
  using Element = T;
  static constexpr bool persistent = true;
  static constexpr int threads = Shape::threads + (moves_registers ? 128 : 32);
  using LaunchBounds = Kokkos::LaunchBounds<threads, Teams>;
  static constexpr int slices = 1, lookahead = 0;
  static constexpr int scratch_level = 0, scratch_alignment = A::alignment;

  KOKKOS_FORCEINLINE_FUNCTION static int scratch_bytes(const Setup& /*setup*/) {
    return sizeof(Ring);
  }

  static void launch(const Kokkos::Cuda& space, const Product<T>& whole, const Extents& tile) {
    using Blocked = Driver<Kokkos::Cuda, TmaEngine>;
    static const bool launches =
        Cluster == 1 || launch_in_clusters<typename Blocked::Policy, Blocked>(Cluster);
    if (!launches) throw std::runtime_error("gemm: CUDA refuses to launch this kernel in clusters");
    const TensorMap a = has_transposed_a<T>
                            ? TensorMap(as_stored(whole.a), whole.k, whole.m, Shape::rows)
                            : TensorMap(as_stored(whole.a), whole.m, whole.k, Shape::depth);
    const TensorMap b(whole.b, whole.k, whole.n, Shape::cols / Cluster);
    Blocked::launch(space, whole, tile,
                    {{a, b}, static_cast<TensorMaps*>(workspace<TensorMaps>(space))});
  }

  static int teams(const Kokkos::Cuda& space, int tiles) {
    const int resident = device::capacity(space).multiprocessors * Teams;
    return lesser(tiles, lesser<int>(resident, TensorMaps::most_teams) / Cluster) * Cluster;
  }

  // Calls work(first tile, step to the next, what makes this thread's role in a tile).
  template <class Team, class Work>
  __device__ __forceinline__ static void divide_roles(const Setup& setup, const Team& team,
                                                      void* scratch, const Work& work) {
    const int thread = team.team_rank();
    const int warp = warp_uniform(thread / 32);
    Ring& ring =
        *static_cast<Ring*>(__cvta_shared_to_generic(warp_uniform(shared_address(scratch))));
    const int first = team.league_rank() / Cluster;
    const int step = team.league_size() / Cluster;
    const int part = team.league_rank() % Cluster;
    TensorMaps& maps = setup.of_teams[team.league_rank()];
    if (warp == loading_warp) publish(setup.maps, maps, thread % 32);
    if (thread < Stages) {
      ring.full[thread].expect_arrivals(1);
      ring.empty[thread].expect_arrivals(Cluster * Shape::threads / 32);
      asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
    }
    cluster_barrier();

    Cursor cursor;
    if (warp >= loading_warp) {
      if constexpr (moves_registers) asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
      if (warp == loading_warp && is_elected_lane()) {
        work(first, step, [&](const Corner& corner, const Product<T>& tile) {
          return Loader{
              ring,       cursor, maps, part, int(corner.row), int(corner.col), int(corner.depth),
              int(tile.k)};
        });
      }
      __syncwarp();
    } else {
      if constexpr (moves_registers) asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
      work(first, step, [&](const Corner& /*corner*/, Product<T> tile) {
        tile.m = lesser<Index>(tile.m - part * Shape::rows, Shape::rows);
        tile.c = tile.c.from(part * Shape::rows, 0);
        return Consumer{ring, cursor, tile, unsigned(thread) % 32, Multiplier(thread)};
      });
    }
    if constexpr (Cluster > 1)
      cluster_barrier();  // the others may still signal into this team's scratch
  }

 private:
  struct Loader {
    Ring& ring;
    Cursor& cursor;
    const TensorMaps& maps;
    int part, row, col, depth, k;

    __device__ int blocks() const { return (k + Shape::depth - 1) / Shape::depth; }

    __device__ void load(int /*slice*/) {
      auto& stage = ring.stages[cursor.stage];
      Mbarrier& full = ring.full[cursor.stage];
      ring.empty[cursor.stage].wait(cursor.phase ^ 1U);
      full.expect_bytes(sizeof(stage));
      const int top = row + part * Shape::rows;
      if constexpr (has_transposed_a<T>) {
        maps.a.template load<1>(stage.a, depth, top, full);
      } else {
        OXBENCH_UNROLL
        for (int i = 0; i < Shape::rows; i += A::height)
          maps.a.template load<1>(stage.a + A::offset(i, 0), top + i, depth, full);
      }
      const int j = part * (Shape::cols / Cluster);
      maps.b.template load<Cluster>(stage.b + j * Shape::depth, depth, col + j, full);
      depth += Shape::depth;
      cursor.advance();
    }

    template <class Team>
    __device__ void wait(const Team& /*team*/) const {}
    __device__ void multiply(int /*slice*/) const {}
    template <class Team>
    __device__ void store(const Team& /*team*/) const {}
  };

  struct Consumer {
    Ring& ring;
    Cursor& cursor;
    Product<T> tile;
    unsigned lane;
    Multiplier multiplier;
    int in_use = -1;  // the stage that an asynchronous multiplier is still reading

    __device__ int blocks() const { return (int(tile.k) + Shape::depth - 1) / Shape::depth; }
    __device__ void load(int /*slice*/) const {}

    template <class Team>
    __device__ void wait(const Team& /*team*/) const {
      ring.full[cursor.stage].wait(cursor.phase);
    }

    __device__ __forceinline__ void multiply(int slice) {
      const auto& stage = ring.stages[cursor.stage];
      multiplier.multiply(multiplier.fetch(stage.a, stage.b, slice));
      release(Multiplier::asynchronous ? in_use : cursor.stage);
      if constexpr (Multiplier::asynchronous) in_use = cursor.stage;
      cursor.advance();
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
