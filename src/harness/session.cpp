#include "harness/session.hpp"

#include <fmt/format.h>

#include <cctype>

#include "machine/environment.hpp"
#include "machine/threads.hpp"
#include "model/errors.hpp"
#include "results/console.hpp"

namespace oxbench {
namespace {

// Kokkos aborts if one of these disagrees with what it is told, or takes another GPU than the one
// that the rows name.
void take_over_kokkos_variables(const Devices& devices, const Communicator& world) {
  for (const char* name : {"KOKKOS_DEVICE_ID", "KOKKOS_VISIBLE_DEVICES", "KOKKOS_MAP_DEVICE_ID_BY",
                           "KOKKOS_NUM_DEVICES", "KOKKOS_RAND_DEVICES", "KOKKOS_SKIP_DEVICE"}) {
    if (is_set(name) && world.rank() == 0) {
      warn(fmt::format("{} is ignored: choose GPUs with {}", name, devices.variables.front()));
    }
    unsetenv(name);
  }
  for (const char* name : {"KOKKOS_NUM_THREADS", "KOKKOS_NUMA", "KOKKOS_DISABLE_WARNINGS"})
    unsetenv(name);
}

}  // namespace

std::unique_ptr<KokkosSession> start_kokkos(const Machine& machine, const Communicator& world) {
  world.agree([&] {
    const Backend backend = machine.devices().backends.back();
    if (traits(backend).device == Device::host) return;
    if (machine.gpu()) return executor(backend).take_gpu(*machine.gpu());
    std::string name = word(backend);
    for (char& letter : name) letter = char(std::toupper(letter));
    throw RunError(fmt::format(
        "this is a {} build, and there is no usable GPU here ({}).\n  Run it on a node with one "
        "(sbatch slurm/gpu_run.sh), or measure the CPU with the openmp preset.",
        name, machine.devices().why_no_gpu));
  });
  take_over_kokkos_variables(machine.devices(), world);
  keep_teams_whole();
  std::unique_ptr<KokkosSession> session;
  world.agree([&] {
    const auto& gpu = machine.gpu();
    session = std::make_unique<KokkosSession>(machine.resources().threads, gpu ? gpu->index : 0);
  });
  return session;
}

void warn_of_narrow_binding(const Machine& machine) {
  if (!machine.narrowly_bound()) return;
  warn(
      "the launcher has bound each rank to one core, and other cores are idle. To use them, start "
      "with mpirun --bind-to none, or with srun --cpus-per-task=N.");
}

}  // namespace oxbench
