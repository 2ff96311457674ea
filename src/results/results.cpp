#include "results/results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <type_traits>

#include "model/fields.hpp"
#include "results/hdf5.hpp"

namespace oxbench {
namespace {

using hdf5::Id;

constexpr const char* format_name = "oxbench-results";
constexpr Index format_version = 1;

// In these long tables, the first column says which row each line belongs to.
struct SampleLine {
  Index row = 0;
  double time_s = 0;
};
struct RankLine : RankTime {
  Index row = 0;
};
struct LinkLine : LinkTime {
  Index row = 0;
};

std::vector<Field<SampleLine>> sample_fields() {
  return {{"row", &SampleLine::row}, {"time_s", &SampleLine::time_s}};
}

std::vector<Field<RankLine>> rank_time_fields() {
  std::vector<Field<RankLine>> all = telemetry_fields<RankLine>();
  all.insert(all.begin(), {{"row", &RankLine::row},
                           {"rank", &RankLine::rank},
                           {"host", &RankLine::host},
                           {"cpu", &RankLine::cpu},
                           {"gpu", &RankLine::gpu},
                           {"gpu_uuid", &RankLine::gpu_uuid},
                           {"status", &RankLine::status},
                           {"time_median_s", &RankLine::time_median_s},
                           {"busy", &RankLine::busy, Presence::optional}});
  return all;
}

std::vector<Field<LinkLine>> link_time_fields() {
  return {{"row", &LinkLine::row},
          {"rank", &LinkLine::rank},
          {"host", &LinkLine::host},
          {"gpu_uuid", &LinkLine::gpu_uuid},
          {"peer_rank", &LinkLine::peer_rank},
          {"peer_host", &LinkLine::peer_host},
          {"peer_gpu_uuid", &LinkLine::peer_gpu_uuid},
          {"status", &LinkLine::status},
          {"latency_s", &LinkLine::latency_s},
          {"gbytes_per_s", &LinkLine::gbytes_per_s}};
}

std::vector<Field<RankPlace>> place_fields() {
  return {{"rank", &RankPlace::rank},        {"host", &RankPlace::host},
          {"cores", &RankPlace::cores},      {"threads", &RankPlace::threads},
          {"cpu", &RankPlace::cpu},          {"gpu", &RankPlace::gpu},
          {"gpu_uuid", &RankPlace::gpu_uuid}};
}

std::vector<Field<HostInventory>> host_fields() {
  using Host = HostInventory;
  return {{"host", &Host::host},
          {"cpu", &Host::cpu},
          {"ranks", &Host::ranks},
          {"cpu_sockets", &Host::cpu_sockets},
          {"cpu_cores", &Host::cpu_cores},
          {"cpu_threads", &Host::cpu_threads},
          {"numa_nodes", &Host::numa_nodes},
          {"cpu_max_clock_mhz", &Host::cpu_max_clock_mhz},
          {"memory_bytes", &Host::memory_bytes},
          {"job_cores", &Host::job_cores},
          {"job_memory_bytes", &Host::job_memory_bytes},
          {"gpu_count", &Host::gpu_count}};
}

std::vector<Field<GpuInventory>> gpu_fields() {
  using Line = GpuInventory;
  return {{"host", &Line::host},
          {"gpu_uuid", &Line::gpu_uuid},
          {"gpu", &Line::gpu},
          {"gpu_multiprocessors", &Line::gpu_multiprocessors},
          {"gpu_memory_bytes", &Line::gpu_memory_bytes},
          {"gpu_ecc_errors", &Line::gpu_ecc_errors},
          {"gpu_ecc_corrected", &Line::gpu_ecc_corrected},
          {"gpu_remapped_rows", &Line::gpu_remapped_rows}};
}

std::vector<Field<PlannedCase>> plan_fields() {
  return {{"case", &PlannedCase::identity},
          {"min_time_s", &PlannedCase::min_time_s},
          {"max_time_s", &PlannedCase::max_time_s},
          {"done", &PlannedCase::done}};
}

constexpr std::array<std::pair<const char*, Facts Provenance::*>, 4> provenance_groups = {{
    {"build", &Provenance::build},
    {"machine", &Provenance::machine},
    {"run", &Provenance::run},
    {"environment", &Provenance::environment},
}};

template <class Record>
void write_table(const Id& file, const char* name, const std::vector<Field<Record>>& fields,
                 const std::vector<Record>& records) {
  const Id group = hdf5::create_group(file, name);
  for (const Field<Record>& field : fields) {
    const auto write = [&](auto member) {
      std::vector<std::decay_t<decltype(Record{}.*member)>> column;
      column.reserve(records.size());
      for (const Record& record : records) column.push_back(record.*member);
      hdf5::write_column(group, field.name, column);
    };
    std::visit(write, field.member);
  }
}

template <class Record>
std::vector<Record> read_table(const Id& file, const char* name,
                               std::vector<Field<Record>> fields) {
  const Id group = hdf5::open_group(file, name);
  const auto is_lacking = [&](const Field<Record>& field) {
    return field.presence == Presence::optional && !hdf5::contains(group, field.name);
  };
  fields.erase(std::remove_if(fields.begin(), fields.end(), is_lacking), fields.end());
  const std::size_t length = hdf5::column_length(group, fields.front().name);
  for (const Field<Record>& field : fields) {
    if (const auto other = hdf5::column_length(group, field.name); other != length) {
      throw std::runtime_error(
          fmt::format("the columns of /{} differ in length: {} has {}, and {} {}", name,
                      fields.front().name, length, field.name, other));
    }
  }
  std::vector<Record> records(length);
  for (const Field<Record>& field : fields) {
    const auto read = [&](auto member) {
      auto column = hdf5::read_column<std::decay_t<decltype(Record{}.*member)>>(group, field.name);
      for (std::size_t i = 0; i < column.size(); ++i) records[i].*member = std::move(column[i]);
    };
    std::visit(read, field.member);
  }
  return records;
}

// A table that a file has only if it has lines.
template <class Record>
std::vector<Record> read_if_there(const Id& file, const char* name,
                                  const std::vector<Field<Record>>& fields) {
  return hdf5::contains(file, name) ? read_table(file, name, fields) : std::vector<Record>();
}

void require_known_format(const Id& file) {
  const Facts root = hdf5::read_attributes(file);
  if (text_of(root, "format") != format_name) throw std::runtime_error("it is not a results file");
  if (const auto version = text_of(root, "format_version");
      version != std::to_string(format_version)) {
    throw std::runtime_error(
        fmt::format("it has format version {}, and this oxbench knows only {}: use a newer oxbench",
                    version, format_version));
  }
}

Row& row_at(Results& results, Index index) {
  if (index < 0 || index >= Index(results.rows.size())) {
    throw std::runtime_error("it is damaged: some of its times belong to no row");
  }
  return results.rows[index];
}

}  // namespace

std::string encode(const Results& results) {
  std::vector<SampleLine> samples;
  std::vector<RankLine> rank_times;
  std::vector<LinkLine> link_times;
  for (Index row = 0; row < Index(results.rows.size()); ++row) {
    for (const double time : results.rows[row].sample_times) samples.push_back({row, time});
    for (const RankTime& rank : results.rows[row].rank_times) rank_times.push_back({rank, row});
    for (const LinkTime& link : results.rows[row].link_times) link_times.push_back({link, row});
  }

  const Id file = hdf5::create_file();
  hdf5::write_attributes(file, {{"format", format_name}, {"format_version", format_version}});
  write_table(file, "results", row_fields(), results.rows);
  write_table(file, "samples", sample_fields(), samples);
  write_table(file, "rank_times", rank_time_fields(), rank_times);
  if (!link_times.empty()) write_table(file, "link_times", link_time_fields(), link_times);
  write_table(file, "ranks", place_fields(), results.ranks);
  const auto& [hosts, gpus] = results.inventory;
  if (!hosts.empty()) write_table(file, "hosts", host_fields(), hosts);
  if (!gpus.empty()) write_table(file, "gpus", gpu_fields(), gpus);
  if (!results.plan.empty()) write_table(file, "plan", plan_fields(), results.plan);
  hdf5::write_text(file, "deck", results.deck);
  const Id provenance = hdf5::create_group(file, "provenance");
  for (const auto& [name, facts] : provenance_groups) {
    hdf5::write_attributes(hdf5::create_group(provenance, name), results.provenance.*facts);
  }
  return hdf5::image_of(file);
}

Results decode(const std::string& image) {
  const Id file = hdf5::open_file(image);
  require_known_format(file);
  Results results;
  results.rows = read_table(file, "results", row_fields());
  for (const SampleLine& line : read_table(file, "samples", sample_fields())) {
    row_at(results, line.row).sample_times.push_back(line.time_s);
  }
  for (const RankLine& line : read_table(file, "rank_times", rank_time_fields())) {
    row_at(results, line.row).rank_times.push_back(line);
  }
  for (const LinkLine& line : read_if_there(file, "link_times", link_time_fields())) {
    row_at(results, line.row).link_times.push_back(line);
  }
  results.ranks = read_table(file, "ranks", place_fields());
  results.inventory = {read_if_there(file, "hosts", host_fields()),
                       read_if_there(file, "gpus", gpu_fields())};
  results.plan = read_if_there(file, "plan", plan_fields());
  results.deck = hdf5::read_text(file, "deck");
  const Id provenance = hdf5::open_group(file, "provenance");
  for (const auto& [name, facts] : provenance_groups) {
    results.provenance.*facts = hdf5::read_attributes(hdf5::open_group(provenance, name));
  }
  return results;
}

}  // namespace oxbench
