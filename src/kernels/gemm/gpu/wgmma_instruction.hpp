// The instruction wgmma.m64nNkK, for each type and width. Every one of its sums is an operand of
// its own, which only macros can spell out.
#pragma once

#include <cstdint>
#include <type_traits>

#include "../emulated/residues.hpp"

namespace oxbench::kernels::detail::blocked {

// clang-format off
#define OXBENCH_LIST_8 "%0,%1,%2,%3,%4,%5,%6,%7"
#define OXBENCH_LIST_16 OXBENCH_LIST_8 ",%8,%9,%10,%11,%12,%13,%14,%15"
#define OXBENCH_LIST_32 OXBENCH_LIST_16 \
    ",%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31"
#define OXBENCH_LIST_64 OXBENCH_LIST_32 \
    ",%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47" \
    ",%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63"
#define OXBENCH_LIST_128 OXBENCH_LIST_64 \
    ",%64,%65,%66,%67,%68,%69,%70,%71,%72,%73,%74,%75,%76,%77,%78,%79" \
    ",%80,%81,%82,%83,%84,%85,%86,%87,%88,%89,%90,%91,%92,%93,%94,%95" \
    ",%96,%97,%98,%99,%100,%101,%102,%103,%104,%105,%106,%107,%108,%109,%110,%111" \
    ",%112,%113,%114,%115,%116,%117,%118,%119,%120,%121,%122,%123,%124,%125,%126,%127"

// The instruction counts across a pair of columns first, and `sums` counts down a pair of rows.
#define OXBENCH_SUMS_4(r, i) r(sums[i]), r(sums[(i) + 2]), r(sums[(i) + 1]), r(sums[(i) + 3])
#define OXBENCH_SUMS_8(r, i) OXBENCH_SUMS_4(r, i), OXBENCH_SUMS_4(r, (i) + 4)
#define OXBENCH_SUMS_16(r, i) OXBENCH_SUMS_8(r, i), OXBENCH_SUMS_8(r, (i) + 8)
#define OXBENCH_SUMS_32(r, i) OXBENCH_SUMS_16(r, i), OXBENCH_SUMS_16(r, (i) + 16)
#define OXBENCH_SUMS_64(r, i) OXBENCH_SUMS_32(r, i), OXBENCH_SUMS_32(r, (i) + 32)
#define OXBENCH_SUMS_128(r, i) OXBENCH_SUMS_64(r, i), OXBENCH_SUMS_64(r, (i) + 64)

#define OXBENCH_WGMMA(cols, count, form, r, rest, ...)                                        \
  asm volatile("wgmma.mma_async.sync.aligned.m64n" #cols form " {" OXBENCH_LIST_##count "}, " \
               rest ";" : OXBENCH_SUMS_##count(r, 0) : __VA_ARGS__)

// x0 to x5 are the numbers of the operands that follow the sums. The constants after them say:
// negate neither matrix, and A's rows are neighbours in scratch, while B's depths are.
#define OXBENCH_FROM_SCRATCH(cols, count, x0, x1, x2, type)                                      \
  OXBENCH_WGMMA(cols, count, "k16.f32." type "." type, "+f",                                     \
                "%" #x0 ", %" #x1 ", %" #x2 ", 1, 1, 1, 0", "l"(a), "l"(b), "n"(int{Add}))
#define OXBENCH_FROM_REGISTERS(cols, count, x0, x1, x2, x3, x4, x5, form, r, signs)              \
  OXBENCH_WGMMA(cols, count, form, r,                                                            \
                "{%" #x0 ", %" #x1 ", %" #x2 ", %" #x3 "}, %" #x4 ", %" #x5 signs,               \
                "r"(a.at[0]), "r"(a.at[1]), "r"(a.at[2]), "r"(a.at[3]), "l"(b), "n"(int{Add}))
#define OXBENCH_WIDTH(cols, count, x0, x1, x2, x3, x4, x5)                                       \
  if constexpr (Cols == (cols) && std::is_same_v<T, f16>)                                        \
    OXBENCH_FROM_SCRATCH(cols, count, x0, x1, x2, "f16");                                        \
  if constexpr (Cols == (cols) && std::is_same_v<T, bf16>)                                       \
    OXBENCH_FROM_SCRATCH(cols, count, x0, x1, x2, "bf16");                                       \
  if constexpr (Cols == (cols) && std::is_same_v<T, tf32>)                                       \
    OXBENCH_FROM_REGISTERS(cols, count, x0, x1, x2, x3, x4, x5, "k8.f32.tf32.tf32", "+f", ", 1, 1"); \
  if constexpr (Cols == (cols) && std::is_same_v<T, f8>)                                         \
    OXBENCH_FROM_REGISTERS(cols, count, x0, x1, x2, x3, x4, x5, "k32.f32.e4m3.e4m3", "+f", ", 1, 1"); \
  if constexpr (Cols == (cols) && std::is_same_v<T, std::int8_t>)                                \
    OXBENCH_FROM_REGISTERS(cols, count, x0, x1, x2, x3, x4, x5, "k32.s32.s8.s8", "+r", ""); \
  if constexpr (Cols == (cols) && std::is_same_v<T, Residue>)                                    \
    OXBENCH_WGMMA(cols, count, "k32.s32.s8.s8", "+r", "%" #x0 ", %" #x1 ", %" #x2,               \
                  "l"(a), "l"(b), "n"(int{Add}))

// Starts to add the product of A and B to a lane's Cols / 2 sums, or to replace those. B is a
// descriptor. A is one too, or a Fragment if it passes through registers.
template <class T, int Cols, bool Add, class A>
__device__ __forceinline__ void wgmma(Accumulator<T>* sums, const A& a, std::uint64_t b) {
  static_assert(Cols >= 16 && Cols <= 256 && (Cols & (Cols - 1)) == 0);
  OXBENCH_WIDTH(16, 8, 8, 9, 10, 11, 12, 13);
  OXBENCH_WIDTH(32, 16, 16, 17, 18, 19, 20, 21);
  OXBENCH_WIDTH(64, 32, 32, 33, 34, 35, 36, 37);
  OXBENCH_WIDTH(128, 64, 64, 65, 66, 67, 68, 69);
  OXBENCH_WIDTH(256, 128, 128, 129, 130, 131, 132, 133);
}
// clang-format on

}  // namespace oxbench::kernels::detail::blocked
