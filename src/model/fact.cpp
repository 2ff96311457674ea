#include "model/fact.hpp"

#include <fmt/format.h>

namespace oxbench {

std::string Fact::text() const {
  return std::visit([](const auto& each) { return fmt::format("{}", each); }, value);
}

std::string text_of(const Facts& facts, const std::string& name) {
  for (const Fact& fact : facts) {
    if (fact.name == name) return fact.text();
  }
  return "";
}

}  // namespace oxbench
