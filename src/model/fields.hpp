// The columns of the results, by name.
#pragma once

#include <variant>

#include "row.hpp"

namespace oxbench {

enum class Presence { required, optional };  // the files of an earlier release lack an optional one

template <class Record>
struct Field {
  const char* name;
  std::variant<std::string Record::*, Index Record::*, double Record::*> member;
  Presence presence = Presence::required;
};

template <class Record>
std::vector<Field<Record>> telemetry_fields() {
#define OXBENCH_FIELD(name, ...) {#name, &Record::name, Presence::optional},
  return {OXBENCH_TELEMETRY(OXBENCH_FIELD)};
#undef OXBENCH_FIELD
}

const std::vector<Field<Row>>& row_fields();

// The row of a case that has not run yet.
Row planned_row(const Case& c);

}  // namespace oxbench
