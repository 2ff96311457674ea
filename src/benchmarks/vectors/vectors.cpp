// STREAM and DAXPY. The kernels are the lines at the end; their arithmetic is in
// kernels/expressions.hpp.
#include "benchmarks/vectors/vectors.hpp"

#include <cmath>

#include "backends/blas.hpp"
#include "model/errors.hpp"
#include "model/registry.hpp"

namespace oxbench::benchmarks {
namespace {

Index stream_length(const Case& c, double cache_bytes) {
  const double bytes =
      streaming_bytes(c, cache_bytes) * (c.scaling == Scaling::strong ? c.ranks : 1);
  return Index(std::exp2(std::ceil(std::log2(bytes / element_bytes(c.type)))));
}

Array vector(const char* name, Access access, const Case& c, int rank) {
  return Array{name, access, {c.shape.n}, {c.share(rank)}}.in_slices();
}

// `accesses` is how many vectors a call reads and writes.
Kernel vector_kernel(const char* name, const char* operation, int flops, int accesses) {
  Kernel k = built_in(name, operation, Kind::vector);
  k.group = "stream";
  k.variants = {"tuned", "naive", "vendor"};
  k.ranks = Ranks::independent;
  k.auto_size = stream_length;
  k.flops = [=](const Case& c) { return double(c.shape.n) * flops; };
  k.bytes = [=](const Case& c) { return double(c.shape.n) * accesses * element_bytes(c.type); };
  return k;
}

Kernel elementwise(const char* name, const char* operation, const Formula& formula) {
  Kernel k = vector_kernel(name, operation, formula.flops, formula.inputs + 1);
  if (formula.vendor == Vendor::none) k.variants.pop_back();
  if (formula.in_place()) k.group = "";
  k.arrays = [=](const Case& c, int rank) {
    std::vector<Array> all = {vector("x", Access::read, c, rank)};
    if (formula.inputs == 2)
      all.push_back(vector("y", formula.in_place() ? Access::update : Access::read, c, rank));
    if (!formula.in_place()) all.push_back(vector("out", Access::write, c, rank));
    return all;
  };
  k.workloads = {{Type::f64, Type::f32},
                 [=](const Setup& setup) { return make_elementwise(setup, formula); }};
  return k;
}

Kernel dot() {
  Kernel k = vector_kernel("dot", "sum of a*b", 2, 2);
  k.ranks = Ranks::communicating;
  k.arrays = [](const Case& c, int rank) -> std::vector<Array> {
    // Each piece of a pipelined call has a sum of its own.
    return {vector("a", Access::read, c, rank), vector("b", Access::read, c, rank),
            Array{"sums", Access::reduce, {1}}.with_padding(most_pieces - 1)};
  };
  k.require = [](const Case& c) {
    if (c.calls_vendor() && c.launch == Launch::graph && c.shape.n > Blas::longest_vector) {
      throw CannotRun("so long a dot goes to the vendor in pieces, which cannot be recorded");
    }
  };
  k.workloads = {{Type::f64, Type::f32}, make_dot};
  return k;
}

}  // namespace

std::vector<Kernel> vectors() {
  using D = double;
  // clang-format off
  return {
    //                                   inputs, flops, the vendor's routine, reference
    elementwise("copy",  "c = a",       {1, 0, Vendor::copy, [](D, D a, D) { return a; }}),
    elementwise("scale", "b = s*c",     {1, 1, Vendor::none, [](D s, D c, D) { return s * c; }}),
    elementwise("add",   "c = a + b",   {2, 1, Vendor::none, [](D, D a, D b) { return a + b; }}),
    elementwise("triad", "a = b + s*c", {2, 2, Vendor::none, [](D s, D b, D c) { return b + s * c; }}),
    elementwise("daxpy", "y = s*x + y", {2, 2, Vendor::axpy, [](D s, D x, D y) { return s * x + y; }}),
    dot(),
  };
  // clang-format on
}

}  // namespace oxbench::benchmarks
