// Compares an array with the reference's copy of it on the host, by each element's place in the
// whole problem.
#pragma once

#include <cstdint>
#include <vector>

#include "setup.hpp"

namespace oxbench {

struct Element {
  Index global = 0;  // in the whole array, column-major
  Index offset_in_other = 0;
  bool in_halo = false;
};

// The element at an offset of `array`. `other` holds the same block, perhaps in another layout.
inline Element element_at(Index offset, const Buffer& array, const Buffer& other) {
  Element element;
  for (std::size_t d = array.extents.size(); d-- > 0;) {
    const Range block = array.range(d);
    const Index i = block.size() == 1 ? 0 : offset / (*array.strides)[d] % block.size();
    element.global = element.global * array.extents[d] + block.begin + i;
    element.offset_in_other += i * (*other.strides)[d];
    element.in_halo |= (block.begin > 0 && i < array.halo) ||
                       (block.end < array.extents[d] && i >= block.size() - array.halo);
  }
  return element;
}

// Of an array's elements, without its halo.
struct Magnitudes {
  double largest = 0;  // infinite if one is not finite
  double typical = 0;  // about the geometric mean of those that are not zero
};

// These four take an array in the host's memory.
double value_at(const Buffer& array, Index offset);
Magnitudes magnitudes_of(const Buffer& array);
// A hash of the array's type, extents and block, and for an input also of its values.
std::uint64_t fingerprint(const Buffer& array);
// Shrinks each real number by a random fraction, up to `share`. Growing could leave its range.
void perturb(const Buffer& array, double share, std::uint64_t seed, int operand);

// How far an element may be from the one that is wanted: the largest of three allowances.
struct Tolerance {
  double absolute = 0;
  double relative = 0;
  double of_smaller = 0;  // a share of the smaller of the two, if they have one sign

  double operator()(double found, double wanted) const;
};

struct Difference {
  Index global = 0, offset_in_expected = 0;
  double found = 0, wanted = 0, allowed = 0;

  double error() const;
};

struct Comparison {
  double residual = 0, checksum = 0;
  Index unwritten = 0;
  double error_of_rest = 0;        // of the elements that are within the tolerance
  std::vector<Difference> beyond;  // the worst few thousand of the others
};

// An element of a halo may be left unwritten, and counts in its owner's checksum.
Comparison compare(Case c, const Buffer& array, const Buffer& expected, const Tolerance& tolerance);

}  // namespace oxbench
