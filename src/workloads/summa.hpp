// The communication of distributed GEMM. Each rank holds one block of A, B and C on a grid of
// ranks; panel by panel, A's goes along the grid's rows and B's down its columns, while the panel
// before is multiplied. It moves bytes, so one copy serves every space and type.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <vector>

#include "workloads/executor.hpp"
#include "workloads/workload.hpp"

namespace oxbench {

// This rank's blocks. A's is column-major. B's is one column-major matrix per panel, one after
// another, so that a panel of either is contiguous.
struct GemmBlocks {
  GemmBlocks(const Shape& shape, const Communicator& team);

  Grid grid;
  Range rows, columns;     // of C, and so the rows of A and the columns of B
  Range a_depth, b_depth;  // A's columns, B's rows
  std::vector<Panel> panels;
};

class Summa {
 public:
  // Adds a panel's product to some columns of C, or starts C with it if it is the first.
  using Multiply =
      std::function<void(const Panel& panel, const void* a, const void* b, Range columns)>;
  using Allocate = std::function<void*(std::size_t bytes)>;

  // `allocate` gives the backend's memory, and keeps it.
  Summa(const Setup& setup, const GemmBlocks& blocks, void* a, void* b, const Allocate& allocate);

  void run(const Multiply& multiply);

  double exposed_seconds() const { return exposed_seconds_; }
  const char* mpi_buffers() const;

 private:
  // The panels of A, or of B.
  struct Stream {
    Communicator ranks;
    int (*owner)(const Panel&);
    char* owned;
    Index owned_from;
    std::size_t bytes_per_depth;
    std::array<char*, 2> received{};
    std::shared_ptr<void> pinned{};
    PendingBroadcast pending{};
  };

  std::size_t bytes(const Stream& stream, std::size_t step) const;
  bool owns(const Stream& stream, std::size_t step) const;
  char* panel(const Stream& stream, std::size_t step) const;
  void start(std::size_t step);
  void finish(std::size_t step);
  void advance();
  bool arrived();
  void wait_until(const std::function<bool()>& done);

  std::unique_ptr<Executor> executor_;
  bool on_gpu_;
  bool staged_;
  std::vector<Panel> panels_;
  Index columns_;
  std::vector<Stream> streams_;
  double exposed_seconds_ = 0;
};

}  // namespace oxbench
