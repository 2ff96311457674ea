#include "model/kernel.hpp"

#include "model/probes.hpp"

namespace oxbench {
namespace {

double vector_bytes(const Case& c) { return double(c.shape.n) * element_bytes(c.type); }

Cost elementwise_cost(const Case& c) {
  const Elementwise& each = c.kernel->elementwise;
  return {double(c.shape.n) * each.flops, each.inputs * vector_bytes(c), vector_bytes(c)};
}

Cost dot_cost(const Case& c) { return {2 * double(c.shape.n), 2 * vector_bytes(c), 0}; }

Cost gemm_cost(const Case& c) {
  const auto m = double(c.shape.m);
  const auto n = double(c.shape.n);
  const auto k = double(c.shape.k);
  return {2 * m * n * k, (m * k + k * n) * element_bytes(c.type),
          m * n * accumulator_bytes(c.type)};
}

Cost invert_cost(const Case& c) {
  const auto n = double(c.shape.n);
  return {2 * n * n * n, n * vector_bytes(c), n * vector_bytes(c)};
}

std::vector<Kernel> make_table() {
  const std::vector real = {Type::f64, Type::f32};
  const std::vector any_type = {Type::f64, Type::f32, Type::i32, Type::f16, Type::bf16};
  const std::vector ours = {Variant::tuned, Variant::naive};
  const std::vector with_vendor = {Variant::tuned, Variant::naive, Variant::vendor};
  const std::vector every_step = {Variant::tuned, Variant::naive, Variant::portable,
                                  Variant::vendor};
  const auto elementwise = [&](auto name, auto operation, const auto& variants, Elementwise each) {
    return Kernel{name, operation, Family::elementwise, real, variants, elementwise_cost, each};
  };
  using D = double;

  // clang-format off
  std::vector<Kernel> table = {
    //                                              inputs, flops, in place, reference
    elementwise("copy",  "c = a",       with_vendor, {1, 0, false, [](D, D a, D) { return a; }}),
    elementwise("scale", "b = s*c",     ours,        {1, 1, false, [](D s, D c, D) { return s * c; }}),
    elementwise("add",   "c = a + b",   ours,        {2, 1, false, [](D, D a, D b) { return a + b; }}),
    elementwise("triad", "a = b + s*c", ours,        {2, 2, false, [](D s, D b, D c) { return b + s * c; }}),
    elementwise("daxpy", "y = s*x + y", with_vendor, {2, 2, true,  [](D s, D x, D y) { return s * x + y; }}),
    {"dot",  "sum of a*b", Family::dot,  real,     with_vendor, dot_cost},
    {"gemm", "C = A*B",    Family::gemm, any_type, every_step,  gemm_cost},
    {"invert", "X = A^-1", Family::invert, real,   {Variant::tuned, Variant::vendor}, invert_cost},
  };
  // clang-format on
  for (const Kernel& probe : probe_kernels()) table.push_back(probe);
  return table;
}

}  // namespace

const std::vector<Kernel>& kernel_table() {
  static const std::vector<Kernel> table = make_table();
  return table;
}

const Kernel* find_kernel(std::string_view name) {
  for (const Kernel& kernel : kernel_table()) {
    if (kernel.name == name) return &kernel;
  }
  return nullptr;
}

bool ranks_communicate(const Case& c) {
  const Family family = c.kernel->family;
  return c.ranks_per_copy() > 1 && (family == Family::dot || family == Family::gemm);
}

}  // namespace oxbench
