#include <unistd.h>

#include <algorithm>
#include <cstdint>

#include "kernels/gemm/cpu/simd.hpp"
#include "kernels/gemm/cpu/targets.hpp"
#include "kernels/gemm/cpu/thin.hpp"
#include "kernels/gemm/tiling.hpp"
#ifdef OXBENCH_HAVE_AMX
#include "kernels/gemm/cpu/amx.hpp"
#endif

namespace oxbench::kernels::detail::blocked {

bool runs_on_this_processor(GemmEngine engine) {
#ifdef __x86_64__
  if (engine == GemmEngine::avx2) return Avx2::available();
  if (engine == GemmEngine::avx512) return Avx512::available();
#endif
#ifdef OXBENCH_HAVE_AMX
  if (engine == GemmEngine::amx) return Amx::available();
#endif
  return engine == GemmEngine::portable;
}

long l2_cache_bytes() {
  long bytes = 0;
#ifdef _SC_LEVEL2_CACHE_SIZE
  bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
#endif
  return bytes > 0 ? bytes : 512L << 10;
}

template <class T>
std::optional<BlockKernel<T>> block_kernel(GemmEngine engine, long l2_bytes) {
  using Sum = Accumulator<T>;
  // For a block of A, which leaves the other half to B and C as they pass.
  const int bytes = static_cast<int>(std::clamp(l2_bytes, 256L << 10, 2L << 20) / 2);
  if (engine == GemmEngine::portable) {
    return BlockLoops<T, Simd<Sum, AnyProcessor, 3, 4>>::kernel(bytes, 256);
  }
#ifdef __x86_64__
  if (engine == GemmEngine::avx2) {
    // These processors have a small L2, so a low, deep block makes the fewest passes over C.
    return BlockLoops<T, Simd<Sum, Avx2, 3, 4>>::kernel(bytes * 3 / 4, 512);
  }
  if (engine == GemmEngine::avx512) {
    // A deeper block makes fewer passes over C, where the L2 leaves it enough rows.
    return BlockLoops<T, Simd<Sum, Avx512, 4, 6>>::kernel(bytes, bytes >= (1 << 20) ? 768 : 384);
  }
#endif
#ifdef OXBENCH_HAVE_AMX
  if constexpr (std::is_same_v<T, bf16>) {
    if (engine == GemmEngine::amx) return BlockLoops<T, Amx>::kernel(bytes, 1024);
  }
#endif
  return std::nullopt;
}

template <class T>
std::vector<BlockKernel<T>> thin_kernels([[maybe_unused]] GemmEngine engine) {
#ifdef __x86_64__
  if constexpr (std::is_floating_point_v<T>) {
    if (engine == GemmEngine::avx2) return thin_kernels_of<Simd<T, Avx2, 3, 4>>();
    if (engine == GemmEngine::avx512) return thin_kernels_of<Simd<T, Avx512, 4, 6>>();
  }
#endif
  return {};
}

#define OXBENCH_INSTANTIATE(unused, T)                                   \
  template std::optional<BlockKernel<T>> block_kernel(GemmEngine, long); \
  template std::vector<BlockKernel<T>> thin_kernels(GemmEngine);
OXBENCH_FOR_GEMM_TYPES(OXBENCH_INSTANTIATE, )
#undef OXBENCH_INSTANTIATE

}  // namespace oxbench::kernels::detail::blocked
