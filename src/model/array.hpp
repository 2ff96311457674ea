#pragma once

#include <optional>
#include <string>
#include <vector>

#include "case.hpp"

namespace oxbench {

// What a call does with an array, which decides what the data modes copy.
enum class Access {
  read,
  write,    // every element, without reading it first
  update,   // reads and writes
  reduce,   // a small result, written straight into pinned host memory
  scratch,  // neither copied nor checked
};

// One of a kernel's arrays, as one rank has it. The harness allocates it.
struct Array {
  std::string name;
  Access access{};
  std::vector<Index> extents{};  // of the whole problem
  std::vector<Range> block{};    // this rank's part, in the first dimensions; all of the others

  // Each of these sets the field of that meaning below, and returns the Array.
  Array& of(Type element) { return type = element, *this; }
  Array& of_bytes(int bytes) { return opaque_bytes = bytes, *this; }
  Array& with_halo(Index layers) { return halo = layers, *this; }
  Array& with_padding(Index elements) { return padding = elements, *this; }
  Array& in_slices() { return sliced = true, *this; }

  std::optional<Type> type{};  // by default the case's
  int opaque_bytes = 0;        // of an element of any other type, which the kernel fills and checks
  Index halo = 0;              // outer layers of the block that a call fetches from its neighbours
  Index padding = 0;           // elements after the last, which are neither counted nor checked
  bool sliced = false;         // a pipelined call may be cut along the last dimension

  bool is_input() const { return access == Access::read || access == Access::update; }
  bool is_output() const { return access != Access::read && access != Access::scratch; }

  Range range(std::size_t dimension) const {
    return dimension < block.size() ? block[dimension] : Range{0, extents[dimension]};
  }
  // Of this rank's block. A double, since a planned size may overflow an Index.
  double elements() const {
    double count = 1;
    for (std::size_t d = 0; d < extents.size(); ++d) count *= double(range(d).size());
    return count;
  }
  int element_size() const { return opaque_bytes > 0 ? opaque_bytes : element_bytes(type.value()); }
  double bytes() const { return elements() * element_size(); }
};

}  // namespace oxbench
