// Stores that skip the read which a CPU's cache does before it writes a line.
#pragma once

#include <Kokkos_Macros.hpp>

#if defined(__SSE2__) && !defined(__CUDA_ARCH__)
#include <immintrin.h>
#endif

namespace oxbench::kernels {

#if defined(__SSE2__)
inline constexpr bool has_streaming_stores = true;
#else
inline constexpr bool has_streaming_stores = false;
#endif

template <class Pack>
KOKKOS_FORCEINLINE_FUNCTION void store_streaming(Pack& to, const Pack& from) {
#if defined(__CUDA_ARCH__) || !defined(__SSE2__)
  to = from;
#elif defined(__AVX__)
  for (unsigned i = 0; i < sizeof(Pack) / sizeof(__m256i); ++i) {
    _mm256_stream_si256(reinterpret_cast<__m256i*>(&to) + i,
                        reinterpret_cast<const __m256i*>(&from)[i]);
  }
#else
  for (unsigned i = 0; i < sizeof(Pack) / sizeof(__m128i); ++i) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(&to) + i,
                     reinterpret_cast<const __m128i*>(&from)[i]);
  }
#endif
}

// Makes this thread's streaming stores visible to the others.
KOKKOS_FORCEINLINE_FUNCTION void finish_streaming() {
#if defined(__SSE2__) && !defined(__CUDA_ARCH__)
  _mm_sfence();
#endif
}

}  // namespace oxbench::kernels
