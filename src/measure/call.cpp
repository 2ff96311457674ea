#include "measure/call.hpp"

#include <algorithm>

#include "model/stopwatch.hpp"

namespace oxbench {
namespace {

bool is_read(const Operand& operand) { return operand.access != Access::write; }
bool is_written(const Operand& operand) { return operand.access != Access::read; }

// A piece is large enough to copy at the link's full rate, and for GEMM to fill its tiles. Its
// edges keep vectors aligned.
std::vector<Piece> cut_into_pieces(Index slices, std::size_t bytes) {
  constexpr std::size_t least_bytes = std::size_t{4} << 20U;
  constexpr Index granule = 256;
  const Index granules = (slices + granule - 1) / granule;
  const int count =
      int(std::clamp<Index>(std::min(Index(bytes / least_bytes), granules), 1, most_pieces));
  std::vector<Piece> pieces;
  for (int index = 0; index < count; ++index) {
    const Range part = part_of(granules, count, index);
    pieces.push_back(
        {{part.begin * granule, std::min(slices, part.end * granule)}, index, index % lane_count});
  }
  return pieces;
}

}  // namespace

Caller::Caller(const Case& c, Workload& workload)
    : data_(c.data),
      launch_(c.launch),
      workload_(workload),
      executor_(make_executor(c.backend)),
      whole_{{0, workload.slice_count()}} {
  if (data_ == Data::resident) return;
  std::size_t sliced_bytes = 0;
  for (const Operand& operand : workload.operands()) {
    if (operand.access == Access::deliver || operand.bytes == 0) continue;
    mirrors_.push_back(
        {operand, executor_->allocate_on_host(operand.bytes, data_ != Data::pageable)});
    if (operand.slice_bytes > 0) sliced_bytes += operand.bytes;
  }
  pieces_ = cut_into_pieces(workload.slice_count(), sliced_bytes);
}

void Caller::reset() {
  workload_.reset();
  for (const Mirror& mirror : mirrors_) copy(mirror, Direction::download, whole_);
  poison_backend();
  executor_->fence(0);
}

void Caller::prepare(int calls) {
  calls_ = calls;
  if (launch_ != Launch::graph) return;
  replay_ = executor_->record([&] {
    for (int call = 0; call < calls; ++call) workload_.launch(whole_);
  });
}

Phases Caller::run() {
  Phases phases;
  const double communicated = workload_.communication_seconds();
  if (replay_) {
    replay_();
  } else {
    for (int call = 0; call < calls_; ++call) {
      if (data_ == Data::resident) {
        workload_.launch(whole_);
        if (launch_ == Launch::fenced) executor_->fence(0);
      } else if (data_ == Data::pipelined) {
        call_pipelined();
      } else {
        call_in_phases(phases);
      }
    }
  }
  if (launch_ != Launch::fenced) executor_->fence(0);
  phases.communication = workload_.communication_seconds() - communicated;
  return phases;
}

Verdict Caller::check() {
  // The workload judges its own arrays, so they are wiped and given what the host received.
  poison_backend();
  for (const Mirror& mirror : mirrors_) copy(mirror, Direction::upload, whole_);
  executor_->fence(0);
  return workload_.check();
}

void Caller::call_in_phases(Phases& phases) {
  const Stopwatch uploading;
  for (const Mirror& mirror : mirrors_) {
    if (is_read(mirror.operand)) copy(mirror, Direction::upload, whole_);
  }
  executor_->fence(0);
  phases.upload += uploading.seconds();

  workload_.launch(whole_);
  executor_->fence(0);

  const Stopwatch downloading;
  for (const Mirror& mirror : mirrors_) {
    if (is_written(mirror.operand)) copy(mirror, Direction::download, whole_);
  }
  executor_->fence(0);
  phases.download += downloading.seconds();
}

void Caller::call_pipelined() {
  for (const Mirror& mirror : mirrors_) {
    if (is_read(mirror.operand) && mirror.operand.slice_bytes == 0) {
      copy(mirror, Direction::upload, whole_);
      if (pieces_.size() > 1) executor_->fence(0);
    }
  }
  for (const Piece& piece : pieces_) {
    for (const Mirror& mirror : mirrors_) {
      if (is_read(mirror.operand) && mirror.operand.slice_bytes > 0) {
        copy(mirror, Direction::upload, piece);
      }
    }
    workload_.launch(piece);
    for (const Mirror& mirror : mirrors_) {
      if (is_written(mirror.operand)) copy(mirror, Direction::download, piece);
    }
  }
  for (int lane = 0; lane < std::min(lane_count, int(pieces_.size())); ++lane)
    executor_->fence(lane);
}

void Caller::copy(const Mirror& mirror, Direction direction, const Piece& piece) {
  const std::size_t slice = mirror.operand.slice_bytes;
  const std::size_t offset = piece.slices.begin * slice;
  const std::size_t bytes = slice > 0 ? piece.slices.size() * slice : mirror.operand.bytes;
  char* const backend = static_cast<char*>(mirror.operand.data) + offset;
  char* const host = static_cast<char*>(mirror.host.get()) + offset;
  if (direction == Direction::upload) {
    executor_->upload(piece.lane, backend, host, bytes);
  } else {
    executor_->download(piece.lane, host, backend, bytes);
  }
}

void Caller::poison_backend() {
  for (const Mirror& mirror : mirrors_)
    executor_->poison(mirror.operand.data, mirror.operand.bytes);
}

}  // namespace oxbench
