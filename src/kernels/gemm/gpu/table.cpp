#include <algorithm>
#include <type_traits>

#include "kernels/device.hpp"
#include "kernels/gemm/driver.hpp"
#include "kernels/gemm/gpu/engine.hpp"
#include "kernels/gemm/gpu/outer_products.hpp"
#include "kernels/gemm/tiling.hpp"

// Kokkos compiles for one architecture, which nvcc names here in the host pass too.
#if __CUDA_ARCH_LIST__ >= 800
#define OXBENCH_HAVE_ASYNC_COPY
#include "kernels/gemm/gpu/async_copy.hpp"
#include "kernels/gemm/gpu/byte_mma.hpp"
#include "kernels/gemm/gpu/dmma.hpp"
#include "kernels/gemm/gpu/mma.hpp"
#include "kernels/gemm/gpu/warp_dots.hpp"
#endif
#ifdef OXBENCH_HAVE_WGMMA
#include "kernels/gemm/gpu/tma_engine.hpp"
#include "kernels/gemm/gpu/wgmma.hpp"
#endif

namespace oxbench::kernels::detail::blocked {
namespace {

using Device = device::Space;

// Whether a multiprocessor has the shared memory for so many teams at once.
bool fits(int teams, int threads, int scratch_bytes) {
  const device::Capacity gpu = device::capacity(Device());
  // Kokkos adds room for the team's reductions, and a few words of its own.
  const std::size_t bytes = scratch_bytes + sizeof(double) * (threads + 8);
  return bytes <= gpu.team_scratch_bytes && teams * bytes <= gpu.multiprocessor_scratch_bytes;
}

// Prices, in cycles of an H100's multiprocessor. docs/gemm-tuning.md says how to fit another's.
// These are the same for every line:
constexpr double stored_bytes_per_cycle = 32, launch_cycles = 4400, partial_sum_cycles = 0.6;
constexpr double broken_run_factor = 3, padded_bytes_per_cycle = 6;

// And each line has its own of these.
struct Timing {
  double products_per_cycle;
  double block_cycles;  // for which a round of teams stalls in each block
  double start_cycles;  // of a round
};

template <class T, class Multiplier>
TileModel gpu_model(const Timing& timing, int teams) {
  using Shape = typename Multiplier::Shape;
  Prices prices;
  prices.per_product = 1 / timing.products_per_cycle;
  prices.per_round_and_k = timing.block_cycles / Shape::depth;
  prices.per_round = timing.start_cycles;
  prices.per_c = sizeof(Accumulator<T>) / stored_bytes_per_cycle;
  prices.broken_run_factor = broken_run_factor;
  prices.per_launch = launch_cycles;
  prices.per_partial = partial_sum_cycles;
  prices.per_padded_byte = 1 / padded_bytes_per_cycle;
  const Extents tile{Shape::rows, Shape::cols, Shape::depth};
  return {tile, tile.rows, tile.cols, prices, nullptr, teams, 1, Multiplier::c_run};
}

// A multiprocessor's shared memory, in the architecture that this is compiled for.
#if __CUDA_ARCH_LIST__ >= 900 && __CUDA_ARCH_LIST__ < 1200
constexpr int multiprocessor_bytes = 228 << 10;
#elif __CUDA_ARCH_LIST__ == 800 || __CUDA_ARCH_LIST__ == 870
constexpr int multiprocessor_bytes = 164 << 10;
#elif __CUDA_ARCH_LIST__ >= 800
constexpr int multiprocessor_bytes = 100 << 10;
#else
constexpr int multiprocessor_bytes = 64 << 10;
#endif

// A line of the table. `Teams` teams share a multiprocessor, or as many as fit. At least two must,
// so that one multiplies while another waits for memory.
template <class T, class Multiplier, class Copy, int Teams>
struct Line {
  static constexpr int team_bytes = StagedEngine<T, Multiplier, Copy, 1>::scratch_bytes({}) + 4096;
  static constexpr int teams = std::min(multiprocessor_bytes / team_bytes, Teams);
  static_assert(teams >= std::min(Teams, 2), "too much scratch for this architecture");
  using Engine = StagedEngine<T, Multiplier, Copy, teams>;

  static Tiling<Device, T> tiling(GemmEngine engine, const Timing& timing) {
    const auto launch = [](const Device& space, const Product<T>& product, const Extents& tile) {
      Driver<Device, Engine>::launch(space, product, tile);
    };
    return {engine, gpu_model<T, Multiplier>(timing, teams), Copy::width, launch};
  }
};

#ifdef OXBENCH_HAVE_WGMMA
template <class T, class Multiplier, int Cluster>
struct Line<T, Multiplier, Tma<Cluster>, 1> {
  static constexpr int teams = 1;
  using Engine = TmaEngine<T, Multiplier, Cluster>;

  static Tiling<Device, T> tiling(GemmEngine engine, const Timing& timing) {
    TileModel model = gpu_model<T, Multiplier>(timing, 1);
    model.units_per_tile = Cluster;
    model.step.rows = model.max_rows *= Cluster;
    std::optional<Form> form;
    if (Multiplier::reads != Reads::any) form = Multiplier::form({});
    return {engine, model, widest<T>, Engine::launch, form};
  }
};
#endif

// Adds a line to the table, unless this GPU has less scratch than its build expects.
template <class Multiplier, class Copy, int Teams, class T>
void add(TileTable<Device, T>& table, GemmEngine engine, const Timing& timing) {
  using Added = Line<T, Multiplier, Copy, Teams>;
  using Engine = typename Added::Engine;
  if (fits(Added::teams, Engine::threads, Driver<Device, Engine>::scratch_request())) {
    table.tilings.push_back(Added::tiling(engine, timing));
  } else {
    table.complete = false;
  }
}

#ifdef OXBENCH_HAVE_ASYNC_COPY
// Other GPUs accept the FP64 tensor instruction, but run it no faster than plain code.
[[maybe_unused]] bool has_fp64_tensor_cores() {
  int ratio = 0;
  return cudaDeviceGetAttribute(&ratio, cudaDevAttrSingleToDoublePrecisionPerfRatio,
                                Device().cuda_device()) == cudaSuccess &&
         ratio <= 2;
}

// An A100 fits two teams with large tiles only if they have one stage fewer. GPUs with still less
// scratch do not fit them at all, and have no fast FP64 either.
constexpr bool holds_large_tiles = multiprocessor_bytes >= 164 << 10;
constexpr int spare_stage = multiprocessor_bytes >= 228 << 10 ? 1 : 0;

// One row of C, with a k long enough for each lane of a warp to read 16 bytes.
template <class T>
bool is_long_single_row(const Extents& whole) {
  return whole.rows == 1 && whole.depth >= Index{device::warp_threads} * widest<T>;
}

// WarpDots is as fast as any tile for such a row, so the engine's earlier lines do not apply to it.
template <class T>
void add_single_row(TileTable<Device, T>& table, GemmEngine engine) {
  for (Tiling<Device, T>& earlier : table.tilings) {
    if (earlier.engine == engine)
      earlier.model.applies = [](const Extents& whole) { return !is_long_single_row<T>(whole); };
  }
  using Engine = WarpDots<T>;
  TileModel model = gpu_model<T, Engine>({32.0 / sizeof(T), 700, 1100}, Engine::teams);
  model.applies = is_long_single_row<T>;
  const auto launch = [](const Device& space, const Product<T>& product, const Extents& tile) {
    Driver<Device, Engine>::launch(space, product, tile);
  };
  table.tilings.push_back({engine, model, 1, launch});
}

// The table, from lines for large products to those for small, thin and shallow ones. Its columns:
//   the multiplier, with Tile<rows, columns, depth, a warp's rows, a warp's columns>
//   how it loads: AsyncCopy<width, stages>, ThroughRegisters<stages> or Tma<teams down, teams
//   across> the teams that share a multiprocessor the Timing
// clang-format off
template <class T>
void add_dmma(TileTable<Device, T>& table) {
  if (!has_fp64_tensor_cores()) return;
  constexpr GemmEngine e = GemmEngine::dmma;
  add<Dmma<Tile<128, 128, 16, 64, 32>>, AsyncCopy<2, 4>, 1>(table, e, {150,  50, 3400});
  add<Dmma<Tile<128,  64, 16, 64, 32>>, AsyncCopy<2, 3 + spare_stage>, 2>(table, e, {142, 0, 3300});
  add<Dmma<Tile<128,  64, 16, 64, 32>>, AsyncCopy<1, 3 + spare_stage>, 2>(table, e, {129, 0, 3600});
  add<Dmma<Tile< 64,  64, 16, 32, 32>>, AsyncCopy<2, 4>, 3>(table, e, {139,   5, 2500});
  add<Dmma<Tile< 64,  64, 16, 32, 32>>, AsyncCopy<1, 2>, 3>(table, e, {113,  65, 1600});
  add<Dmma<Tile< 64,  32, 16, 32, 16>>, AsyncCopy<2, 4>, 4>(table, e, {132,  80, 1750});
  add<Dmma<Tile< 32,  64, 16, 32, 16>>, AsyncCopy<1, 4>, 4>(table, e, { 87,  20, 1600});
  add<Dmma<Tile< 32,  32, 32, 16, 16>>, AsyncCopy<2, 4>, 3>(table, e, {107, 105, 1750});
  add<Dmma<Tile< 16,  32, 32, 16, 16>>, AsyncCopy<1, 4>, 4>(table, e, { 45,   5, 1650});
  add<OuterProducts<double, Tile<128, 32, 4, 64, 16>, 32, 1>, AsyncCopy<1, 2>, 3>(table, e, {48, 130, 1100});
  add_single_row(table, e);
}

template <class T>
void add_simt(TileTable<Device, T>& table) {
  constexpr GemmEngine e = GemmEngine::simt;
  if constexpr (std::is_same_v<T, float>)
    add<OuterProducts<T, Tile<128, 128, 8, 64, 64>>,      AsyncCopy<4, 4>, 2>(table, e, {129, 235, 2250});
  add<OuterProducts<T, Tile<128, 64, 16, 64, 32>>,        AsyncCopy<4, 3>, 3>(table, e, {123, 280, 1300});
  add<OuterProducts<T, Tile<128, 32, 16, 32, 32>>,        AsyncCopy<1, 3>, 4>(table, e, {103, 185, 1500});
  add<OuterProducts<T, Tile< 64, 32, 16, 32, 16>>,        AsyncCopy<1, 4>, 4>(table, e, { 79, 110, 1350});
  add<OuterProducts<T, Tile< 32, 16, 32, 16,  8>,  8, 2>, AsyncCopy<1, 4>, 6>(table, e, { 42,  80, 1400});
  if constexpr (std::is_same_v<T, float>) {
    add<OuterProducts<T, Tile< 16, 16, 32,  8,  8>,  8, 1>, AsyncCopy<1, 4>, 8>(table, e, {22,  20, 1300});
    add<OuterProducts<T, Tile<128, 16, 16, 32, 16>>,        AsyncCopy<1, 3>, 6>(table, e, {83, 230, 1200});
    add<OuterProducts<T, Tile< 16, 64, 16, 16, 16>,  8, 2>, AsyncCopy<1, 4>, 8>(table, e, {45,  85, 1200});
    add<OuterProducts<T, Tile<  4, 64, 32,  4, 16>,  4, 1>, AsyncCopy<1, 3>, 6>(table, e, {13,   0, 1300});
    add<OuterProducts<T, Tile<128, 32,  8, 64, 16>, 32, 1>, AsyncCopy<1, 2>, 6>(table, e, {88, 180, 1100});
  }
  add_single_row(table, e);
}

// For small and thin 16-bit products of odd sizes, which would not repay a padded copy.
template <class T>
void add_unaligned_halves(TileTable<Device, T>& table, GemmEngine e) {
  add<Mma<T, Tile<32,  32, 64, 16, 16>>,                     ThroughRegisters<2>, 3>(table, e, {141, 290, 1600});
  add<Mma<T, Tile<16, 128, 16, 16, 32>>,                     ThroughRegisters<2>, 5>(table, e, {107, 425, 1400});
  add<OuterProducts<float, Tile<128, 32, 8, 64, 16>, 32, 1>, ThroughRegisters<2>, 5>(table, e, {111, 510, 1000});
  add_single_row(table, e);
}

template <class T>
void add_mma(TileTable<Device, T>& table) {
  constexpr GemmEngine e = GemmEngine::mma;
  if constexpr (holds_large_tiles)
    add<Mma<T, Tile<128, 128, 64, 64, 64>>, AsyncCopy<8, 2 + spare_stage>, 2>(table, e, {1100, 50, 2800});
  add<Mma<T, Tile<128, 128, 32, 64, 64>>, AsyncCopy<8, 2>, 2>(table, e, { 800, 50, 2800});
  add_unaligned_halves(table, e);
}

template <class T>
void add_byte_mma(TileTable<Device, T>& table) {
  constexpr GemmEngine e = GemmEngine::mma;
  add<ByteMma<T, Tile<128, 256, 64, 64, 64>>, AsyncCopy<16, 3>, 1>(table, e, {2000, 50, 2800});
  add<ByteMma<T, Tile<128,  64, 64, 64, 32>>, AsyncCopy<16, 3>, 3>(table, e, {1400, 50, 1800});
}

#ifdef OXBENCH_HAVE_WGMMA
template <class T>
void add_wgmma(TileTable<Device, T>& table) {
  constexpr GemmEngine e = GemmEngine::wgmma;
  if constexpr (is_half<T>) {
    // Tiles of several widths let the last round of teams fill the GPU.
    add<Wgmma<T, 128, 256, Reads::any>, Tma<2>,  1>(table, e, {1890,   0, 3000});
    add<Wgmma<T, 128, 224, Reads::any>, Tma<2>,  1>(table, e, {1850,   0, 2600});
    add<Wgmma<T, 128, 192, Reads::any>, Tma<2>,  1>(table, e, {1850,   0, 2700});
    add<Wgmma<T, 128, 160, Reads::any>, Tma<2>,  1>(table, e, {1790,   0, 2700});
    add<Wgmma<T, 128, 160>, AsyncCopy<8, 5>,     1>(table, e, {1730,   0, 2600});
    add<Wgmma<T, 128, 128>, AsyncCopy<8, 6>,     1>(table, e, {1540,   0, 2600});
    add<Wgmma<T, 128,  96>, AsyncCopy<8, 6>,     1>(table, e, {1310,   0, 2300});
    add<Wgmma<T,  64, 128>,             Tma<1>,  1>(table, e, {1200,   0, 1900});
    add<Wgmma<T,  64,  80>, AsyncCopy<8, 6>,     2>(table, e, { 790,   5, 1800});
    add<Wgmma<T,  64,  64>, AsyncCopy<8, 6>,     2>(table, e, { 770,  20, 1700});
    add<Wgmma<T,  64,  64>, AsyncCopy<2, 4>,     3>(table, e, { 410,   0, 1550});
    add<Wgmma<T,  64,  64>, ThroughRegisters<3>, 3>(table, e, { 315, 645, 1850});
    add<Wgmma<T,  64,  32>, AsyncCopy<8, 6>,     3>(table, e, { 480,  15, 1500});
    add<Wgmma<T,  64,  32>, ThroughRegisters<3>, 3>(table, e, { 205, 575, 1550});
    add<Wgmma<T,  64,  16>, AsyncCopy<8, 5>,     4>(table, e, { 260,  10, 1250});
    add<Mma<T, Tile<16, 64, 64, 16, 16>>, ThroughRegisters<2>, 3>(table, e, {140, 490, 1600});
    add_unaligned_halves(table, e);
  } else {
    constexpr double gain = 2.0 / sizeof(T);  // over the 16-bit types
    add<Wgmma<T, 128, 256>, Tma<2>, 1>(table, e, {1950 * gain, 95, 4900});
    add<Wgmma<T, 128,  64>, Tma<1>, 1>(table, e, {1250 * gain, 95, 2400});
    if constexpr (sizeof(T) == 1) {
      add<Wgmma<T, 128, 256, Reads::transposed_a>, Tma<2>, 1>(table, e, {1950 * gain, 95, 4900});
      add<Wgmma<T, 128,  64, Reads::transposed_a>, Tma<1>, 1>(table, e, {1250 * gain, 95, 2400});
    }
  }
}
#endif
// clang-format on

template <class T>
void add_tuned([[maybe_unused]] TileTable<Device, T>& table) {
  if constexpr (std::is_same_v<T, double>) {
    if constexpr (holds_large_tiles) add_dmma(table);
  } else if constexpr (std::is_same_v<T, Accumulator<T>>) {
    add_simt(table);
  } else {
    if constexpr (is_half<T>) add_mma(table);
    if constexpr (std::is_same_v<T, std::int8_t>) add_byte_mma(table);
#ifdef OXBENCH_HAVE_WGMMA
    add_wgmma(table);
#endif
  }
}
#endif

}  // namespace

template <class Space, class T>
TileTable<Space, T> gpu_table() {
  TileTable<Space, T> table{
      {}, [](const Space& space) { return device::capacity(space).multiprocessors; }};
  add<OuterProducts<Accumulator<T>, Tile<128, 64, 8, 64, 32>>, ThroughRegisters<2>, 2>(
      table, GemmEngine::portable, {80, 200, 1500});
#ifdef OXBENCH_HAVE_ASYNC_COPY
  add_tuned(table);
#endif
  return table;
}

#define OXBENCH_INSTANTIATE(Space, T) template TileTable<Space, T> gpu_table();
OXBENCH_FOR_GEMM_TYPES(OXBENCH_INSTANTIATE, Device)
#undef OXBENCH_INSTANTIATE

}  // namespace oxbench::kernels::detail::blocked
