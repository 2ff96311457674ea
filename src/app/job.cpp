#include "app/job.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "machine/build_facts.hpp"
#include "machine/environment.hpp"
#include "machine/threads.hpp"
#include "model/errors.hpp"
#include "results/console.hpp"

namespace oxbench {
namespace {

void require_gpu(const Machine& machine) {
  const auto& gpu = machine.gpu();
  if (!gpu) {
    throw RunError(fmt::format(
        "this is a CUDA build, and there is no usable GPU here ({}).\n  Run it on a node with one "
        "(sbatch slurm/gpu_run.sh), or measure the CPU with the openmp preset.",
        machine.visible().why_none));
  }
  const int built = std::stoi(build_facts().gpu_arch);
  if (built / 10 != gpu->major || built % 10 > gpu->minor) {
    throw RunError(fmt::format(
        "this build is for compute capability {}.{}, and the {} has {}.{}.\n  Build again with "
        "-DOXBENCH_GPU_ARCH={}{}.",
        built / 10, built % 10, gpu->name, gpu->major, gpu->minor, gpu->major, gpu->minor));
  }
}

// Kokkos aborts if one of these disagrees with what it is told, or takes another GPU than the one
// that the rows name.
void take_over_kokkos_variables(const Communicator& world) {
  for (const char* name : {"KOKKOS_DEVICE_ID", "KOKKOS_VISIBLE_DEVICES", "KOKKOS_MAP_DEVICE_ID_BY",
                           "KOKKOS_NUM_DEVICES", "KOKKOS_RAND_DEVICES", "KOKKOS_SKIP_DEVICE"}) {
    if (is_set(name) && world.rank() == 0) {
      warn(fmt::format("{} is ignored: choose GPUs with CUDA_VISIBLE_DEVICES", name));
    }
    unsetenv(name);
  }
  for (const char* name : {"KOKKOS_NUM_THREADS", "KOKKOS_NUMA", "KOKKOS_DISABLE_WARNINGS"})
    unsetenv(name);
}

}  // namespace

std::unique_ptr<KokkosSession> start_kokkos(const Machine& machine, const Communicator& world) {
  const std::vector<Backend>& built = machine.resources().backends;
  if (std::count(built.begin(), built.end(), Backend::cuda) > 0) {
    world.agree([&] { require_gpu(machine); });
  }
  take_over_kokkos_variables(world);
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
