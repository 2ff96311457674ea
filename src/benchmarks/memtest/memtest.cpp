// A test of the memory. Its size is in bytes.
#include "benchmarks/benchmarks.hpp"

namespace oxbench::benchmarks {
namespace {

constexpr int word_bytes = 8;

Index word_count(const Case& c) { return (c.shape.n + word_bytes - 1) / word_bytes; }

// The memory comes in blocks, since some devices limit the size of an allocation.
Index block_words(const Case& c) { return Index{1} << (c.on_device() ? 28U : 25U); }

std::vector<Array> blocks_and_faults(const Case& c, int /*rank*/) {
  std::vector<Array> all;
  for (Index left = word_count(c); left > 0; left -= block_words(c)) {
    all.push_back(Array{
        "block" + std::to_string(all.size()), Access::update, {std::min(left, block_words(c))}}
                      .of_bytes(word_bytes));
  }
  all.push_back(Array{"faults", Access::scratch, {4}}.of_bytes(word_bytes));
  return all;
}

}  // namespace

std::vector<Kernel> memtest() {
  Kernel k = built_in("memtest", "patterns in most of the memory", Kind::memory);
  k.flops = [](const Case&) { return 0.0; };
  k.bytes = [](const Case& c) { return 2 * double(word_count(c)) * word_bytes; };
  k.arrays = blocks_and_faults;
  k.objection = [](const Case& c) {
    const bool plain = c.launch == Launch::fenced && c.data == Data::resident;
    return plain ? nullptr : "memtest is resident and fenced";
  };
  k.workloads = {{Type::f64}, make_memtest};
  return {k};
}

}  // namespace oxbench::benchmarks
