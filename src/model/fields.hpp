// The columns of the results, by name.
#pragma once

#include <algorithm>
#include <variant>

#include "row.hpp"

namespace oxbench {

// A named column of a table of Records.
template <class Record>
struct Field {
  const char* name;
  std::variant<std::string Record::*, Index Record::*, double Record::*> member;
  bool optional = false;  // the files of an earlier release lack it
};

// The fields of Telemetry go between `earlier` and `later`, unless they are among the first.
template <class Record>
std::vector<Field<Record>> with_telemetry(std::vector<Field<Record>> earlier,
                                          const std::vector<Field<Record>>& later) {
  const std::pair<std::string_view, double Record::*> all[] = {
      {"power_w", &Record::power_w},
      {"energy_j", &Record::energy_j},
      {"gpu_temperature_c", &Record::gpu_temperature_c},
      {"gpu_throttled", &Record::gpu_throttled},
      {"gpu_ecc_errors", &Record::gpu_ecc_errors},
      {"gpu_ecc_corrected", &Record::gpu_ecc_corrected},
      {"gpu_link_width", &Record::gpu_link_width},
      {"gpu_link_generation", &Record::gpu_link_generation},
      {"gpu_link_replays", &Record::gpu_link_replays},
      {"gpu_thermal_slowdown", &Record::gpu_thermal_slowdown},
      {"gpu_hardware_slowdown", &Record::gpu_hardware_slowdown},
      {"gpu_remapped_rows", &Record::gpu_remapped_rows}};
  for (const auto& each : all) {
    const auto is_it = [&](const Field<Record>& field) { return field.name == each.first; };
    if (std::none_of(earlier.begin(), earlier.end(), is_it))
      earlier.push_back({each.first.data(), each.second, true});
  }
  earlier.insert(earlier.end(), later.begin(), later.end());
  return earlier;
}

const std::vector<Field<Row>>& row_fields();

// The row of a case that has not run yet.
Row planned_row(const Case& c);

}  // namespace oxbench
