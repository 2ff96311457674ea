// What is recorded about a case. docs/file-format.md explains each field.
#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "model/case.hpp"

namespace oxbench {

// One rank's part in a case.
struct RankTime {
  Index rank = 0;
  std::string host, cpu, gpu, gpu_uuid, status;
  double time_median_s = absent;
  double gpu_link_width = absent, gpu_clock_mhz = absent, gpu_temperature_c = absent;
};

struct Row {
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
  double gpu_clock_mhz = absent;
  double error = absent, checksum = absent;
  Index repeat = 0;
  std::string started, device, kind;

  // Kept in the results file alone.
  std::vector<double> sample_times;
  std::vector<RankTime> rank_times;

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

const std::vector<Field<Row>>& row_fields();

// The row of a case that has not run yet.
Row planned_row(const Case& c);

}  // namespace oxbench
