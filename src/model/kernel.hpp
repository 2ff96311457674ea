// A kernel's description: all that the harness knows about it. docs/your-kernel.md has an example.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "array.hpp"

namespace oxbench {

class Workload;
struct Setup;

// The code that runs, as `workloads_of` gives it.
struct Workloads {
  std::vector<Type> types;
  std::function<std::unique_ptr<Workload>(const Setup&)> make;
  bool checked_on_host = false;  // the default check, which needs the arrays again in host memory
  bool optimised = true;
};

// What several ranks can do with one copy of the problem.
enum class Ranks {
  one,            // nothing: they can only replicate it
  independent,    // each works on its share
  communicating,  // and they exchange data in a call
  pair,           // exactly two exchange data
};

// What the clock waits for after a launch. Each is a little quicker than the one before.
enum class Fence {
  device,    // everything, since existing code may use instances of its own
  instance,  // only the instances that the launch is given
  none,      // the launch has finished when it returns
};

// What the rank with the largest share allocates.
struct Footprint {
  double backend_bytes = 0;  // in the backend's own memory
  double host_bytes = 0;     // in the host's
};

// Of the backend's memory, for a workload that also runs with less than it wants, but slower.
struct WorkspaceBytes {
  double least = 0, wanted = 0;
};

// `--NAME VALUE` on the command line, and `NAME = "VALUE"` in a deck. Each value is another case.
struct KernelOption {
  enum Takes { text, file };

  std::string name;
  Takes takes = text;
  std::string help{};
};

struct Kernel {
  template <class Result>
  using OfCase = std::function<Result(const Case&)>;

  // These are needed. Flops and bytes are those of one call on one copy of the whole problem.
  std::string name;
  OfCase<double> flops, bytes;
  std::function<std::vector<Array>(const Case&, int rank)> arrays;
  Workloads workloads;

  std::string operation;  // a few words for `oxbench list`
  std::string group;      // a name under which `--kernel` takes several
  Kind kind = Kind::custom;
  std::vector<std::string> variants = {"tuned"};
  Ranks ranks = Ranks::one;
  Fence fence = Fence::device;
  // Its calls are short messages, which the locks of a multi-threaded MPI would slow down.
  bool wants_unlocked_mpi = false;
  // The default check allows an element this many epsilons of its own size, or of its operands'.
  double tolerance = 64;

  // The memory grows with this power of the size, which weak scaling needs to know.
  int dimensions = 1;
  bool takes_shapes = false;  // MxNxK
  // The size of `auto`, given one rank's cache. By default the arrays are well beyond the cache.
  std::function<Index(const Case&, double cache_bytes)> auto_size;
  // What `--parameter` means, if anything, and its default values, written like sizes.
  std::string parameter, default_parameters;
  // The kernel's own options, which `Case::option` reads.
  std::vector<KernelOption> options;
  // The size that those options decide, as a matrix file does, or 0 to leave it to `--size`.
  OfCase<Index> fixed_size;

  // The memory that the workload needs beside its arrays.
  OfCase<Footprint> own_memory;
  // Why a case has no meaning and is left out of the plan, or null.
  OfCase<const char*> objection;
  // Throws CannotRun for a case that is to be a skipped row.
  OfCase<void> require;
  // A generous estimate of one call's time, for its deadline and the warning before a long one.
  OfCase<double> guessed_seconds;
  // Beside `own_memory`. The workload allocates what `workspace_bytes` grants of it.
  OfCase<WorkspaceBytes> workspace;

  bool is_users = false;  // the harness sets this
};

}  // namespace oxbench
