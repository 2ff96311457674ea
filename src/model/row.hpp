// What is recorded about a case. docs/file-format.md explains each field.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "telemetry.hpp"

// The fields that say which case a row is of, with their values for the Case `c`.
#define OXBENCH_CASE_FIELDS(FIELD)                                                     \
  FIELD(std::string, kernel, c.kernel->name)                                           \
  FIELD(std::string, backend, word(c.backend))                                         \
  FIELD(std::string, variant, c.variant)                                               \
  FIELD(std::string, type, word(c.type))                                               \
  FIELD(std::string, data, word(c.data))                                               \
  FIELD(std::string, launch, word(c.launch))                                           \
  FIELD(std::string, scaling, word(c.scaling))                                         \
  FIELD(std::string, placement, word(c.placement))                                     \
  FIELD(std::string, size, c.size)                                                     \
  FIELD(Index, m, c.shape.m)                                                           \
  FIELD(Index, n, c.shape.n)                                                           \
  FIELD(Index, k, c.shape.k)                                                           \
  FIELD(double, parameter, c.kernel->parameter.empty() ? absent : double(c.parameter)) \
  FIELD(Index, threads, c.threads)                                                     \
  FIELD(Index, ranks, c.ranks)

// The other fields, and whether every release has written them. A new one goes at the end.
#define OXBENCH_RESULT_FIELDS(FIELD)           \
  FIELD(Index, nodes, required)                \
  FIELD(std::string, implementation, required) \
  FIELD(std::string, mpi_buffers, required)    \
  FIELD(std::string, status, required)         \
  FIELD(std::string, message, required)        \
  FIELD(std::string, notes, required)          \
  FIELD(double, flops, required)               \
  FIELD(double, bytes, required)               \
  FIELD(double, upload_bytes, required)        \
  FIELD(double, download_bytes, required)      \
  FIELD(double, memory_bytes, required)        \
  FIELD(Index, samples, required)              \
  FIELD(double, time_min_s, required)          \
  FIELD(double, time_median_s, required)       \
  FIELD(double, time_low_s, required)          \
  FIELD(double, time_high_s, required)         \
  FIELD(double, gflops, required)              \
  FIELD(double, gbytes_per_s, required)        \
  FIELD(double, ns_per_step, required)         \
  FIELD(double, upload_s, required)            \
  FIELD(double, compute_s, required)           \
  FIELD(double, download_s, required)          \
  FIELD(double, communication_s, required)     \
  FIELD(double, error, required)               \
  FIELD(double, checksum, required)            \
  FIELD(Index, repeat, optional)               \
  FIELD(std::string, started, optional)        \
  FIELD(std::string, device, optional)         \
  FIELD(std::string, kind, optional)           \
  FIELD(double, latency_s, optional)           \
  FIELD(double, duration_s, optional)          \
  FIELD(double, sampled_s, optional)           \
  FIELD(std::string, tile, optional)           \
  FIELD(double, k_splits, optional)            \
  FIELD(double, moduli, optional)              \
  FIELD(double, relative_error, optional)      \
  FIELD(std::string, options, optional)        \
  FIELD(std::string, options_key, optional)    \
  FIELD(double, input_bytes, optional)         \
  FIELD(double, output_bytes, optional)        \
  FIELD(double, launches, optional)

namespace oxbench {
namespace detail {

template <class T>
T unset() {
  if constexpr (std::is_floating_point_v<T>) return absent;
  return T();
}

}  // namespace detail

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
#define OXBENCH_MEMBER(Type, name, ...) Type name = detail::unset<Type>();
  OXBENCH_CASE_FIELDS(OXBENCH_MEMBER)
  OXBENCH_RESULT_FIELDS(OXBENCH_MEMBER)
#undef OXBENCH_MEMBER

  // Kept in the results file alone.
  std::vector<double> sample_times;
  std::vector<RankTime> rank_times;
  std::vector<LinkTime> link_times;

  bool ok() const { return status == "ok"; }
  void add_note(std::string_view note);
  bool has_note(const std::string& note) const;
  // Equal for two rows of the same case and pass, however the size was written, and
  // whichever folder an option's file was in.
  std::string identity() const;
  // The case in a few words, for messages.
  std::string title() const;
};

}  // namespace oxbench
