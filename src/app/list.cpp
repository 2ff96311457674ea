#include "app/list.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "machine/build_facts.hpp"
#include "model/kernel.hpp"
#include "results/console.hpp"
#include "study/values.hpp"

namespace oxbench {
namespace {

template <class Choice>
std::string words_of(const std::vector<Choice>& choices) {
  std::vector<std::string> names(choices.size());
  std::transform(choices.begin(), choices.end(), names.begin(), word<Choice>);
  return join(names, ",");
}

}  // namespace

int list_command(const Communicator& world) {
  if (world.rank() != 0) return 0;
  constexpr const char* line = "{:<12} {:<28} {:<21} {}\n";
  print(fmt::format(line, "kernel", "variants", "types", "operation"));
  for (const Kernel& kernel : kernel_table()) {
    print(fmt::format(line, kernel.name, words_of(kernel.variants), words_of(kernel.types),
                      kernel.operation));
    if (kernel.family != Family::probe) continue;
    print(fmt::format("{:<12} parameter: {} [{}]\n", "", kernel.probe.parameter,
                      kernel.probe.default_sweep));
  }
  print(fmt::format("\nstream is copy,scale,add,triad,dot\nbackends: {}\n",
                    words_of(built_backends())));
  if (build_facts().kokkos_kernels.empty()) {
    print("this build has no Kokkos Kernels, so the host's vendor rows of gemm are skipped\n");
  }
  return 0;
}

}  // namespace oxbench
