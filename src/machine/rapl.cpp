#include "machine/rapl.hpp"

#include <fstream>

#include "model/case.hpp"

namespace oxbench {
namespace {

double read_microjoules(const std::filesystem::path& file) {
  double value = 0;
  return std::ifstream(file) >> value ? value : absent;
}

}  // namespace

RaplMeter::RaplMeter(const std::filesystem::path& folder) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    const std::filesystem::path& zone = entry.path();
    std::string name;
    std::ifstream(zone / "name") >> name;
    // `core` is a part of a package, `psys` contains them all, and intel-rapl-mmio repeats one.
    const bool counts = name.rfind("package", 0) == 0 || name == "dram";
    if (!counts || zone.filename().string().rfind("intel-rapl:", 0) != 0) continue;
    counters_.push_back({zone / "energy_uj", read_microjoules(zone / "max_energy_range_uj"),
                         read_microjoules(zone / "energy_uj")});
  }
}

double RaplMeter::joules() {
  for (Counter& counter : counters_) {
    const double now_uj = read_microjoules(counter.file);
    joules_ += (now_uj - counter.last_uj + (now_uj < counter.last_uj ? counter.range_uj : 0)) / 1e6;
    counter.last_uj = now_uj;
  }
  return counters_.empty() ? absent : joules_;
}

}  // namespace oxbench
