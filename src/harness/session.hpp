// What a command does before it computes anything.
#pragma once

#include <memory>

#include "../backends/executor.hpp"
#include "../machine/machine.hpp"

namespace oxbench {

// On all ranks together. Throws RunError, saying what to do, where Kokkos itself would abort.
std::unique_ptr<KokkosSession> start_kokkos(const Machine& machine, const Communicator& world);

void warn_of_narrow_binding(const Machine& machine);

}  // namespace oxbench
