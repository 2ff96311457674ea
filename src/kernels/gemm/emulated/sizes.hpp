// How much workspace an emulated product takes, and the blocks in which it runs if it has less.
// This needs no Kokkos, so that a plan can count the workspace on a login node.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <type_traits>

namespace oxbench::kernels::detail::emulated {

// Fewer moduli would be less accurate than native code. With more, an element outgrows its limbs.
template <class T>
inline constexpr int fewest_moduli = std::is_same_v<T, double> ? 14 : 7;
template <class T>
inline constexpr int most_moduli = std::is_same_v<T, double> ? 16 : 11;

// Residues are padded to whole groups: those of A and B along k, and those of C along its columns.
inline constexpr int depth_group = 128, sum_group = 64;

inline std::int64_t padded(std::int64_t extent, std::int64_t step) {
  return (extent + step - 1) / step * step;
}

// A block of a product, and its residues for one modulus.
struct Block {
  std::int64_t m, n, k;

  [[nodiscard]] std::int64_t a_bytes() const { return padded(m, 16) * padded(k, depth_group); }
  [[nodiscard]] std::int64_t b_bytes() const { return n * padded(k, depth_group); }
  [[nodiscard]] std::int64_t c_bytes() const { return padded(m, sum_group) * n; }
  [[nodiscard]] std::int64_t bytes() const { return a_bytes() + b_bytes() + c_bytes(); }
};

// With longer sides, a sum would outgrow what a Modulus reduces, and a thread's number 32 bits.
inline constexpr std::int64_t longest_side = 1 << 16, shortest_side = 256;

// Cuts the longest side into more and more equal pieces, until the residues fit.
inline Block largest_block(const Block& whole, int moduli, std::int64_t bytes) {
  const std::array<std::int64_t, 3> extents{whole.m, whole.n, whole.k};
  std::array<std::int64_t, 3> sides = extents;
  const auto cut = [&](std::size_t d, std::int64_t most) {
    const std::int64_t pieces = padded(extents.at(d), most) / most;
    if (pieces > 1) sides.at(d) = padded(padded(extents.at(d), pieces) / pieces, shortest_side);
  };
  for (std::size_t d = 0; d < 3; ++d) cut(d, longest_side);
  while (true) {
    const Block block{sides[0], sides[1], sides[2]};
    const auto* const longest = std::max_element(sides.begin(), sides.end());
    if (block.bytes() * moduli <= bytes || *longest <= shortest_side) return block;
    cut(longest - sides.begin(), padded(*longest, shortest_side) - shortest_side);
  }
}

// A line's norms are summed in so many parts.
inline std::int64_t parts_of_line(std::int64_t k) {
  return std::clamp<std::int64_t>(k / 64, 1, 32);
}

// The workspace begins with the norms. The parts of the norms and the residues share the rest.
template <class T>
struct WorkspaceSize {
  static constexpr std::int64_t alignment = 256, bytes_per_norm = 16;
  // Up to an order of 16384, more would not spare a single conversion.
  static constexpr std::int64_t ample = std::int64_t{8} << 30U;

  std::int64_t norms, least, wanted;

  explicit WorkspaceSize(const Block& whole)
      : norms(padded((whole.m + whole.n) * bytes_per_norm, alignment)) {
    const auto with = [&](int moduli, std::int64_t room) {
      const std::int64_t residues = largest_block(whole, moduli, room).bytes() * moduli;
      return alignment + norms + std::max(norms * parts_of_line(whole.k), residues);
    };
    least = with(most_moduli<T>, 0);
    wanted = std::max(least, with(fewest_moduli<T> + 1, ample));
  }
};

}  // namespace oxbench::kernels::detail::emulated
