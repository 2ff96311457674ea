#include "app/commands.hpp"

#include <fmt/format.h>

#include "backends/executor.hpp"
#include "machine/build_facts.hpp"
#include "model/registry.hpp"
#include "model/text.hpp"
#include "results/console.hpp"

namespace oxbench {
int list_command(const Communicator& world) {
  if (world.rank() != 0) return 0;
  constexpr const char* line = "{:<12} {:<36} {:<21} {}\n";
  print(fmt::format(line, "kernel", "variants", "types", "operation"));
  for (const Kernel& kernel : kernel_table()) {
    print(fmt::format(line, kernel.name, join(kernel.variants, ","),
                      words_of(kernel.workloads.types), visible(kernel.operation)));
    for (const KernelOption& option : kernel.options)
      print(fmt::format("{:<12} --{}: {}\n", "", option.name, visible(option.help)));
    if (kernel.parameter.empty()) continue;
    print(fmt::format("{:<12} parameter: {} [{}]\n", "", visible(kernel.parameter),
                      kernel.default_parameters));
  }
  print("\n");
  for (const std::string& group : group_names()) {
    std::vector<std::string> members;
    for (const Kernel& kernel : kernel_table()) {
      if (kernel.group == group) members.push_back(kernel.name);
    }
    print(fmt::format("{} is {}\n", group, join(members, ",")));
  }
  print(fmt::format("backends: {}\n", words_of(find_devices().backends)));
  if (build_facts().kokkos_kernels.empty()) {
    print("this build has no Kokkos Kernels, so gemm's vendor variant is skipped on the CPU\n");
  }
  return 0;
}

}  // namespace oxbench
