#include "measure/call.hpp"

#include <algorithm>
#include <utility>

#include "model/errors.hpp"
#include "model/stopwatch.hpp"

namespace oxbench {

// A piece is large enough to copy at the link's full rate, and for GEMM to fill its tiles. Its
// edges keep vectors aligned.
std::vector<Piece> cut_into_pieces(Index slices, double bytes) {
  constexpr double least_bytes = 0x1p22;
  constexpr Index granule = 256;
  const Index granules = (slices + granule - 1) / granule;
  const int count =
      int(std::clamp<double>(std::min(bytes / least_bytes, double(granules)), 1, most_pieces));
  std::vector<Piece> pieces;
  for (int index = 0; index < count; ++index) {
    const Range part = part_of(granules, count, index);
    pieces.push_back({{part.begin * granule, std::min(slices, part.end * granule)},
                      index,
                      index % stream_count});
  }
  return pieces;
}

Caller::Caller(Workload& workload)
    : data_(workload.setup.c.data),
      launch_(workload.setup.c.launch),
      fence_(workload.setup.c.kernel->fence),
      workload_(workload),
      executor_(executor(workload.setup.c.backend)),
      whole_(workload.whole()) {
  if (data_ == Data::resident) return;
  const Memory where = data_ == Data::pageable ? Memory::host : Memory::pinned;
  double sliced_bytes = 0;
  for (const Buffer& array : *workload.setup.arrays) {
    if (array.access == Access::reduce || array.access == Access::scratch || array.size() == 0)
      continue;
    mirrors_.push_back({array, executor_.allocate("oxbench::host", array.size_bytes(), where)});
    if (array.sliced) sliced_bytes += array.bytes();
  }
  if (sliced_bytes > 0) pieces_ = cut_into_pieces(whole_.slices.size(), sliced_bytes);
}

void Caller::reset() {
  workload_.reset();
  executor_.fence_all();  // a reset of the user's may use another instance
  for (const Mirror& mirror : mirrors_) {
    copy(mirror, Direction::download, whole_);
    executor_.poison(mirror.array.data(), mirror.array.size_bytes());
  }
  executor_.fence(0);
}

void Caller::prepare(int calls) {
  calls_ = calls;
  if (launch_ != Launch::graph) return;
  replay_ = executor_.record([&] {
    for (int call = 0; call < calls; ++call) workload_.launch(whole_);
  });
  if (!replay_ && workload_.setup.share().size() > 0) {
    throw CannotRun(
        "no graph can be recorded, since launch() runs nothing on the execution space instance "
        "that it is given");
  }
}

Phases Caller::run() {
  if (std::exchange(has_run_, true)) return make_calls();
  Phases phases;
  launches_ = executor_.run_confined([&] { phases = make_calls(); }) / calls_;
  return phases;
}

Phases Caller::make_calls() {
  Phases phases;
  const double communicated = workload_.communication_seconds();
  if (replay_) {
    replay_();
  } else {
    for (int call = 0; call < calls_; ++call) {
      if (data_ == Data::resident) {
        workload_.launch(whole_);
        if (launch_ == Launch::fenced) wait_for_launch();
      } else if (data_ == Data::pipelined && !pieces_.empty()) {
        call_pipelined();
      } else {
        call_in_phases(phases);
      }
    }
  }
  if (launch_ != Launch::fenced) wait_for_launch();
  phases.communication = workload_.communication_seconds() - communicated;
  return phases;
}

Verdict Caller::check() {
  // The workload judges its own arrays, so its outputs are wiped and given what the host received.
  for (const Mirror& mirror : mirrors_) {
    if (!mirror.array.is_output()) continue;
    executor_.poison(mirror.array.data(), mirror.array.size_bytes());
    copy(mirror, Direction::upload, whole_);
  }
  executor_.fence(0);
  return workload_.check();
}

void Caller::wait_for_launch() {
  if (fence_ == Fence::device) executor_.fence_all();
  if (fence_ == Fence::instance) executor_.fence(0);
}

void Caller::call_in_phases(Phases& phases) {
  const Stopwatch uploading;
  for (const Mirror& mirror : mirrors_) {
    if (mirror.array.is_input()) copy(mirror, Direction::upload, whole_);
  }
  executor_.fence(0);
  phases.upload += uploading.seconds();

  workload_.launch(whole_);
  wait_for_launch();

  const Stopwatch downloading;
  for (const Mirror& mirror : mirrors_) {
    if (mirror.array.is_output()) copy(mirror, Direction::download, whole_);
  }
  executor_.fence(0);
  phases.download += downloading.seconds();
}

void Caller::call_pipelined() {
  for (const Mirror& mirror : mirrors_) {
    if (mirror.array.is_input() && !mirror.array.sliced) {
      copy(mirror, Direction::upload, whole_);
      if (pieces_.size() > 1) executor_.fence(0);
    }
  }
  for (const Piece& piece : pieces_) {
    for (const Mirror& mirror : mirrors_) {
      if (mirror.array.is_input() && mirror.array.sliced) {
        copy(mirror, Direction::upload, piece);
      }
    }
    workload_.launch(piece);
    for (const Mirror& mirror : mirrors_) {
      if (mirror.array.is_output() && mirror.array.sliced) copy(mirror, Direction::download, piece);
    }
  }
  for (int stream = 0; stream < std::min(stream_count, int(pieces_.size())); ++stream)
    executor_.fence(stream);
  if (fence_ == Fence::device) executor_.fence_all();
  for (const Mirror& mirror : mirrors_) {
    if (!mirror.array.is_output() || mirror.array.sliced) continue;
    copy(mirror, Direction::download, whole_);
    executor_.fence(0);
  }
}

void Caller::copy(const Mirror& mirror, Direction direction, const Piece& piece) {
  const std::size_t slice =
      mirror.array.sliced ? mirror.array.size_bytes() / mirror.array.slices() : 0;
  const std::size_t offset = piece.slices.begin * slice;
  const std::size_t bytes = slice > 0 ? piece.slices.size() * slice : mirror.array.size_bytes();
  char* const backend = static_cast<char*>(mirror.array.data()) + offset;
  char* const host = static_cast<char*>(mirror.host.get()) + offset;
  if (direction == Direction::upload) {
    executor_.upload(piece.stream, backend, host, bytes);
  } else {
    executor_.download(piece.stream, host, backend, bytes);
  }
}

}  // namespace oxbench
