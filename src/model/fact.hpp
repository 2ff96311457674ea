// A named value that describes a build, a machine or a run.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "case.hpp"

namespace oxbench {

struct Fact {
  std::string name;
  std::variant<std::string, Index, double> value;

  std::string text() const;
};

using Facts = std::vector<Fact>;

// Empty if there is no fact of that name.
std::string text_of(const Facts& facts, const std::string& name);

}  // namespace oxbench
