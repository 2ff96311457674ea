#pragma once

#include <cstdlib>
#include <string>

namespace oxbench {

// Empty if it is not set.
inline std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

inline bool is_set(const char* name) { return !variable(name).empty(); }

}  // namespace oxbench
