#include "results/provenance.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <sys/utsname.h>

#include <algorithm>
#include <ctime>
#include <set>

#include "machine/build_facts.hpp"
#include "machine/environment.hpp"
#include "machine/host_blas.hpp"
#include "machine/memory.hpp"
#include "machine/vendor_variables.hpp"
#include "model/registry.hpp"
#include "model/text.hpp"
#include "parallel/job.hpp"
#include "results/hdf5.hpp"

namespace oxbench {
namespace {

// Never the whole environment, which holds secrets.
// clang-format off
constexpr const char* usual_variables[] = {
    "OMP_NUM_THREADS", "OMP_PROC_BIND", "OMP_PLACES", "OMP_WAIT_POLICY", "OMP_DYNAMIC",
    "OMP_THREAD_LIMIT", "GOMP_CPU_AFFINITY", "GOMP_SPINCOUNT", "KMP_AFFINITY", "OPENBLAS_CORETYPE",
    "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "MKL_THREADING_LAYER", "BLIS_NUM_THREADS",
    "OMPI_MCA_pml", "OMPI_MCA_btl", "OMPI_MCA_coll", "UCX_TLS", "UCX_NET_DEVICES", "FI_PROVIDER",
    "MPICH_GPU_SUPPORT_ENABLED", "MPICH_ASYNC_PROGRESS", "HSA_XNACK", "ZE_FLAT_DEVICE_HIERARCHY",
    "CUDA_DEVICE_ORDER", "CUDA_LAUNCH_BLOCKING", "CUDA_MODULE_LOADING", "CUBLAS_EMULATION_STRATEGY",
    "CUBLAS_FIXEDPOINT_EMULATION_MANTISSA_BIT_COUNT", "HIPBLASLT_EMULATION_STRATEGY",
    "ROCBLAS_USE_HIPBLASLT", "KOKKOS_PROFILE_LIBRARY", "KOKKOS_TOOLS_LIBS", "SLURM_CPUS_PER_TASK",
    "SLURM_CPU_BIND"};
// clang-format on

std::set<std::string> recorded_variables() {
  std::set<std::string> names(std::begin(usual_variables), std::end(usual_variables));
  for (const VendorVariable& each : vendor_variables) names.emplace(each.name);
  return names;
}

// A requeued job gets other cores and GPUs of the same kind, and thread counts are compared apart.
constexpr const char* may_differ_on_resuming[] = {"SLURM_CPU_BIND", "SLURM_CPUS_PER_TASK",
                                                  "OMP_NUM_THREADS"};

Facts known(Facts facts) {
  const auto unknown = [](const Fact& fact) {
    const auto* number = std::get_if<double>(&fact.value);
    return number != nullptr ? !(*number > 0) : fact.text().empty();
  };
  facts.erase(std::remove_if(facts.begin(), facts.end(), unknown), facts.end());
  return facts;
}

Facts describe_build(const Machine& machine) {
  const BuildFacts& build = build_facts();
  return known({{"version", build.version},
                {"commit", build.commit},
                {"compiler", build.compiler},
                {"flags", build.flags},
                {"gpu_arch", build.gpu_arch},
                {"backends", words_of(machine.devices().backends)},
                {"kokkos", build.kokkos},
                {"kokkos_source", build.kokkos_source},
                {"kokkos_kernels", build.kokkos_kernels},
                {"blas", host_blas_name()},
                {"cuda", build.cuda},
                {"mpi", mpi_library()},
                {"hdf5", fmt::format("{}.{}.{}", H5_VERS_MAJOR, H5_VERS_MINOR, H5_VERS_RELEASE)}});
}

Facts describe_machine(const Machine& machine) {
  const CpuFacts cpu = machine.topology().facts();
  utsname system{};
  uname(&system);
  Facts facts = {{"host", machine.location().host},
                 {"os", fmt::format("{} {} {}", system.sysname, system.release, system.machine)},
                 {"cpu", cpu.model},
                 {"cpu_sockets", Index{cpu.sockets}},
                 {"cpu_cores", Index{cpu.cores}},
                 {"cpu_threads", Index{cpu.threads}},
                 {"numa_nodes", Index{cpu.numa_nodes}},
                 {"cpu_l1_bytes", cpu.l1_bytes},
                 {"cpu_l2_bytes", cpu.l2_bytes},
                 {"cpu_l3_bytes", cpu.l3_bytes},
                 {"memory_bytes", host_memory().total_bytes}};
  if (const auto& gpu = machine.gpu(); gpu && gpu->kind == Device::other) {
    facts.insert(facts.end(), {{"device", gpu->name}, {"device_driver", gpu->driver}});
  } else if (gpu) {
    const GpuLanes lanes = gpu->lanes;
    facts.insert(facts.end(), {{"gpu", gpu->name},
                               {"gpu_count", Index(machine.devices().gpus.size())},
                               {"gpu_compute_capability",
                                gpu->major > 0 ? fmt::format("{}.{}", gpu->major, gpu->minor) : ""},
                               {"gpu_architecture", gpu->architecture},
                               {"gpu_driver", gpu->driver},
                               {"gpu_multiprocessors", Index{gpu->multiprocessors}},
                               {"gpu_l2_bytes", gpu->l2_bytes},
                               {"gpu_memory_bytes", gpu->memory_bytes},
                               {"gpu_max_clock_mhz", gpu->max_clock_mhz},
                               {"gpu_nominal_gbytes_per_s", gpu->nominal_gbytes_per_s},
                               {"gpu_f64_lanes", lanes.f64},
                               {"gpu_f32_lanes", lanes.f32},
                               {"gpu_i32_lanes", lanes.i32}});
  }
  return known(facts);
}

// The commit does not identify a user's kernels, so such a program is identified by its checksum.
bool has_own_kernels() {
  return std::any_of(kernel_table().begin(), kernel_table().end(),
                     [](const Kernel& kernel) { return kernel.is_users; });
}

Facts describe_run(const Machine& machine, const RunIdentity& run) {
  return known({{"label", run.label},
                {"started", fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)))},
                {"command", run.command},
                {"program_checksum", has_own_kernels() ? program_checksum() : ""},
                {"seed", Index(run.seed)},
                {"ranks", Index{machine.resources().ranks}},
                {"nodes", Index{machine.resources().nodes}},
                {"threads", Index{machine.resources().threads}},
                {"cpus_per_rank", Index(machine.location().cpus.size())},
                {"slurm_job_id", variable("SLURM_JOB_ID")},
                {"slurm_cluster", variable("SLURM_CLUSTER_NAME")},
                {"slurm_partition", variable("SLURM_JOB_PARTITION")},
                {"slurm_nodes", variable("SLURM_JOB_NODELIST")}});
}

}  // namespace

Provenance gather_provenance(const Machine& machine, const RunIdentity& run) {
  Facts environment;
  for (const std::string& name : recorded_variables())
    environment.push_back({name, variable(name.c_str())});
  for (const std::string& name : machine.devices().variables)
    environment.push_back({name, variable(name.c_str())});
  return {describe_build(machine), describe_machine(machine), describe_run(machine, run),
          known(environment)};
}

std::vector<RankPlace> rank_places(const Machine& machine) {
  std::vector<RankPlace> places;
  const bool on_gpus = machine.resources().device == Device::gpu;
  for (const Location& location : machine.locations()) {
    places.push_back({Index(places.size()), location.host, to_text(location.cpus),
                      machine.resources().threads, location.cpu, on_gpus ? location.gpu : "",
                      on_gpus ? location.gpu_uuid : ""});
  }
  return places;
}

std::string resume_conflicts(const Provenance& earlier, const Provenance& now) {
  std::string conflicts;
  const auto compare = [&](Facts Provenance::*group, const std::string& name) {
    const std::string was = text_of(earlier.*group, name);
    const std::string is = text_of(now.*group, name);
    if (was != is) conflicts += fmt::format("\n  {} was '{}' and is '{}'", name, was, is);
  };
  for (const Fact& fact : now.build) compare(&Provenance::build, fact.name);
  for (const char* name : {"cpu", "cpu_sockets", "cpu_cores", "gpu", "device"})
    compare(&Provenance::machine, name);
  for (const char* name :
       {"seed", "label", "ranks", "nodes", "threads", "cpus_per_rank", "program_checksum"})
    compare(&Provenance::run, name);
  for (const std::string& name : recorded_variables()) {
    if (!is_one_of(name, may_differ_on_resuming)) compare(&Provenance::environment, name);
  }
  return conflicts;
}

void note_resumption(Provenance& earlier, const Provenance& now) {
  const std::string line = fmt::format("{} on {}: {}", text_of(now.run, "started"),
                                       text_of(now.machine, "host"), text_of(now.run, "command"));
  for (Fact& fact : earlier.run) {
    if (fact.name != "resumed") continue;
    fact.value = fact.text() + "\n" + line;
    return;
  }
  earlier.run.push_back({"resumed", line});
}

}  // namespace oxbench
