#include "profile/loading.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "machine/environment.hpp"
#include "model/errors.hpp"

namespace oxbench::profile {
namespace {

// Kokkos reads the first from 3.7 on. It still reads the second, but with a warning.
constexpr const char* tools_variable = "KOKKOS_TOOLS_LIBS";
constexpr const char* old_tools_variable = "KOKKOS_PROFILE_LIBRARY";
// Kokkos's option ends in "rary", and from 3.7 on also in "s".
constexpr std::string_view tools_option = "--kokkos-tools-lib";

// Empty if the word names no program.
std::filesystem::path program_path(const std::string& word) {
  const bool is_path = word.find('/') != std::string::npos;
  const std::string folders = is_path ? "" : variable("PATH");
  for (std::size_t begin = 0; begin <= folders.size();) {
    const std::size_t end = std::min(folders.find(':', begin), folders.size());
    std::filesystem::path path = std::filesystem::path(folders.substr(begin, end - begin)) / word;
    std::error_code ignored;
    if (is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0) return path;
    begin = end + 1;
  }
  return {};
}

bool binary_holds(const std::string& word, std::string_view text) {
  const std::filesystem::path path = program_path(word);
  std::error_code ignored;
  const std::size_t size = file_size(path, ignored);
  const int file = open(path.c_str(), O_RDONLY);
  if (file < 0) return false;
  void* const data = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  if (data == MAP_FAILED) return false;
  const bool holds = std::memcmp(data, "\177ELF", 4) == 0 &&
                     memmem(data, size, text.data(), text.size()) != nullptr;
  munmap(data, size);
  return holds;
}

// Any word may be the program, as in "mpirun -n 4 ./app". Null if none holds the text.
const std::string* binary_with(const std::vector<std::string>& words, std::string_view text) {
  const auto word = std::find_if(words.begin(), words.end(),
                                 [&](const std::string& one) { return binary_holds(one, text); });
  return word != words.end() ? &*word : nullptr;
}

std::string tool_library() {
  const std::filesystem::path prefix =
      std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
  std::string library = prefix / "lib/oxbench/liboxbench_profile.so";
  if (access(library.c_str(), R_OK) != 0) {
    throw InputError(
        fmt::format("cannot read the tool library {}: {}", library, std::strerror(errno)));
  }
  return library;
}

}  // namespace

void set_tool_variables(const std::vector<std::string>& words) {
  const auto refuse = [](const std::string& setting, const char* remedy) {
    throw InputError(
        fmt::format("{} sets another tool, and Kokkos loads only one: {} it", setting, remedy));
  };
  for (const char* name : {tools_variable, old_tools_variable}) {
    if (is_set(name)) refuse(fmt::format("{}={}", name, variable(name)), "unset");
  }
  for (const std::string& word : words) {
    if (word.rfind(tools_option, 0) == 0) refuse(word, "remove");
  }

  const std::string library = tool_library();
  setenv(tools_variable, library.c_str(), 1);
  // Joined here, since oxbench itself may be the program, and would then hold the text.
  if (binary_with(words, std::string(tools_option) + 's') != nullptr) {
    unsetenv(old_tools_variable);
  } else {
    setenv(old_tools_variable, library.c_str(), 1);
  }
}

std::string why_not_loaded(const std::vector<std::string>& words) {
  if (const std::string* program = binary_with(words, "Unable to load KokkosP library")) {
    return *program +
           " can load it, so it ended before Kokkos::initialize, chose a tool of its own, or did "
           "not get the environment";
  }
  if (const std::string* program = binary_with(words, "--kokkos-help")) {
    return "the Kokkos in " + *program + " cannot load tools: build it with Kokkos_ENABLE_LIBDL=ON";
  }
  return words[0] +
         " holds no Kokkos itself. If it starts a program or loads a library that does, that must "
         "get the environment, reach Kokkos::initialize, and be built with Kokkos_ENABLE_LIBDL=ON";
}

}  // namespace oxbench::profile
