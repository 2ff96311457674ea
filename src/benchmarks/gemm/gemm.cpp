// C = AB, on one rank or by SUMMA on several.
#include "backends/blas.hpp"
#include "benchmarks/benchmarks.hpp"
#include "benchmarks/gemm/emulation.hpp"
#include "benchmarks/gemm/grid.hpp"
#include "benchmarks/gemm/matrix_kernel.hpp"
#include "model/registry.hpp"

namespace oxbench::benchmarks {
namespace {

std::vector<Array> arrays(const Case& c, int rank) {
  const GemmBlocks mine(c, rank);
  const auto [m, n, k] = c.shape;
  const auto two_panels = [&](const char* name, Range across, int holders) {
    const Index depth = holders > 1 ? deepest_panel(c.shape.k, mine.grid) : 0;
    return Array{name, Access::scratch, {across.size(), depth, 2}};
  };
  return {{"a", Access::read, {m, k}, {mine.rows, mine.a_depth}},
          Array{"b", Access::read, {k, n}, {mine.b_depth, mine.columns}}.in_slices(),
          Array{"c", Access::write, {m, n}, {mine.rows, mine.columns}}
              .of(traits(c.type).accumulator)
              .in_slices(),
          two_panels("a_panels", mine.rows, mine.grid.columns),
          two_panels("b_panels", mine.columns, mine.grid.rows)};
}

// The check's vectors, and the pinned copy of each panel that goes to MPI.
Footprint own_memory(const Case& c) {
  const std::vector<Array> all = arrays_of(c, 0);
  const double vectors =
      2 * double(all[2].range(0).size()) + double(all[2].range(1).size() + c.shape.k);
  return {0,
          vectors * sizeof(double) + (c.on_device() ? (all[3].bytes() + all[4].bytes()) / 2 : 0)};
}

}  // namespace

std::vector<Kernel> gemm() {
  Kernel k = matrix_kernel("gemm", "C = A*B");
  k.variants = {"tuned", "naive", "portable", "vendor", "emulated"};
  k.takes_shapes = true;
  k.ranks = Ranks::communicating;
  k.bytes = [](const Case& c) {
    const auto m = double(c.shape.m), n = double(c.shape.n), depth = double(c.shape.k);
    return (m + n) * depth * element_bytes(c.type) +
           m * n * element_bytes(traits(c.type).accumulator);
  };
  k.arrays = arrays;
  k.own_memory = own_memory;
  k.workspace = emulation_workspace;
  k.objection = [](const Case& c) -> const char* {
    if (is_emulated(c) && c.type != Type::f64 && c.type != Type::f32)
      return "only f64 and f32 are emulated";
    if (is_emulated(c) && c.launch == Launch::graph)
      return "an emulated call waits for its guard, so no graph can record it";
    if (!c.calls_vendor()) return nullptr;
    if (c.type == Type::i32) return "no BLAS has i32";
    const bool narrow = c.type != traits(c.type).accumulator;
    return narrow && !c.on_device() ? "a host BLAS has only f64 and f32" : nullptr;
  };
  k.require = [fits_blas = k.require](const Case& c) {
    const Index longest_sum = INT32_MAX / (c.type == Type::i8 ? 128 * 128 : 99 * 99);
    if (traits(c.type).is_integer() && c.shape.k > longest_sum) {
      throw CannotRun("an i32 sum can overflow when k is over " + std::to_string(longest_sum));
    }
    if (c.calls_vendor() && Blas::wants_a_transposed(c.type) && c.ranks_per_copy() > 1) {
      throw CannotRun("the vendor's 8-bit GEMM wants A transposed, and SUMMA's panels are not");
    }
    fits_blas(c);
  };
  k.workloads = {
      {Type::f64, Type::f32, Type::i32, Type::f16, Type::bf16, Type::tf32, Type::f8, Type::i8},
      make_gemm};
  return {k};
}

}  // namespace oxbench::benchmarks
