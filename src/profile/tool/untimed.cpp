// The calls of a device's kernels that the tally counts and does not time.
#include <algorithm>
#include <utility>

#include "profile/tool/tally.hpp"

namespace oxbench::profile {
namespace {

// A timed call costs about 10 microseconds, which is little beside this much work.
constexpr std::int64_t least_spacing_ns = 1'000'000, most_spacing_ns = 3'000'000;
// A kernel's first calls may load or compile it, and so say little about the rest.
constexpr std::int64_t least_timed_calls = 16;

}  // namespace

std::uint64_t Tally::begin_untimed(const Event& event) {
  Totals* const totals = find(event, 0);
  if (is_settling_overdue() || totals == nullptr || totals->timed_calls < least_timed_calls ||
      totals->latest_ns >= least_spacing_ns || !operations_.empty()) {
    return 0;
  }
  until_sample_ns_ -= totals->latest_ns;
  if (until_sample_ns_ <= 0) {
    // At random, or the samples would fall on the same kernel in each turn of a loop.
    until_sample_ns_ = std::uniform_int_distribution(least_spacing_ns, most_spacing_ns)(random_);
    return 0;
  }
  ++totals->calls;
  if (totals->unsettled_calls++ == 0) unsettled_.push_back(totals);
  operations_.push_back({&waiting_, ++last_id_, std::this_thread::get_id(), clock_ns_});
  return last_id_;
}

bool Tally::is_settling_overdue() {
  advance_clock();
  return alone_ns_ >= least_spacing_ns;
}

// Each call gets the time of its kernel's latest timed one, or less if less has passed. Of the
// rest, what the host spent in Kokkos was a wait for something else, and what it did not is its
// own.
void Tally::settle() {
  advance_clock();
  if (unsettled_.empty()) return;
  const std::int64_t waited_ns = std::exchange(waiting_.self_ns, 0);
  const std::int64_t passed_ns = waited_ns + std::exchange(alone_ns_, 0);
  std::int64_t expected_ns = 0;
  for (const Totals* totals : unsettled_)
    expected_ns += totals->unsettled_calls * totals->latest_ns;
  const double share = std::min(double(passed_ns) / double(expected_ns), 1.0);

  std::int64_t kernels_ns = 0;
  for (Totals* totals : unsettled_) {
    const std::int64_t calls = std::exchange(totals->unsettled_calls, 0);
    const auto ns = std::int64_t(share * double(calls * totals->latest_ns));
    totals->self_ns += ns;
    totals->total_ns += ns;
    kernels_ns += ns;
  }
  unsettled_.clear();

  const std::int64_t other_ns = std::max<std::int64_t>(waited_ns - kernels_ns, 0);
  if (Totals* const other = find(earlier_work, 0)) {
    other->self_ns += other_ns;
    other->total_ns += other_ns;
  }
  if (!regions_.empty()) regions_.back().totals->self_ns += passed_ns - kernels_ns - other_ns;
}

}  // namespace oxbench::profile
