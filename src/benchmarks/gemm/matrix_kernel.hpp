// What GEMM's description has in common with that of a kernel which is built on it.
#pragma once

#include <algorithm>
#include <cmath>

#include "../../model/errors.hpp"
#include "../benchmarks.hpp"
#include "emulation.hpp"

namespace oxbench::benchmarks {

// The size of `auto`: large enough for the full rate, yet a call takes well under a second.
inline Index plateau_order(const Case& c, double /*cache_bytes*/) {
  const bool textbook = c.variant == "naive";
  const double ranks = c.scaling == Scaling::strong ? c.ranks : 1;
  double order = (textbook ? 512 : 2048) * std::cbrt(std::max(1.0, ranks * c.threads / 2));
  if (c.on_device())
    order = (c.type != traits(c.type).accumulator && !textbook ? 8192 : 4096) * std::cbrt(ranks);
  constexpr Index step = 256;
  return std::llround(order / step) * step;
}

inline Kernel matrix_kernel(const char* name, const char* operation) {
  Kernel k = built_in(name, operation, Kind::matrix);
  k.dimensions = 2;
  k.auto_size = plateau_order;
  k.flops = [](const Case& c) {
    return 2 * double(c.shape.m) * double(c.shape.n) * double(c.shape.k);
  };
  k.guessed_seconds = [flops = k.flops](const Case& c) {
    // Without fast i8 units, emulation is no quicker than the textbook loop.
    const bool slow = c.variant == "naive" || is_emulated(c);
    const double gflops = c.on_device() ? (slow ? 200 : 2000) : (slow ? 0.5 : 20) * c.threads;
    return flops(c) / (1e9 * gflops * c.ranks_per_copy());
  };
  k.require = [](const Case& c) {
    if (c.calls_vendor() && std::max({c.shape.m, c.shape.n, c.shape.k}) > INT32_MAX) {
      throw CannotRun("BLAS takes no dimension of 2^31 or more");
    }
  };
  return k;
}

}  // namespace oxbench::benchmarks
