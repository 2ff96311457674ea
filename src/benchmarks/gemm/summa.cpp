#include "benchmarks/gemm/summa.hpp"

#include <algorithm>
#include <optional>

#include "model/stopwatch.hpp"

namespace oxbench {
namespace {

constexpr int multiply_stream = 0;
constexpr int copy_stream = 1;

// A CPU's multiply returns only when it is done, and MPI makes progress only inside its calls. So
// the multiply goes in strips of columns, wide enough that packing A's panel for each costs little.
constexpr Index strip_columns = 1024;

}  // namespace

Summa::Summa(const Setup& setup)
    : executor_(executor(setup.c.backend)),
      grid_(setup.ranks.size()),
      on_gpu_(setup.c.on_device()),
      staged_(setup.stages_messages()),
      panels_(summa_panels(setup.c.shape.k, grid_)),
      columns_(setup.array("c").slices()) {
  const GemmBlocks blocks(setup.c, setup.ranks.rank());
  const auto add = [&](const std::string& name, Owner owner, Range depth, Range across) {
    const Buffer& two_panels = setup.array(name + "_panels");
    const std::size_t largest = two_panels.size_bytes() / 2;
    char* const received = static_cast<char*>(two_panels.data());
    operands_.push_back({owner,
                         static_cast<char*>(setup.array(name).data()),
                         depth.begin,
                         std::size_t(across.size()) * element_bytes(setup.c.type),
                         {received, received + largest}});
    if (staged_)
      operands_.back().pinned = executor_.allocate("oxbench::gemm::panel", largest, Memory::pinned);
  };
  add("a", &Panel::a_column, blocks.a_depth, blocks.rows);
  add("b", &Panel::b_row, blocks.b_depth, blocks.columns);
}

void Summa::connect(const Communicator& ranks) {
  operands_[0].ranks = ranks.split(grid_.row_of(ranks.rank()));
  operands_[1].ranks = ranks.split(grid_.column_of(ranks.rank()));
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
      multiply(panels_[step], panel(operands_[0], step), panel(operands_[1], step),
               part_of(columns_, strips, strip));
    }
    // A GPU is given its work first, so that staging the next panel is hidden too.
    if (more && on_gpu_) start(step + 1);
    if (more) finish(step + 1);
    executor_.fence(multiply_stream);
  }
}

std::size_t Summa::bytes(const Operand& operand, std::size_t step) const {
  return operand.ranks.size() == 1 ? 0 : panels_[step].depth.size() * operand.bytes_per_depth;
}

bool Summa::owns(const Operand& operand, std::size_t step) const {
  return panels_[step].*operand.owner == operand.ranks.rank();
}

char* Summa::panel(const Operand& operand, std::size_t step) const {
  if (!owns(operand, step)) return operand.received[step % 2];
  return operand.owned + (panels_[step].depth.begin - operand.owned_from) * operand.bytes_per_depth;
}

void Summa::start(std::size_t step) {
  for (Operand& operand : operands_) {
    if (bytes(operand, step) == 0) continue;
    if (staged_ && owns(operand, step)) {
      executor_.download(copy_stream, operand.pinned.get(), panel(operand, step),
                         bytes(operand, step));
    }
    wait_until([&] {
      if (!executor_.idle(copy_stream)) return false;
      void* const data = staged_ ? operand.pinned.get() : panel(operand, step);
      const int root = panels_[step].*operand.owner;
      operand.pending = on_gpu_ && !staged_
                            ? operand.ranks.start_sending_to_all(data, bytes(operand, step), root)
                            : operand.ranks.start_broadcast(data, bytes(operand, step), root);
      return true;
    });
  }
}

void Summa::finish(std::size_t step) {
  wait_until([&] {
    if (on_gpu_) return arrived();
    for (Operand& operand : operands_) operand.pending.wait();
    return true;
  });
  if (!staged_) return;
  for (const Operand& operand : operands_) {
    if (bytes(operand, step) == 0 || owns(operand, step)) continue;
    executor_.upload(copy_stream, panel(operand, step), operand.pinned.get(), bytes(operand, step));
  }
  wait_until([&] { return executor_.idle(copy_stream); });
}

void Summa::advance() {
  const Stopwatch asking;
  arrived();
  exposed_seconds_ += asking.seconds();
}

bool Summa::arrived() {
  const bool a = operands_[0].pending.finished();
  return operands_[1].pending.finished() && a;
}

// Counts as exposed only the part of the wait in which no multiply is running.
void Summa::wait_until(const std::function<bool()>& done) {
  std::optional<Stopwatch> exposed;
  do {
    if (!exposed && executor_.idle(multiply_stream)) exposed.emplace();
  } while (!done());
  if (exposed) exposed_seconds_ += exposed->seconds();
}

}  // namespace oxbench
