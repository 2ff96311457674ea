// Matrix inversion as a kernel. command.cpp runs the same workload on a user's matrix.
#include "benchmarks/benchmarks.hpp"
#include "benchmarks/gemm/matrix_kernel.hpp"

namespace oxbench::benchmarks {
namespace {

double matrix_bytes(const Case& c) {
  return double(c.shape.n) * double(c.shape.n) * element_bytes(c.type);
}

}  // namespace

std::vector<Kernel> invert() {
  Kernel k = matrix_kernel("invert", "X = A^-1");
  k.variants = {"tuned", "vendor"};
  k.bytes = [](const Case& c) { return 2 * matrix_bytes(c); };
  k.arrays = [](const Case& c, int /*rank*/) -> std::vector<Array> {
    const Index n = c.shape.n;
    return {{"matrix", Access::read, {n, n}}, {"inverse", Access::write, {n, n}}};
  };
  k.own_memory = [](const Case& c) {
    return Footprint{(c.calls_vendor() ? 1 : 1.25) * matrix_bytes(c), 0};
  };
  k.objection = [](const Case& c) {
    const bool in_one_go = c.launch != Launch::graph && c.data != Data::pipelined;
    return in_one_go ? nullptr : "invert takes neither --data pipelined nor --launch graph";
  };
  k.workloads = {{Type::f64, Type::f32}, make_invert};
  return {k};
}

}  // namespace oxbench::benchmarks
