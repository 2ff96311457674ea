// How a warp reads operands for the tensor cores from scratch.
#pragma once

#include "async_copy.hpp"
#include "layouts.hpp"

namespace oxbench::kernels::detail::blocked {

// A lane's part of 16 rows or columns, 32 bytes deep.
using Fragment = Run<unsigned, 4>;

// Four squares of 8 by 16 bytes. Each lane points at one of their 32 runs.
__device__ inline Fragment load_fragment(const void* run) {
  Fragment words;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(words.at[0]), "=r"(words.at[1]), "=r"(words.at[2]), "=r"(words.at[3])
               : "r"(shared_address(run)));
  return words;
}

// The same, with each square transposed in pairs of bytes.
__device__ inline Fragment load_transposed_fragment(const void* run) {
  Fragment words;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(words.at[0]), "=r"(words.at[1]), "=r"(words.at[2]), "=r"(words.at[3])
               : "r"(shared_address(run)));
  return words;
}

// From a column-major A of bytes. Lane 4g + t gets rows 2g and 2g + 1 in place of g and g + 8.
template <class Layout>
__device__ Fragment load_column_major_bytes(const typename Layout::Value* a, int top, int lane) {
  // A word arrives with two rows at two depths. The lanes with t >= 2 get their two words the other
  // way round, which keeps the reads on different banks.
  const int depth = lane / 16 * 16 + lane % 8 / 2 * 4 + (lane / 8 ^ lane / 4) % 2 * 2 + lane % 2;
  const Fragment pairs = load_transposed_fragment(a + Layout::offset(top, depth));
  const unsigned even = lane % 4 < 2 ? 0x6420 : 0x2064;
  const unsigned odd = even + 0x1111;
  return {{__byte_perm(pairs.at[0], pairs.at[1], even), __byte_perm(pairs.at[0], pairs.at[1], odd),
           __byte_perm(pairs.at[2], pairs.at[3], even),
           __byte_perm(pairs.at[2], pairs.at[3], odd)}};
}

}  // namespace oxbench::kernels::detail::blocked
