#include "machine/build_facts.hpp"

#include <fmt/format.h>
#include <link.h>

#include <fstream>
#include <vector>

namespace oxbench {
namespace {

// Listed before main, since the plug-ins that MPI loads later depend on the node.
const std::vector<std::string> linked_files = [] {
  std::vector<std::string> paths = {"/proc/self/exe"};
  const auto add = [](dl_phdr_info* object, std::size_t /*size*/, void* all) {
    const std::string path = object->dlpi_name;
    if (path.rfind("/usr/", 0) != 0 && path.rfind("/lib", 0) != 0)
      static_cast<std::vector<std::string>*>(all)->push_back(path);
    return 0;
  };
  dl_iterate_phdr(add, &paths);
  return paths;
}();

}  // namespace

std::string program_checksum() {
  std::size_t sum = 0;
  std::string block(std::size_t{1} << 20U, '\0');
  for (const std::string& path : linked_files) {
    std::ifstream file(path, std::ios::binary);
    while (file.read(block.data(), std::streamsize(block.size())).gcount() > 0)
      sum = 31 * sum + std::hash<std::string_view>()({block.data(), std::size_t(file.gcount())});
  }
  return fmt::format("{:016x}", sum);
}

}  // namespace oxbench
