#include "model/row.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "model/errors.hpp"
#include "model/fields.hpp"
#include "model/registry.hpp"
#include "model/text.hpp"

namespace oxbench {
namespace {

void record_options(const Case& c, Row& row) {
  std::vector<std::string> given, keys;
  for (const auto& [name, value, checksum] : c.options) {
    if (value.empty()) continue;
    given.push_back(name + '=' + shell_quoted(value));
    // Another machine has the same file in another folder, and one path may come to hold another.
    const std::string file = std::filesystem::path(value).filename().string() + '@' + checksum;
    keys.push_back(name + '=' + shell_quoted(checksum.empty() ? value : file));
  }
  row.options = join(given, " ");
  row.options_key = join(keys, " ");
}

}  // namespace

const std::vector<Field<Row>>& row_fields() {
  static const std::vector<Field<Row>> fields = [] {
#define OXBENCH_CASE_FIELD(Type, name, value) {#name, &Row::name},
#define OXBENCH_RESULT_FIELD(Type, name, presence) {#name, &Row::name, Presence::presence},
    std::vector<Field<Row>> all = {OXBENCH_CASE_FIELDS(OXBENCH_CASE_FIELD)
                                       OXBENCH_RESULT_FIELDS(OXBENCH_RESULT_FIELD)};
    // Scripts may count the columns of a CSV, so the telemetry keeps its two places.
    const auto place_of = [&](std::string_view name) {
      return std::find_if(all.begin(), all.end(),
                          [&](const auto& each) { return each.name == name; });
    };
    for (const Field<Row>& field : telemetry_fields<Row>())
      all.insert(place_of(field.name == std::string_view("gpu_clock_mhz") ? "error" : "sampled_s"),
                 field);
    return all;
  }();
  return fields;
}

void Row::add_note(std::string_view note) {
  if (!notes.empty()) notes += ';';
  notes += note;
}

bool Row::has_note(const std::string& note) const {
  return (';' + notes + ';').find(';' + note + ';') != std::string::npos;
}

std::string Row::identity() const {
  Row key;
#define OXBENCH_COPY(Type, name, value) key.name = name;
  OXBENCH_CASE_FIELDS(OXBENCH_COPY)
  key.size = size == "auto" ? "auto" : "given";
  // The size of a memory test follows what is free at the time.
  if (size == "auto" && kind == word(Kind::memory)) key.n = 0;
  std::string text;
#define OXBENCH_APPEND(Type, name, value) text += fmt::format("{} ", key.name);
  OXBENCH_CASE_FIELDS(OXBENCH_APPEND)
  text += fmt::format("{} {}", repeat, duration_s);
  return options_key.empty() ? text : text + ' ' + options_key;
}

std::string Row::title() const {
  std::string text = fmt::format("{} {} {} {} {}", kernel, backend, variant, type, size);
  if (!std::isnan(parameter)) text += fmt::format(" at {}", parameter);
  if (!options.empty()) text += " with " + options;
  if (ranks > 1) text += fmt::format(" on {} ranks", ranks);
  return text;
}

Row planned_row(const Case& c) {
  Row row;
#define OXBENCH_ASSIGN(Type, name, value) row.name = (value);
  OXBENCH_CASE_FIELDS(OXBENCH_ASSIGN)
  row.device = word(traits(c.backend).device);
  row.kind = word(c.kernel->kind);
  record_options(c, row);
  row.repeat = c.repeat;
  if (c.is_burn_in()) row.duration_s = c.duration;
  row.status = "planned";

  row.flops = c.copies() * c.kernel->flops(c);
  row.bytes = c.copies() * c.kernel->bytes(c);
  if (!(row.flops >= 0 && row.bytes >= 0 && std::isfinite(row.flops + row.bytes))) {
    throw InputError(fmt::format("the kernel '{}' counts {} flops and {} bytes at size {}",
                                 row.kernel, row.flops, row.bytes, row.n));
  }
  const bool copies_data = c.data != Data::resident;
  row.upload_bytes = row.download_bytes = 0;
  // Going through every rank's arrays is slow in a large job, so only the rows that need it do.
  if (!copies_data && c.kernel->kind != Kind::custom) return row;
  row.input_bytes = row.output_bytes = 0;
  for (int rank = 0; rank < c.ranks_per_copy(); ++rank) {
    for (const Array& array : arrays_of(c, rank)) {
      if (array.is_input()) row.input_bytes += c.copies() * array.bytes();
      if (array.is_output()) row.output_bytes += c.copies() * array.bytes();
    }
  }
  if (copies_data) row.upload_bytes = row.input_bytes;
  if (copies_data) row.download_bytes = row.output_bytes;
  return row;
}

}  // namespace oxbench
