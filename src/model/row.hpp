// What is recorded about a case. docs/file-format.md explains each field.
#pragma once

#include <string>
#include <string_view>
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

}  // namespace oxbench
