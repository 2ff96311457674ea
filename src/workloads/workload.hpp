// A kernel with its arrays, as the harness sees it: no templates, and no Kokkos.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include "model/row.hpp"
#include "parallel/communicator.hpp"
#include "parallel/partition.hpp"

namespace oxbench {

// A lane is an execution space instance: on a GPU, work on different lanes overlaps.
inline constexpr int lane_count = 3;
inline constexpr int most_pieces = 32;

// A part of one call. A pipelined call is several pieces; any other is a single one.
struct Piece {
  Range slices;
  int index = 0;
  int lane = 0;
};

enum class Access {
  read,
  write,
  update,
  deliver,  // written by the kernel straight into host memory
};

// One of this rank's arrays.
struct Operand {
  void* data = nullptr;
  std::size_t bytes = 0;
  Access access{};
  std::size_t slice_bytes = 0;  // zero if every piece needs all of it
};

// Of this rank's share of the output.
struct Verdict {
  double error = absent;  // the residual over its tolerance
  double checksum = 0;
};

// An integer checksum must fit a double exactly.
inline constexpr std::uint64_t integer_checksum_modulus = std::uint64_t{1} << 53U;

class Workload {
 public:
  virtual ~Workload() = default;

  // Writes fresh inputs, and NaN into the outputs.
  virtual void reset() = 0;
  // Starts a piece of a call, and need not wait for it.
  virtual void launch(const Piece& piece) = 0;
  // Judges the output of exactly one finished call since reset.
  virtual Verdict check() = 0;

  virtual std::vector<Operand> operands() = 0;
  // Into how many independent slices a call can be cut: elements, or columns.
  virtual Index slice_count() const { return 1; }
  // Seconds spent so far on communication that no computing hid.
  virtual double communication_seconds() const { return 0; }
  // Adds what only the workload knows, `implementation` at least, to a row that has its times.
  virtual void describe(Row& row) const = 0;
};

// The ranks that share one copy of a problem, and the same ranks by row and column of their Grid.
// Splitting is done beforehand so that making a workload, which may fail on one rank alone, needs
// no communication.
struct Team {
  explicit Team(const Communicator& ranks)
      : all(ranks),
        same_row(ranks.split(Grid(ranks.size()).row_of(ranks.rank()))),
        same_column(ranks.split(Grid(ranks.size()).column_of(ranks.rank()))) {}

  Communicator all, same_row, same_column;
};

struct Setup {
  Case c;
  Team team;
  bool exceeds_cache = false;
};

// Allocates this rank's share of a case. Throws CannotRun if this build cannot.
std::unique_ptr<Workload> make_workload(const Setup& setup);

using WorkloadFactory = std::function<std::unique_ptr<Workload>(const Setup&)>;

}  // namespace oxbench
