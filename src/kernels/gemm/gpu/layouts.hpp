#pragma once

#include <cstdint>
#include <type_traits>

#include "../product.hpp"

// How a block of A or B lies in team scratch. Each layout keeps the threads of a warp on different
// banks for the way that some multiplier reads it.
namespace oxbench::kernels::detail::blocked {

// Neighbours in memory, which move in one instruction.
template <class T, int Length>
struct alignas(Length * sizeof(T)) Run {
  T at[Length];

  KOKKOS_FORCEINLINE_FUNCTION static Run load(const T* first) {
    return *reinterpret_cast<const Run*>(first);
  }
  KOKKOS_FORCEINLINE_FUNCTION void store(T* first) const { *reinterpret_cast<Run*>(first) = *this; }
};

// A run of bytes, held in words, since a GPU would give each byte a register.
template <int Length>
struct Bytes {
  Run<std::uint32_t, Length / 4> words{};

  KOKKOS_FORCEINLINE_FUNCTION static Bytes load(const void* first) {
    return {decltype(words)::load(static_cast<const std::uint32_t*>(first))};
  }
  KOKKOS_FORCEINLINE_FUNCTION void store(void* first) const {
    words.store(static_cast<std::uint32_t*>(first));
  }

  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t operator[](unsigned i) const {
#ifdef __CUDA_ARCH__
    return __byte_perm(words.at[i / 4], 0, 0x4440U + i % 4);
#else
    return words.at[i / 4] >> (i % 4 * 8) & 0xffU;
#endif
  }
  // Takes the value's lowest byte. All bytes are set, in order.
  KOKKOS_FORCEINLINE_FUNCTION void set(unsigned i, std::uint32_t value) {
    std::uint32_t& word = words.at[i / 4];
#ifdef __CUDA_ARCH__
    const unsigned shift = i % 4 * 4;
    word = shift == 0 ? value : __byte_perm(word, value, (0x3210U & ~(7U << shift)) | 4U << shift);
#else
    word |= (value & 0xffU) << (i % 4 * 8);
#endif
  }
};

// The longest run that one instruction moves.
template <class T>
inline constexpr int widest = 16 / sizeof(T);

template <class T, int Rows, int Cols>
struct ColumnMajor {
  using Value = T;
  static constexpr int rows = Rows, cols = Cols, size = Rows * Cols;
  static constexpr int max_width = widest<T>, alignment = 128;
  KOKKOS_FORCEINLINE_FUNCTION static constexpr int offset(int row, int col) {
    return row + col * Rows;
  }
};

// Filled one element at a time, so each row starts one run further round the banks than the last.
template <class T, int Rows, int Cols>
struct RowMajor {
  using Value = T;
  static constexpr int rows = Rows, cols = Cols, stride = Cols + widest<T>, size = stride * Rows;
  static constexpr int max_width = 1, alignment = 128;
  KOKKOS_FORCEINLINE_FUNCTION static constexpr int offset(int row, int col) {
    return row * stride + col;
  }
};

// For tensor cores, which read a run from each of eight columns at once: column-major panels up to
// 128 bytes high, in which a column's runs are permuted by its place. PTX calls this a swizzle.
template <class T, int Rows, int Cols>
struct Swizzled {
  using Value = T;
  static constexpr int rows = Rows, cols = Cols, height = lesser(Rows, 8 * widest<T>),
                       size = Rows * Cols;
  static constexpr int max_width = widest<T>, alignment = 1024;
  KOKKOS_FORCEINLINE_FUNCTION static constexpr int offset(int row, int col) {
    constexpr unsigned runs = height / widest<T>;
    const auto i = static_cast<unsigned>(row);
    const auto j = static_cast<unsigned>(col);
    const unsigned shuffle = j / (8 / runs) % runs * widest<T>;
    return static_cast<int>((i / height * Cols + j) * height + ((i % height) ^ shuffle));
  }
};

// Of a block of A, as Product<T> stores it.
template <class T, int Height, int Depth>
using SwizzledA =
    std::conditional_t<has_transposed_a<T>, Swizzled<T, Depth, Height>, Swizzled<T, Height, Depth>>;

// Fills a layout from the transpose of its block, one element at a time.
template <class Layout>
struct Transposed : Layout {
  static constexpr int rows = Layout::cols, cols = Layout::rows, max_width = 1;
  KOKKOS_FORCEINLINE_FUNCTION static constexpr int offset(int row, int col) {
    return Layout::offset(col, row);  // NOLINT(readability-suspicious-call-argument)
  }
};

}  // namespace oxbench::kernels::detail::blocked
