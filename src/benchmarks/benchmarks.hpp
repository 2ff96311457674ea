// The built-in kernels. In each folder, NAME.cpp describes them, and runs on any processor, so that
// a login node can list and plan. workload.cpp has their code, compiled for the compute nodes.
#pragma once

#include "../measure/workload.hpp"

namespace oxbench::benchmarks {

// What `oxbench run` measures if it is told nothing.
inline constexpr const char* usual_kernels = "daxpy,gemm,stream";

// What every built-in description starts from.
Kernel built_in(const char* name, const char* operation, Kind kind);

std::vector<Kernel> vectors();
std::vector<Kernel> gemm();
std::vector<Kernel> invert();
std::vector<Kernel> probes();
std::vector<Kernel> network();
std::vector<Kernel> memtest();

using MakeWorkload = std::unique_ptr<Workload>(const Setup&);
MakeWorkload make_dot, make_gemm, make_invert, make_memtest;
MakeWorkload make_peak, make_chains, make_clock, make_branch, make_latency;
MakeWorkload make_pingpong, make_allreduce, make_links;

}  // namespace oxbench::benchmarks
