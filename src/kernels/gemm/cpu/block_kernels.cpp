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
namespace {

template <class T, class Micro>
BlockKernel<T> packing(const tuning::Blocking& blocking, long l2_bytes) {
  const long l2 = std::clamp(l2_bytes, tuning::small_l2_bytes, tuning::large_l2_bytes);
  const int depth = l2 == tuning::large_l2_bytes ? blocking.large_l2_depth : blocking.depth;
  return BlockLoops<T, Micro>::kernel(static_cast<int>(blocking.l2_share * double(l2)), depth);
}

// In f64 and f32, the x86 engines have lines for thin and small products too.
template <class T, class Target, const tuning::Blocking& Sizes>
std::vector<BlockKernel<T>> simd_kernels(long l2_bytes) {
  using Micro = Simd<Accumulator<T>, Target, Sizes.vectors, Sizes.cols>;
  if constexpr (std::is_floating_point_v<T> && !std::is_same_v<Target, AnyProcessor>) {
    using Applies = tuning::Applies<Micro>;
    const auto line = [](BlockKernel<T> kernel, bool (*applies)(const Extents&)) {
      kernel.model.applies = applies;
      return kernel;
    };
    std::vector lines{
        line(InPlace<T, Micro>::kernel(tuning::in_place_short_k), Applies::in_place_short_k),
        line(InPlace<T, Micro>::kernel(tuning::in_place), Applies::in_place),
        line(RowDots<T, Micro>::kernel(), Applies::dots),
        line(BlockLoops<T, Micro>::kernel(tuning::shallow_bytes, tuning::shallow_depth),
             Applies::shallow)};
    if (l2_bytes >= tuning::large_l2_bytes)
      lines.push_back(line(Cached<T, Micro>::kernel(), Applies::cached));
    lines.push_back(line(packing<T, Micro>(Sizes, l2_bytes), Applies::packed));
    return lines;
  } else {
    return {packing<T, Micro>(Sizes, l2_bytes)};
  }
}

}  // namespace

bool runs_on_this_processor(GemmEngine engine) {
#ifdef __x86_64__
  if (engine == GemmEngine::avx2) return Avx2::available();
  if (engine == GemmEngine::avx512) return Avx512::available();
#endif
#ifdef OXBENCH_HAVE_AMX
  if (engine == GemmEngine::amx) return amx_available();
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
std::vector<BlockKernel<T>> block_kernels(GemmEngine engine, long l2_bytes) {
  if (engine == GemmEngine::portable)
    return simd_kernels<T, AnyProcessor, tuning::portable>(l2_bytes);
#ifdef __x86_64__
  if (engine == GemmEngine::avx2) return simd_kernels<T, Avx2, tuning::avx2>(l2_bytes);
  if (engine == GemmEngine::avx512) return simd_kernels<T, Avx512, tuning::avx512>(l2_bytes);
#endif
#ifdef OXBENCH_HAVE_AMX
  if constexpr (std::is_same_v<T, bf16>) {
    if (engine == GemmEngine::amx) return {packing<T, Amx<T>>(tuning::amx_bf16, l2_bytes)};
  } else if constexpr (std::is_same_v<T, std::int8_t> || std::is_same_v<T, Residue>) {
    if (engine == GemmEngine::amx) return {packing<T, Amx<T>>(tuning::amx_i8, l2_bytes)};
  }
#endif
  return {};
}

#define OXBENCH_INSTANTIATE(unused, T) \
  template std::vector<BlockKernel<T>> block_kernels(GemmEngine, long);
OXBENCH_FOR_GEMM_TYPES(OXBENCH_INSTANTIATE, )
OXBENCH_INSTANTIATE(, Residue)
#undef OXBENCH_INSTANTIATE

}  // namespace oxbench::kernels::detail::blocked
