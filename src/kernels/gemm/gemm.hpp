#pragma once

#include <optional>
#include <vector>

#include "../numbers.hpp"
#include "../views.hpp"
#include "strided.hpp"

namespace oxbench::kernels {

// What multiplies the tiles. All but `naive` run under the one blocked driver; see docs/gemm.md.
enum class GemmEngine {
  naive,     // the textbook loop: one element of C to a thread
  portable,  // plain Kokkos, for any hardware
  avx2,
  avx512,
  amx,       // x86 matrix units: bf16, i8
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
GemmRun run_gemm(const Space& space, GemmEngine engine, StridedProduct<T> product,
                 const Vector<Space, char>& workspace = {});

// Whether "N", "T" or "C" asks for the transpose. Throws std::invalid_argument for any other.
bool transposes(const char* mode);

// With no engine, it takes the best.
template <class Space, class A, class B, class C>
GemmRun gemm_of_views(const Space& space, std::optional<GemmEngine> engine, bool transposes_a,
                      bool transposes_b, typename C::value_type alpha, const A& a, const B& b,
                      typename C::value_type beta, const C& c,
                      const Vector<Space, char>& workspace = {}) {
  if constexpr (are_factors_and_result<A, B, C>()) {
    using T = typename A::non_const_value_type;
    static const GemmEngine best = gemm_engines<Space, T>().back();
    const StridedProduct<T> product{
        alpha, beta, strided<const T, Space>(a).transposed(transposes_a),
        strided<const T, Space>(b).transposed(transposes_b), strided<Accumulator<T>, Space>(c)};
    return run_gemm(space, engine.value_or(best), product, workspace);
  } else {
    return {};
  }
}

}  // namespace detail

// C = alpha A B + beta C, asynchronously on `space`. Each View may have any layout. C must not
// overlap A or B, and is not read if beta is zero. Only the first call of a shape on an instance
// may allocate. Throws std::invalid_argument if the extents do not match. Several threads may call
// it, also on one instance; see docs/gemm.md.
template <class Space, class A, class B, class C>
void gemm(const Space& space, typename C::value_type alpha, const A& a, const B& b,
          typename C::value_type beta, const C& c) {
  detail::gemm_of_views(space, std::nullopt, false, false, alpha, a, b, beta, c);
}

// As KokkosBlas::gemm: "T" or "C" takes the transpose of that operand, and "N" takes it as it is.
template <class Space, class A, class B, class C>
void gemm(const Space& space, const char* mode_a, const char* mode_b, typename C::value_type alpha,
          const A& a, const B& b, typename C::value_type beta, const C& c) {
  detail::gemm_of_views(space, std::nullopt, detail::transposes(mode_a), detail::transposes(mode_b),
                        alpha, a, b, beta, c);
}

// With the given engine. It also throws if that does not run this type here. Only `emulated` uses
// the workspace. Without one, it keeps up to 8 GiB until Kokkos is finalized.
template <class Space, class A, class B, class C>
GemmRun gemm(const Space& space, GemmEngine engine, typename C::value_type alpha, const A& a,
             const B& b, typename C::value_type beta, const C& c,
             const Vector<Space, char>& workspace = {}) {
  return detail::gemm_of_views(space, engine, false, false, alpha, a, b, beta, c, workspace);
}

}  // namespace oxbench::kernels
