#include "study/plan.hpp"

#include <algorithm>
#include <cmath>

#include "model/registry.hpp"

namespace oxbench {
namespace {

// The first power of two at which the arrays are well beyond the caches, or a call is long.
Index size_beyond_cache(Case c, double cache_bytes) {
  const double enough_flops = c.ranks * (c.on_device() ? 1e11 : 1e9 * c.threads);
  for (Index n = 1;; n *= 2) {
    c.shape = shape_for(c, {n, n, n});
    if (footprint(c).backend_bytes >= 2 * streaming_bytes(c, cache_bytes) || n == largest_size ||
        c.copies() * c.kernel->flops(c) >= enough_flops) {
      return n;
    }
  }
}

}  // namespace

Shape shape_for(const Case& c, const Shape& size) {
  const double growth =
      c.scaling == Scaling::weak ? std::pow(c.ranks, 1.0 / c.kernel->dimensions) : 1;
  const auto grown = [&](Index side) { return Index(std::llround(double(side) * growth)); };
  if (c.kernel->kind != Kind::matrix) return {1, grown(size.n), 1};
  return {grown(size.m), grown(size.n), grown(size.k)};
}

Shape automatic_size(Case c, const std::vector<int>& ranks, const Resources& resources) {
  if (c.kernel->kind == Kind::memory) {
    c.ranks = ranks.front();
    const auto bytes = Index(tested_share(c.on_device()) * resources.memory_bytes_per_rank(c));
    return {1, std::clamp<Index>(bytes, 1, largest_size), 1};
  }
  c.workspace_limit = 0;  // a workspace can shrink, so it is no reason for a smaller size
  const auto wanted_size = c.kernel->auto_size ? c.kernel->auto_size : size_beyond_cache;
  Index n = 1;
  for (const int count : ranks) {
    c.ranks = count;
    n = std::max(n, wanted_size(c, resources.cache_bytes(c) / c.ranks));
  }
  const auto bytes_at = [&](Index size) {
    c.shape = shape_for(c, {size, size, size});
    return footprint(c).backend_bytes;
  };
  for (const int count : ranks) {
    c.ranks = count;
    // Halve it to fit half of the memory, unless that saves none, as where the parameter decides
    // it.
    while (n > 1 && bytes_at(n) > std::max(resources.memory_bytes_per_rank(c) / 2, bytes_at(n / 2)))
      n /= 2;
  }
  return {n, n, n};
}

}  // namespace oxbench
