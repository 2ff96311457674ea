#include "app/commands.hpp"

#include <fmt/format.h>

#include "harness/session.hpp"
#include "model/text.hpp"
#include "results/console.hpp"
#include "results/provenance.hpp"

namespace oxbench {
namespace {

void print_fact(const std::string& name, const std::string& value) {
  print(fmt::format("  {:<26}{}\n", name, visible(value)));
}

void print_facts(const char* title, const Facts& facts) {
  if (facts.empty()) return;
  print(fmt::format("{}\n", title));
  for (const Fact& fact : facts) {
    const auto* number = std::get_if<double>(&fact.value);
    const bool is_size = number != nullptr && fact.name.find("_bytes") != std::string::npos;
    print_fact(fact.name, is_size ? bytes_text(*number) : fact.text());
  }
}

std::string gpu_text(const Location& location) {
  const std::string gpu = location.gpu.empty() ? "none" : location.gpu + " " + location.gpu_uuid;
  return location.visible_devices.empty() ? gpu : gpu + " (" + location.visible_devices + ")";
}

}  // namespace

int info_command(const Communicator& world) {
  const Machine machine(world, find_devices(), 0);
  if (world.rank() != 0) return 0;
  const Provenance provenance = gather_provenance(machine, {});
  print_facts("build", provenance.build);
  print_facts("machine", provenance.machine);
  if (!machine.gpu()) print_fact("gpu", "none: " + machine.devices().why_no_gpu);
  print_facts("environment", provenance.environment);

  constexpr const char* line = "  {:>4}  {:<16} {:<16} {:>7}  {}\n";
  print("placement\n" + fmt::format(line, "rank", "host", "cores", "threads", "gpu"));
  for (const RankPlace& place : rank_places(machine)) {
    print(fmt::format(line, place.rank, visible(place.host), place.cores, place.threads,
                      visible(gpu_text(machine.locations()[place.rank]))));
  }
  warn_of_narrow_binding(machine);
  return 0;
}

}  // namespace oxbench
