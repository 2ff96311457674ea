// What is recorded about a case. docs/file-format.md explains each field.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "telemetry.hpp"

namespace oxbench {

// One rank's part in a case.
struct RankTime : Telemetry {
  Index rank = 0;
  std::string host, cpu, gpu, gpu_uuid, status;
  double time_median_s = absent;
  double busy = absent;  // 0 or 1
};

// One pair of ranks in a case that measures links.
struct LinkTime {
  Index rank = 0, peer_rank = 0;
  std::string status;
  double latency_s = absent, gbytes_per_s = absent;
  std::string host{}, gpu_uuid{}, peer_host{}, peer_gpu_uuid{};
};

struct Row : Telemetry {
  std::string kernel, backend, variant, type, data, launch, scaling, placement, size;
  Index m = 1, n = 1, k = 1;
  double parameter = absent;
  Index threads = 1, ranks = 1, nodes = 1;
  std::string implementation, mpi_buffers, status, message, notes;
  double flops = absent, bytes = absent;
  double upload_bytes = absent, download_bytes = absent, memory_bytes = absent;
  Index samples = 0;
  double time_min_s = absent, time_median_s = absent, time_low_s = absent, time_high_s = absent;
  double gflops = absent, gbytes_per_s = absent, ns_per_step = absent;
  double upload_s = absent, compute_s = absent, download_s = absent, communication_s = absent;
  double latency_s = absent, duration_s = absent, sampled_s = absent;
  double error = absent, checksum = absent;
  Index repeat = 0;
  std::string started, device, kind;

  // Kept in the results file alone.
  std::vector<double> sample_times;
  std::vector<RankTime> rank_times;
  std::vector<LinkTime> link_times;

  bool ok() const { return status == "ok"; }
  void add_note(std::string_view note);
  bool has_note(const std::string& note) const;
  // Equal for two rows of the same case and pass, however the size was written.
  std::string identity() const;
  // The case in a few words, for messages.
  std::string title() const;
};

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
