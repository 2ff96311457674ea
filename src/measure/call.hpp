// Calls of a workload, in the data mode and the launch mode of its case.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "../backends/executor.hpp"
#include "workload.hpp"

namespace oxbench {

// The pieces of a pipelined call whose sliced arrays have that many slices and bytes.
std::vector<Piece> cut_into_pieces(Index slices, double bytes);

// In seconds. What is left of a call's time is computing.
struct Phases {
  double upload = 0, download = 0, communication = 0;
};

class Caller {
 public:
  explicit Caller(Workload& workload);

  // Fresh inputs where the data mode expects them, and NaN everywhere else.
  void reset();
  // Sets the number of calls, and records their graph if there is one, outside the timing.
  void prepare(int calls);
  // Makes the prepared number of calls, and returns when the last has ended.
  Phases run();
  // Judges the output where the data mode leaves it.
  Verdict check();
  // Of Kokkos kernels, in the first call on a CPU.
  double launches() const { return launches_; }

 private:
  struct Mirror {
    const Buffer& array;
    std::shared_ptr<void> host;
  };
  enum class Direction { upload, download };

  Phases make_calls();
  void wait_for_launch();
  void call_in_phases(Phases& phases);
  void call_pipelined();
  void copy(const Mirror& mirror, Direction direction, const Piece& piece);

  Data data_;
  Launch launch_;
  Fence fence_;
  Workload& workload_;
  Executor& executor_;
  Piece whole_;
  std::vector<Mirror> mirrors_;
  std::vector<Piece> pieces_;
  int calls_ = 1;
  std::function<void()> replay_;
  bool has_run_ = false;
  double launches_ = absent;
};

}  // namespace oxbench
