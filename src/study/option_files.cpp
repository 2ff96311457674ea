#include "study/option_files.hpp"

#include <fmt/format.h>

#include <cstring>
#include <filesystem>
#include <fstream>

#include "model/errors.hpp"

namespace oxbench {
namespace {

// FNV-1a, which unlike std::hash is the same on every machine.
std::string checksum_of_file(const std::string& option, const std::string& path) {
  const auto unreadable = [&](const std::string& why) {
    const bool may_be_list = path.find(',') != std::string::npos;
    return InputError(fmt::format("{}: cannot read '{}': {}{}", option, path, why,
                                  may_be_list ? "\n  For several files, repeat the option, or "
                                                "give a list in a deck."
                                              : ""));
  };
  // The kernel reads the file after this, which a pipe would not allow.
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error))
    throw unreadable(error ? error.message() : "it is not a regular file");

  std::ifstream file(path, std::ios::binary);
  std::string block(std::size_t{1} << 20U, '\0');
  std::uint32_t sum = 0x811c9dc5;
  while (file.read(block.data(), std::streamsize(block.size())).gcount() > 0) {
    for (const unsigned char byte : std::string_view(block.data(), file.gcount()))
      sum = (sum ^ byte) * 0x01000193U;
  }
  if (!file.eof()) throw unreadable(std::strerror(errno));
  return fmt::format("{:08x}", sum);
}

}  // namespace

void read_option_files(Request& request) {
  for (const Study& study : request.studies) {
    for (const Kernel* kernel : study.kernels) {
      for (const KernelOption& option : kernel->options) {
        if (option.takes != KernelOption::file || study.options.count(option.name) == 0) continue;
        for (const std::string& path : study.options.at(option.name)) {
          if (!path.empty() && request.checksums.count(path) == 0)
            request.checksums[path] = checksum_of_file(option.name, path);
        }
      }
    }
  }
}

}  // namespace oxbench
