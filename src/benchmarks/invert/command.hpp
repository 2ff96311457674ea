#pragma once

#include <optional>
#include <string>

#include "../../parallel/communicator.hpp"

namespace oxbench {

// As they were typed.
struct InvertArguments {
  std::string input, output;
  std::optional<std::string> backend, type, variant, threads, decimal;
  std::string dataset;
  bool force = false;
};

int invert_command(const InvertArguments& arguments, const Communicator& world);

}  // namespace oxbench
