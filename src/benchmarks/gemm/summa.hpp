// The communication of distributed GEMM. Each rank holds one block of A, B and C on a grid of
// ranks; panel by panel, A's goes along the grid's rows and B's down its columns, while the panel
// before is multiplied. It moves bytes, so one copy serves every space and type.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <vector>

#include "../../backends/executor.hpp"
#include "../../measure/workload.hpp"
#include "grid.hpp"

namespace oxbench {

class Summa {
 public:
  // Adds a panel's product to some columns of C, or starts C with it if it is the first.
  using Multiply =
      std::function<void(const Panel& panel, const void* a, const void* b, Range columns)>;

  explicit Summa(const Setup& setup);

  // On all ranks together, before the first run.
  void connect(const Communicator& ranks);
  void run(const Multiply& multiply);

  double exposed_seconds() const { return exposed_seconds_; }

 private:
  using Owner = int Panel::*;

  // The panels of A, or of B.
  struct Operand {
    Owner owner;
    char* owned;
    Index owned_from;
    std::size_t bytes_per_depth;
    std::array<char*, 2> received{};
    Communicator ranks = Communicator::self();
    std::shared_ptr<void> pinned{};
    PendingBroadcast pending{};
  };

  std::size_t bytes(const Operand& operand, std::size_t step) const;
  bool owns(const Operand& operand, std::size_t step) const;
  char* panel(const Operand& operand, std::size_t step) const;
  void start(std::size_t step);
  void finish(std::size_t step);
  void advance();
  bool arrived();
  void wait_until(const std::function<bool()>& done);

  Executor& executor_;
  Grid grid_;
  bool on_gpu_;
  bool staged_;
  std::vector<Panel> panels_;
  Index columns_;
  std::vector<Operand> operands_;
  double exposed_seconds_ = 0;
};

}  // namespace oxbench
