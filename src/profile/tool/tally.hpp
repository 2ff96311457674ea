// Sums up one process's events, in memory that does not grow with their number. Not thread-safe.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <random>
#include <string>
#include <string_view>
#include <thread>
#include <unordered_map>
#include <vector>

#include "record_writer.hpp"

namespace oxbench::profile {

enum class Kind { parallel_for, parallel_reduce, parallel_scan, copy, fence, region, allocation };
inline constexpr std::array kind_names = {"for",   "reduce", "scan",      "copy",
                                          "fence", "region", "allocation"};

struct Event {
  Kind kind;
  std::string_view label;
  std::string_view space = {};  // of execution, or of memory. For a copy, the destination's
  std::string_view source_label = {};
  std::string_view source_space = {};
  std::int64_t bytes = 0;
  bool is_aliased = false;  // a copy onto itself, as between a View and its mirror on a CPU
};

// What the profiler waits for before it times something on a device.
inline constexpr Event earlier_work = {Kind::fence, "(other work on the device)"};

class Tally {
 public:
  // Returns a number for `end`, never 0.
  std::uint64_t begin(const Event& event);
  void end(std::uint64_t id);
  // For the events that Kokkos gives no number: ends the newest of the calling thread.
  void end_newest(Kind kind);

  // Timing a device's kernel takes two waits, which would slow a short one by half. So this counts
  // the call in place of `begin`, unless it is time for another sample: then it returns 0.
  std::uint64_t begin_untimed(const Event& event);
  // Whether the host has gone on alone for long since those calls.
  bool is_settling_overdue();
  // Shares out the time of those calls, once the device has finished them.
  void settle();

  void allocate(const Event& event);
  void deallocate(std::string_view space, std::int64_t bytes);
  void declare(const char* key, const char* value);

  // Stops the clock. Later events get no time.
  void stop();
  void write(RecordWriter& record);

 private:
  struct Bin {
    std::int64_t calls = 0, total_ns = 0;
  };
  struct Totals {
    Kind kind{};
    std::string label, space, source_label, source_space;
    std::int64_t calls = 0, nested_calls = 0, bytes = 0, max_bytes = 0, aliased_bytes = 0;
    std::int64_t total_ns = 0, self_ns = 0, min_ns = 0, max_ns = 0;
    std::int64_t timed_calls = 0, latest_ns = 0, unsettled_calls = 0;
    std::map<int, Bin> histogram;
  };
  // An event that has begun and not ended.
  struct Span {
    Totals* totals;
    std::uint64_t id;
    std::thread::id thread;
    std::int64_t start_ns;
  };
  struct Memory {
    std::int64_t bytes = 0, peak_bytes = 0;
  };

  static std::int64_t now_ns();
  Totals* find(const Event& event, std::size_t most_labels);
  Totals& count(const Event& event);
  void advance_clock();
  void close(std::vector<Span>& spans, std::vector<Span>::reverse_iterator span);

  std::unordered_map<std::string, Totals> totals_;
  std::string key_;  // kept, so that a look-up allocates nothing
  std::array<std::size_t, kind_names.size()> labels_of_kind_{};
  std::vector<Span> operations_, regions_;
  // The kernels that have untimed calls. Since the first of those, the host's time has gone to
  // `waiting_` within Kokkos, and to `alone_ns_` outside it.
  std::vector<Totals*> unsettled_;
  Totals waiting_;
  std::int64_t alone_ns_ = 0;
  std::int64_t until_sample_ns_ = 0;  // of the device's work
  std::minstd_rand random_;
  std::uint64_t last_id_ = 0;
  std::int64_t start_ns_ = now_ns(), clock_ns_ = start_ns_;
  bool stopped_ = false;
  std::map<std::string, Memory, std::less<>> memory_;
  std::map<std::string, std::string> metadata_;
};

}  // namespace oxbench::profile
