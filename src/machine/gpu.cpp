#include "machine/gpu.hpp"

#include <fstream>

namespace oxbench {

CpuSet cpus_near(const std::string& pci_address) {
  std::string list;
  std::ifstream("/sys/bus/pci/devices/" + pci_address + "/local_cpulist") >> list;
  return cpus_from_text(list);
}

}  // namespace oxbench
