#include <unistd.h>

#include <algorithm>
#include <cstdint>

#include "kernels/gemm/cpu/simd.hpp"
#include "kernels/gemm/cpu/targets.hpp"
#ifdef OXBENCH_HAVE_AMX
#include "kernels/gemm/cpu/amx.hpp"
#endif

namespace oxbench::kernels::blocked {
namespace {

// For a block of A, which leaves the other half to B and C as they pass.
int half_of_l2() {
  constexpr long usual = 512L << 10, least = 256L << 10, most = 2L << 20;
  long l2 = 0;
#ifdef _SC_LEVEL2_CACHE_SIZE
  l2 = sysconf(_SC_LEVEL2_CACHE_SIZE);
#endif
  return static_cast<int>(std::clamp(l2 > 0 ? l2 : usual, least, most) / 2);
}

}  // namespace

template <class T>
std::optional<BlockKernel<T>> block_kernel(GemmEngine engine) {
  using Sum = Accumulator<T>;
  const int bytes = half_of_l2();
  if (engine == GemmEngine::portable) {
    return BlockLoops<T, Simd<Sum, AnyProcessor, 3, 4>>::kernel(bytes, 256);
  }
#ifdef __x86_64__
  if (engine == GemmEngine::avx2 && Avx2::available()) {
    // These processors have a small L2, so a low, deep block makes the fewest passes over C.
    return BlockLoops<T, Simd<Sum, Avx2, 3, 4>>::kernel(bytes * 3 / 4, 512);
  }
  if (engine == GemmEngine::avx512 && Avx512::available()) {
    return BlockLoops<T, Simd<Sum, Avx512, 4, 6>>::kernel(bytes, 384);
  }
#endif
#ifdef OXBENCH_HAVE_AMX
  if constexpr (std::is_same_v<T, bf16>) {
    if (engine == GemmEngine::amx && Amx::available())
      return BlockLoops<T, Amx>::kernel(bytes, 1024);
  }
#endif
  return std::nullopt;
}

template std::optional<BlockKernel<double>> block_kernel(GemmEngine);
template std::optional<BlockKernel<float>> block_kernel(GemmEngine);
template std::optional<BlockKernel<std::int32_t>> block_kernel(GemmEngine);
template std::optional<BlockKernel<f16>> block_kernel(GemmEngine);
template std::optional<BlockKernel<bf16>> block_kernel(GemmEngine);

}  // namespace oxbench::kernels::blocked
