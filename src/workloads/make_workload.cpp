#include <stdexcept>

#include "model/kernel.hpp"
#include "workloads/gemm.hpp"
#include "workloads/invert.hpp"
#include "workloads/probes/probes.hpp"
#include "workloads/vectors.hpp"
#include "workloads/workload.hpp"

namespace oxbench {

std::unique_ptr<Workload> make_workload(const Setup& setup) {
  switch (setup.c.kernel->family) {
    case Family::elementwise:
      return make_elementwise(setup);
    case Family::dot:
      return make_dot(setup);
    case Family::gemm:
      return make_gemm(setup);
    case Family::invert:
      return make_invert(setup);
    case Family::probe:
      return make_probe(setup);
    default:
      throw std::logic_error("a kernel has no workload");
  }
}

}  // namespace oxbench
