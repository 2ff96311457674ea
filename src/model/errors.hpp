#pragma once

#include <stdexcept>

namespace oxbench {

// The command line or an input file is wrong: exit 2.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The run cannot go on, and every rank knows: exit 1.
struct RunError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// This build or machine cannot run a case: its row is `skipped`, and the run goes on.
struct CannotRun : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace oxbench
