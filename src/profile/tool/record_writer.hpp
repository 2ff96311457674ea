#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "../record.hpp"

namespace oxbench::profile {

struct RecordWriter {
  std::string contents;

  void text(const char* path, std::string_view value, ValueType type = ValueType::text) {
    contents.append(path).append({'\0', char(type)}).append(value).push_back('\0');
  }
  void integer(const char* path, std::int64_t value) {
    text(path, std::to_string(value), ValueType::integer);
  }
  void time(const char* path, std::int64_t nanoseconds) {
    text(path, std::to_string(nanoseconds), ValueType::nanoseconds);
  }
};

}  // namespace oxbench::profile
