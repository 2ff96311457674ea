#pragma once

#include <vector>

#include "../numbers.hpp"
#include "../views.hpp"

namespace oxbench::kernels {

// What multiplies the tiles. All but `naive` run under the one blocked driver; see docs/gemm.md.
enum class GemmEngine {
  naive,     // the textbook loop: one element of C to a thread
  portable,  // plain Kokkos, for any hardware
  avx2,
  avx512,
  amx,       // x86 matrix units: bf16
  simt,      // the GPU's ordinary multiply-add units, fed by asynchronous copies: f32, i32
  dmma,      // FP64 tensor cores
  mma,       // tensor cores, by warps: f16, bf16, i8
  wgmma,     // Hopper's tensor cores, by groups of four warps: f16, bf16, tf32, f8, i8
  emulated,  // f64 and f32 on the best i8 engine, only if asked for; see docs/emulation.md
};

// How a product ran.
struct GemmRun {
  Index tile_rows = 0, tile_cols = 0;  // of C, for each team. Zeros for `naive`
  Index splits = 0;                    // of k
  int moduli = 0;                      // zero unless it was emulated, and did not fall back
};

namespace detail {

const char* name(GemmEngine engine);

// Whether the engine's f32 sums are truncated instead of rounded, as tensor cores' are.
constexpr bool truncates_sums(GemmEngine engine) {
  return engine == GemmEngine::mma || engine == GemmEngine::wgmma;
}

// Every native engine that this build and this hardware run, the best last.
// T is double, float, std::int32_t, f16, bf16, tf32, f8 or std::int8_t.
template <class Space, class T>
std::vector<GemmEngine> gemm_engines();

// False if this GPU has less shared memory than the one that the tiles were built for, so that
// smaller ones run.
template <class Space, class T>
bool gemm_has_every_tile();

template <class Space, class T>
GemmRun gemm(const Space& space, GemmEngine engine, Accumulator<T> alpha, Matrix<Space, const T> a,
             Matrix<Space, const T> b, Accumulator<T> beta, Matrix<Space, Accumulator<T>> c,
             const Vector<Space, char>& workspace = {});

}  // namespace detail

// C = alpha A B + beta C, asynchronously on `space`, for any column-major Views. C must not overlap
// A or B, and is not read if beta is zero. Only the first call of a shape on an instance may
// allocate. Throws std::invalid_argument if the extents do not match. Several threads may call it,
// also on one instance; see docs/gemm.md.
template <class Space, class A, class B, class C>
void gemm(const Space& space, typename C::value_type alpha, const A& a, const B& b,
          typename C::value_type beta, const C& c) {
  using T = typename A::non_const_value_type;
  static const GemmEngine best = detail::gemm_engines<Space, T>().back();
  detail::gemm<Space, T>(space, best, alpha, a, b, beta, c);
}

// The same with the given engine, and it also throws if that does not run this type here. Only
// `emulated` uses the workspace. Without one, it keeps up to 8 GiB until Kokkos is finalized.
template <class Space, class A, class B, class C>
GemmRun gemm(const Space& space, GemmEngine engine, typename C::value_type alpha, const A& a,
             const B& b, typename C::value_type beta, const C& c,
             const Vector<Space, char>& workspace = {}) {
  return detail::gemm<Space, typename A::non_const_value_type>(space, engine, alpha, a, b, beta, c,
                                                               workspace);
}

}  // namespace oxbench::kernels
