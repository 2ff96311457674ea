#include "profile/tool/tally.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>

namespace oxbench::profile {
namespace {

// Of each kind. As many again are kept without their numbers, and the rest share one line.
constexpr std::size_t most_exact_labels = 2000;
// Spans pile up if a program pushes regions that it never pops, or throws out of kernels.
constexpr std::size_t most_open_spans = 1024;
constexpr std::size_t most_metadata = 1000;
constexpr double bins_per_doubling = 8;

std::string without_numbers(std::string_view label) {
  std::string pattern;
  for (const char c : label) {
    if (c < '0' || c > '9') {
      pattern += c;
    } else if (pattern.empty() || pattern.back() != '#') {
      pattern += '#';
    }
  }
  return pattern;
}

}  // namespace

std::int64_t Tally::now_ns() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// Null if the event is new, and its kind has `most_labels` already.
Tally::Totals* Tally::find(const Event& event, std::size_t most_labels) {
  key_.assign(1, char(event.kind));
  for (const auto part : {event.label, event.space, event.source_label, event.source_space})
    key_.append(part).push_back('\0');
  if (const auto known = totals_.find(key_); known != totals_.end()) return &known->second;

  std::size_t& labels = labels_of_kind_[std::size_t(event.kind)];
  if (labels >= most_labels) return nullptr;
  ++labels;
  Totals& totals = totals_[key_];
  totals.kind = event.kind;
  totals.label = event.label;
  totals.space = event.space;
  totals.source_label = event.source_label;
  totals.source_space = event.source_space;
  return &totals;
}

Tally::Totals& Tally::count(const Event& event) {
  Totals* totals = find(event, most_exact_labels);
  if (totals == nullptr) {
    totals = find({event.kind, without_numbers(event.label), event.space,
                   without_numbers(event.source_label), event.source_space},
                  2 * most_exact_labels);
  }
  if (totals == nullptr) {
    totals = find({event.kind, "(other labels)", event.space, "", event.source_space},
                  std::numeric_limits<std::size_t>::max());
  }
  ++totals->calls;
  totals->bytes += event.bytes;
  if (event.is_aliased) totals->aliased_bytes += event.bytes;
  totals->max_bytes = std::max(totals->max_bytes, event.bytes);
  return *totals;
}

// Each moment goes to one span at most, so that self times add up even if spans nest or overlap.
void Tally::advance_clock() {
  if (stopped_) return;
  const std::int64_t now = now_ns();
  const std::vector<Span>& spans = operations_.empty() ? regions_ : operations_;
  if (operations_.empty() && !unsettled_.empty()) {
    alone_ns_ += now - clock_ns_;
  } else if (!spans.empty()) {
    spans.back().totals->self_ns += now - clock_ns_;
  }
  clock_ns_ = now;
}

std::uint64_t Tally::begin(const Event& event) {
  Totals& totals = count(event);
  advance_clock();
  if (!operations_.empty()) ++totals.nested_calls;
  std::vector<Span>& spans = event.kind == Kind::region ? regions_ : operations_;
  if (spans.size() == most_open_spans) spans.erase(spans.begin());
  const bool awaits_untimed = event.kind == Kind::fence && !unsettled_.empty();
  spans.push_back(
      {awaits_untimed ? &waiting_ : &totals, ++last_id_, std::this_thread::get_id(), clock_ns_});
  return last_id_;
}

void Tally::end(std::uint64_t id) {
  close(operations_, std::find_if(operations_.rbegin(), operations_.rend(),
                                  [&](const Span& span) { return span.id == id; }));
}

void Tally::end_newest(Kind kind) {
  std::vector<Span>& spans = kind == Kind::region ? regions_ : operations_;
  close(spans, std::find_if(spans.rbegin(), spans.rend(), [&](const Span& span) {
          return span.totals->kind == kind && span.thread == std::this_thread::get_id();
        }));
}

void Tally::close(std::vector<Span>& spans, std::vector<Span>::reverse_iterator span) {
  if (span == spans.rend()) return;
  advance_clock();
  const std::int64_t ns = std::max<std::int64_t>(clock_ns_ - span->start_ns, 1);
  Totals& totals = *span->totals;
  totals.min_ns = totals.timed_calls == 0 ? ns : std::min(totals.min_ns, ns);
  totals.max_ns = std::max(totals.max_ns, ns);
  totals.total_ns += ns;
  totals.latest_ns = ns;
  ++totals.timed_calls;
  Bin& bin = totals.histogram[int(bins_per_doubling * std::log2(double(ns)))];
  ++bin.calls;
  bin.total_ns += ns;
  spans.erase(std::next(span).base());
}

void Tally::allocate(const Event& event) {
  count(event);
  Memory& memory = memory_[std::string(event.space)];
  memory.bytes += event.bytes;
  memory.peak_bytes = std::max(memory.peak_bytes, memory.bytes);
}

void Tally::deallocate(std::string_view space, std::int64_t bytes) {
  // Kokkos also frees what it allocated before it loaded the tool.
  if (const auto memory = memory_.find(space); memory != memory_.end())
    memory->second.bytes -= std::min(bytes, memory->second.bytes);
}

void Tally::declare(const char* key, const char* value) {
  if (metadata_.size() < most_metadata) metadata_[key] = value;
}

void Tally::stop() {
  settle();
  stopped_ = true;
}

void Tally::write(RecordWriter& record) {
  advance_clock();
  record.time("process/elapsed_s", clock_ns_ - start_ns_);
  record.time("process/after_s", stopped_ ? now_ns() - clock_ns_ : 0);
  std::int64_t line = 0;
  for (const auto& [key, totals] : totals_) {
    record.text("events/kind", kind_names[std::size_t(totals.kind)]);
    record.text("events/label", totals.label);
    record.text("events/space", totals.space);
    record.text("events/source_label", totals.source_label);
    record.text("events/source_space", totals.source_space);
    record.integer("events/calls", totals.calls);
    record.integer("events/nested_calls", totals.nested_calls);
    record.integer("events/bytes", totals.bytes);
    record.integer("events/max_bytes", totals.max_bytes);
    record.integer("events/aliased_bytes", totals.aliased_bytes);
    record.time("events/total_s", totals.total_ns);
    record.time("events/self_s", totals.self_ns);
    record.time("events/min_s", totals.min_ns);
    record.time("events/max_s", totals.max_ns);
    for (const auto& [index, bin] : totals.histogram) {
      record.integer("histogram/event", line);
      record.integer("histogram/bin", index);
      record.integer("histogram/calls", bin.calls);
      record.time("histogram/total_s", bin.total_ns);
    }
    ++line;
  }
  for (const auto& [space, memory] : memory_) {
    record.text("memory/space", space);
    record.integer("memory/peak_bytes", memory.peak_bytes);
  }
  for (const auto& [key, value] : metadata_) {
    record.text("metadata/key", key);
    record.text("metadata/value", value);
  }
}

}  // namespace oxbench::profile
