#include "harness/program.hpp"

#include <fmt/format.h>

#include "app/command_line.hpp"
#include "app/signals.hpp"
#include "benchmarks/benchmarks.hpp"
#include "machine/environment.hpp"
#include "model/errors.hpp"
#include "model/registry.hpp"
#include "model/text.hpp"
#include "parallel/job.hpp"
#include "profile/command.hpp"
#include "results/console.hpp"
#include "study/options.hpp"

namespace oxbench {
namespace {

// Without a process manager that MPI knows, each task would run the whole study as rank 0.
void require_one_job(const Communicator& world) {
  if (world.size() > 1) return;
  const bool by_mpirun = is_set("OMPI_COMM_WORLD_SIZE") || is_set("MPI_LOCALNRANKS");
  const std::string tasks = variable(!by_mpirun                       ? "SLURM_STEP_NUM_TASKS"
                                     : is_set("OMPI_COMM_WORLD_SIZE") ? "OMPI_COMM_WORLD_SIZE"
                                                                      : "PMI_SIZE");
  if (tasks.empty() || tasks == "1") return;
  throw RunError(fmt::format(
      "{} started {} tasks, but MPI sees this one alone: {}", by_mpirun ? "mpirun" : "srun", tasks,
      by_mpirun ? "use the mpirun of the MPI that oxbench was built with, " + mpi_library()
                : "try srun --mpi=pmix for Open MPI, --mpi=pmi2 for MPICH, or mpirun"));
}

int fail(const Communicator& world, const std::exception& error, int code) {
  if (world.rank() == 0) tell(std::string("oxbench: ") + error.what());
  return code;
}

}  // namespace

int run(int argc, char** argv, const std::vector<Kernel>& own, std::vector<Kernel> built_in) {
  ignore_write_signals();
  if (argc > 1 && std::string(argv[1]) == "profile") return profile::run_command(argv + 2);
  std::vector<std::string> names;
  for (const Kernel& kernel : own) {
    names.push_back(kernel.name);
    built_in.emplace_back(kernel).is_users = true;
  }
  try {
    register_kernels(std::move(built_in),
                     own.empty() ? benchmarks::usual_kernels : join(names, ","));
    run_options();  // checks the names of the kernels' options
  } catch (const InputError& error) {
    tell(std::string("oxbench: ") + error.what());
    return 2;
  }
  const Command command = parse_command_line(argc, argv);
  if (!command.run) return 0;

  const MpiSession mpi(command.needs_threaded_mpi);
  const Communicator world = Communicator::world();
  try {
    require_one_job(world);
    const int code = command.run(world);
    if (!output_error().empty()) throw RunError("cannot write to stdout: " + output_error());
    return code;
  } catch (const InputError& error) {
    return fail(world, error, 2);
  } catch (const RunError& error) {
    return fail(world, error, 1);
  } catch (const std::exception& error) {
    if (world.size() == 1) return fail(world, error, 1);
    // The other ranks know nothing of this, and may be waiting for this one.
    tell(fmt::format("oxbench: rank {} on {}: {}", world.rank(), host_name(), error.what()));
    abort_all_ranks(1);
  }
}

}  // namespace oxbench
