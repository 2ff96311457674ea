// The instruction wgmma.m64nNkK, for each type and width. Every one of its sums is an operand of
// its own, which only macros can spell out.
#pragma once

#include <cstdint>
#include <type_traits>

#include "fragments.hpp"

namespace oxbench::kernels::detail::blocked {

// clang-format off
#define OXBENCH_LIST_8 "%0,%1,%2,%3,%4,%5,%6,%7"
#define OXBENCH_LIST_16 OXBENCH_LIST_8 ",%8,%9,%10,%11,%12,%13,%14,%15"
#define OXBENCH_LIST_24 OXBENCH_LIST_16 ",%16,%17,%18,%19,%20,%21,%22,%23"
#define OXBENCH_LIST_32 OXBENCH_LIST_24 ",%24,%25,%26,%27,%28,%29,%30,%31"
#define OXBENCH_LIST_40 OXBENCH_LIST_32 ",%32,%33,%34,%35,%36,%37,%38,%39"
#define OXBENCH_LIST_48 OXBENCH_LIST_40 ",%40,%41,%42,%43,%44,%45,%46,%47"
#define OXBENCH_LIST_56 OXBENCH_LIST_48 ",%48,%49,%50,%51,%52,%53,%54,%55"
#define OXBENCH_LIST_64 OXBENCH_LIST_56 ",%56,%57,%58,%59,%60,%61,%62,%63"
#define OXBENCH_LIST_72 OXBENCH_LIST_64 ",%64,%65,%66,%67,%68,%69,%70,%71"
#define OXBENCH_LIST_80 OXBENCH_LIST_72 ",%72,%73,%74,%75,%76,%77,%78,%79"
#define OXBENCH_LIST_88 OXBENCH_LIST_80 ",%80,%81,%82,%83,%84,%85,%86,%87"
#define OXBENCH_LIST_96 OXBENCH_LIST_88 ",%88,%89,%90,%91,%92,%93,%94,%95"
#define OXBENCH_LIST_104 OXBENCH_LIST_96 ",%96,%97,%98,%99,%100,%101,%102,%103"
#define OXBENCH_LIST_112 OXBENCH_LIST_104 ",%104,%105,%106,%107,%108,%109,%110,%111"
#define OXBENCH_LIST_120 OXBENCH_LIST_112 ",%112,%113,%114,%115,%116,%117,%118,%119"
#define OXBENCH_LIST_128 OXBENCH_LIST_120 ",%120,%121,%122,%123,%124,%125,%126,%127"

// The instruction counts across a pair of columns first, and `sums` counts down a pair of rows.
#define OXBENCH_FOUR(r, i) r(sums[i]), r(sums[(i) + 2]), r(sums[(i) + 1]), r(sums[(i) + 3])
#define OXBENCH_SUMS_8(r) OXBENCH_FOUR(r, 0), OXBENCH_FOUR(r, 4)
#define OXBENCH_SUMS_16(r) OXBENCH_SUMS_8(r), OXBENCH_FOUR(r, 8), OXBENCH_FOUR(r, 12)
#define OXBENCH_SUMS_24(r) OXBENCH_SUMS_16(r), OXBENCH_FOUR(r, 16), OXBENCH_FOUR(r, 20)
#define OXBENCH_SUMS_32(r) OXBENCH_SUMS_24(r), OXBENCH_FOUR(r, 24), OXBENCH_FOUR(r, 28)
#define OXBENCH_SUMS_40(r) OXBENCH_SUMS_32(r), OXBENCH_FOUR(r, 32), OXBENCH_FOUR(r, 36)
#define OXBENCH_SUMS_48(r) OXBENCH_SUMS_40(r), OXBENCH_FOUR(r, 40), OXBENCH_FOUR(r, 44)
#define OXBENCH_SUMS_56(r) OXBENCH_SUMS_48(r), OXBENCH_FOUR(r, 48), OXBENCH_FOUR(r, 52)
#define OXBENCH_SUMS_64(r) OXBENCH_SUMS_56(r), OXBENCH_FOUR(r, 56), OXBENCH_FOUR(r, 60)
#define OXBENCH_SUMS_72(r) OXBENCH_SUMS_64(r), OXBENCH_FOUR(r, 64), OXBENCH_FOUR(r, 68)
#define OXBENCH_SUMS_80(r) OXBENCH_SUMS_72(r), OXBENCH_FOUR(r, 72), OXBENCH_FOUR(r, 76)
#define OXBENCH_SUMS_88(r) OXBENCH_SUMS_80(r), OXBENCH_FOUR(r, 80), OXBENCH_FOUR(r, 84)
#define OXBENCH_SUMS_96(r) OXBENCH_SUMS_88(r), OXBENCH_FOUR(r, 88), OXBENCH_FOUR(r, 92)
#define OXBENCH_SUMS_104(r) OXBENCH_SUMS_96(r), OXBENCH_FOUR(r, 96), OXBENCH_FOUR(r, 100)
#define OXBENCH_SUMS_112(r) OXBENCH_SUMS_104(r), OXBENCH_FOUR(r, 104), OXBENCH_FOUR(r, 108)
#define OXBENCH_SUMS_120(r) OXBENCH_SUMS_112(r), OXBENCH_FOUR(r, 112), OXBENCH_FOUR(r, 116)
#define OXBENCH_SUMS_128(r) OXBENCH_SUMS_120(r), OXBENCH_FOUR(r, 120), OXBENCH_FOUR(r, 124)

// All forms get the same operands after the sums: B, whether to add, A or its four registers, and
// which of A and B are not contiguous along k. The constants "1, 1" negate neither matrix.
#define OXBENCH_WGMMA(cols, count, add, type, r, rest, ...)                                     \
  asm volatile("{.reg .pred p; setp.ne.s32 p, %" #add ", 0; wgmma.mma_async.sync.aligned.m64n"  \
               #cols type " {" OXBENCH_LIST_##count "}, " rest ";}"                             \
               : OXBENCH_SUMS_##count(r) : "l"(b), "r"(int{adds}), __VA_ARGS__)
#define OXBENCH_FROM_SCRATCH(cols, count, at_b, add, x, type, r, rest)                             \
  OXBENCH_WGMMA(cols, count, add, type, r, "%" #x ", %" #at_b ", p" rest,                          \
                "l"(a), "n"(int{!TransposedA}), "n"(int{TransposedB}))
#define OXBENCH_FROM_REGISTERS(cols, count, at_b, add, words, type, r, rest)                       \
  OXBENCH_WGMMA(cols, count, add, type, r, words ", %" #at_b ", p" rest,                           \
                "r"(a.at[0]), "r"(a.at[1]), "r"(a.at[2]), "r"(a.at[3]))
#define OXBENCH_WIDTH(cols, n0, n1, n2, n3, n4, n5)                                             \
  if constexpr (Cols == (cols) && std::is_same_v<A, Fragment>) {                                \
    if constexpr (std::is_same_v<T, tf32>)                                                      \
      OXBENCH_FROM_REGISTERS(cols, n0, n0, n1, "{%" #n2 ",%" #n3 ",%" #n4 ",%" #n5 "}",         \
                             "k8.f32.tf32.tf32", "+f", ", 1, 1");                               \
    else if constexpr (std::is_same_v<T, f8>)                                                   \
      OXBENCH_FROM_REGISTERS(cols, n0, n0, n1, "{%" #n2 ",%" #n3 ",%" #n4 ",%" #n5 "}",         \
                             "k32.f32.e4m3.e4m3", "+f", ", 1, 1");                              \
    else                                                                                        \
      OXBENCH_FROM_REGISTERS(cols, n0, n0, n1, "{%" #n2 ",%" #n3 ",%" #n4 ",%" #n5 "}",         \
                             "k32.s32.s8.s8", "+r", "");                                        \
  } else if constexpr (Cols == (cols)) {                                                        \
    if constexpr (std::is_same_v<T, f16>)                                                       \
      OXBENCH_FROM_SCRATCH(cols, n0, n0, n1, n2, "k16.f32.f16.f16", "+f", ", 1, 1, %" #n3 ", %" #n4);   \
    else if constexpr (std::is_same_v<T, bf16>)                                                 \
      OXBENCH_FROM_SCRATCH(cols, n0, n0, n1, n2, "k16.f32.bf16.bf16", "+f", ", 1, 1, %" #n3 ", %" #n4); \
    else if constexpr (std::is_same_v<T, f8>)                                                   \
      OXBENCH_FROM_SCRATCH(cols, n0, n0, n1, n2, "k32.f32.e4m3.e4m3", "+f", ", 1, 1");          \
    else                                                                                        \
      OXBENCH_FROM_SCRATCH(cols, n0, n0, n1, n2, "k32.s32.s8.s8", "+r", "");                    \
  }

// Starts to add the product of A and B to a lane's Cols / 2 sums, or to replace those. B is a
// descriptor. A is one too, or a Fragment if it passes through registers.
template <class T, int Cols, bool TransposedA = false, bool TransposedB = false, class A>
__device__ __forceinline__ void wgmma(Accumulator<T>* sums, const A& a, std::uint64_t b, bool adds) {
  static_assert(Cols == 16 || Cols == 80 || (Cols % 32 == 0 && Cols <= 256));
  OXBENCH_WIDTH(16, 8, 9, 10, 11, 12, 13)
  OXBENCH_WIDTH(32, 16, 17, 18, 19, 20, 21)
  OXBENCH_WIDTH(64, 32, 33, 34, 35, 36, 37)
  OXBENCH_WIDTH(80, 40, 41, 42, 43, 44, 45)
  OXBENCH_WIDTH(96, 48, 49, 50, 51, 52, 53)
  OXBENCH_WIDTH(128, 64, 65, 66, 67, 68, 69)
  OXBENCH_WIDTH(160, 80, 81, 82, 83, 84, 85)
  OXBENCH_WIDTH(192, 96, 97, 98, 99, 100, 101)
  OXBENCH_WIDTH(224, 112, 113, 114, 115, 116, 117)
  OXBENCH_WIDTH(256, 128, 129, 130, 131, 132, 133)
}
// clang-format on

}  // namespace oxbench::kernels::detail::blocked
