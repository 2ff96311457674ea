#include "study/sizing.hpp"

#include <algorithm>
#include <cmath>

#include "model/kernel.hpp"
#include "parallel/partition.hpp"

namespace oxbench {
namespace {

constexpr double mebibyte = 1 << 20;

// STREAM's rule is four times the caches. The floors are for a machine that hides its caches, and
// for a GPU, whose launch would show in the time of a shorter array.
Index vector_length(const Case& c, const Resources& resources) {
  const double floor = c.ranks * (c.backend == Backend::cuda ? 1024 : 16) * mebibyte;
  const double whole = std::max(4 * resources.cache_bytes(c), floor);
  const double bytes = c.scaling == Scaling::strong ? whole : whole / c.ranks;
  return Index(std::exp2(std::ceil(std::log2(bytes / element_bytes(c.type)))));
}

// On the plateau, with a call that takes well under a second for each worker's share.
Index matrix_order(const Case& c) {
  const bool textbook = c.variant == Variant::naive;
  const double ranks = c.scaling == Scaling::strong ? c.ranks : 1;
  double order = (textbook ? 512 : 2048) * std::cbrt(std::max(1.0, ranks * c.threads / 2));
  if (c.backend == Backend::cuda) {
    order = (element_bytes(c.type) == 2 && !textbook ? 8192 : 4096) * std::cbrt(ranks);
  }
  constexpr Index step = 256;
  return std::llround(order / step) * step;
}

Index wanted_size(const Case& c, const Resources& resources) {
  if (c.kernel->works_on_vectors()) return vector_length(c, resources);
  if (c.kernel->works_on_matrices()) return matrix_order(c);
  return c.kernel->probe.auto_size(c, resources.cache_bytes(c) / c.ranks);
}

}  // namespace

Shape shape_for(const Case& c, const Shape& size) {
  const int ranks = c.scaling == Scaling::weak ? c.ranks : 1;
  if (!c.kernel->works_on_matrices()) return {1, size.n * ranks, 1};
  const auto grown = [&](Index side) {
    return Index(std::llround(double(side) * std::sqrt(ranks)));
  };
  return {grown(size.m), grown(size.n), grown(size.k)};
}

Shape automatic_size(Case c, const std::vector<int>& ranks, const Resources& resources) {
  Index n = 1;
  for (const int count : ranks) {
    c.ranks = count;
    n = std::max(n, wanted_size(c, resources));
  }
  // A probe's memory may follow its parameter, which a smaller size would not help.
  if (c.kernel->family == Family::probe) return {n, n, n};
  for (const int count : ranks) {
    c.ranks = count;
    for (; n > 1; n /= 2) {
      c.shape = shape_for(c, {n, n, n});
      if (footprint(c).backend_bytes <= resources.memory_bytes_per_rank(c) / 2) break;
    }
  }
  return {n, n, n};
}

}  // namespace oxbench
