#include "workloads/summa.hpp"

#include <algorithm>
#include <optional>

#include "model/stopwatch.hpp"

namespace oxbench {
namespace {

constexpr int multiply_lane = 0;
constexpr int copy_lane = 1;

// A CPU's multiply returns only when it is done, and MPI advances only while it is asked. So the
// multiply goes in strips of columns, wide enough to repay packing A's panel again.
constexpr Index strip_columns = 1024;

int a_owner(const Panel& panel) { return panel.a_column; }
int b_owner(const Panel& panel) { return panel.b_row; }

bool stages_through_host(const Case& c, const Executor& executor) {
  if (c.backend != Backend::cuda || c.mpi_buffers == MpiBuffers::device) return false;
  return c.mpi_buffers == MpiBuffers::pinned || !mpi_takes_gpu_buffers() ||
         !executor.exports_memory();
}

}  // namespace

GemmBlocks::GemmBlocks(const Shape& shape, const Communicator& team)
    : grid(team.size()),
      rows(part_of(shape.m, grid.rows, grid.row_of(team.rank()))),
      columns(part_of(shape.n, grid.columns, grid.column_of(team.rank()))),
      a_depth(part_of(shape.k, grid.columns, grid.column_of(team.rank()))),
      b_depth(part_of(shape.k, grid.rows, grid.row_of(team.rank()))),
      panels(summa_panels(shape.k, grid)) {}

Summa::Summa(const Setup& setup, const GemmBlocks& blocks, void* a, void* b,
             const Allocate& allocate)
    : executor_(make_executor(setup.c.backend)),
      on_gpu_(setup.c.backend == Backend::cuda),
      staged_(stages_through_host(setup.c, *executor_)),
      panels_(blocks.panels),
      columns_(blocks.columns.size()) {
  const std::size_t element = element_bytes(setup.c.type);
  streams_ = {{setup.team.same_row, a_owner, static_cast<char*>(a), blocks.a_depth.begin,
               blocks.rows.size() * element},
              {setup.team.same_column, b_owner, static_cast<char*>(b), blocks.b_depth.begin,
               blocks.columns.size() * element}};
  for (Stream& stream : streams_) {
    if (stream.ranks.size() == 1) continue;
    const std::size_t largest =
        stream.bytes_per_depth * deepest_panel(setup.c.shape.k, blocks.grid);
    for (char*& buffer : stream.received) buffer = static_cast<char*>(allocate(largest));
    if (staged_) stream.pinned = executor_->allocate_on_host(largest, true);
  }
}

const char* Summa::mpi_buffers() const {
  if (!on_gpu_) return "host";
  return staged_ ? "pinned" : "device";
}

void Summa::run(const Multiply& multiply) {
  const Index strips = on_gpu_ ? 1 : std::max<Index>(1, columns_ / strip_columns);
  start(0);
  finish(0);
  for (std::size_t step = 0; step < panels_.size(); ++step) {
    const bool more = step + 1 < panels_.size();
    if (more && !on_gpu_) start(step + 1);
    for (Index strip = 0; strip < strips; ++strip) {
      if (strip > 0) advance();
      multiply(panels_[step], panel(streams_[0], step), panel(streams_[1], step),
               part_of(columns_, strips, strip));
    }
    // A GPU is given its work first, so that staging the next panel is hidden too.
    if (more && on_gpu_) start(step + 1);
    if (more) finish(step + 1);
    executor_->fence(multiply_lane);
  }
}

std::size_t Summa::bytes(const Stream& stream, std::size_t step) const {
  return stream.ranks.size() == 1 ? 0 : panels_[step].depth.size() * stream.bytes_per_depth;
}

bool Summa::owns(const Stream& stream, std::size_t step) const {
  return stream.owner(panels_[step]) == stream.ranks.rank();
}

char* Summa::panel(const Stream& stream, std::size_t step) const {
  if (!owns(stream, step)) return stream.received[step % 2];
  return stream.owned + (panels_[step].depth.begin - stream.owned_from) * stream.bytes_per_depth;
}

void Summa::start(std::size_t step) {
  for (Stream& stream : streams_) {
    if (bytes(stream, step) == 0) continue;
    if (staged_ && owns(stream, step)) {
      executor_->download(copy_lane, stream.pinned.get(), panel(stream, step), bytes(stream, step));
    }
    wait_until([&] {
      if (!executor_->idle(copy_lane)) return false;
      void* const data = staged_ ? stream.pinned.get() : panel(stream, step);
      const int root = stream.owner(panels_[step]);
      stream.pending = on_gpu_ && !staged_
                           ? stream.ranks.start_sending_to_all(data, bytes(stream, step), root)
                           : stream.ranks.start_broadcast(data, bytes(stream, step), root);
      return true;
    });
  }
}

void Summa::finish(std::size_t step) {
  wait_until([&] { return arrived(); });
  if (!staged_) return;
  for (const Stream& stream : streams_) {
    if (bytes(stream, step) == 0 || owns(stream, step)) continue;
    executor_->upload(copy_lane, panel(stream, step), stream.pinned.get(), bytes(stream, step));
  }
  wait_until([&] { return executor_->idle(copy_lane); });
}

void Summa::advance() {
  const Stopwatch asking;
  arrived();
  exposed_seconds_ += asking.seconds();
}

bool Summa::arrived() {
  const bool a = streams_[0].pending.finished();
  return streams_[1].pending.finished() && a;
}

// Counts the time from when the multiply has run out of work.
void Summa::wait_until(const std::function<bool()>& done) {
  std::optional<Stopwatch> exposed;
  do {
    if (!exposed && executor_->idle(multiply_lane)) exposed.emplace();
  } while (!done());
  if (exposed) exposed_seconds_ += exposed->seconds();
}

}  // namespace oxbench
