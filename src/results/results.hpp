// All that a results file holds. docs/file-format.md describes the file.
#pragma once

#include <string>
#include <vector>

#include "../model/fact.hpp"
#include "../model/row.hpp"

namespace oxbench {

struct Provenance {
  Facts build, machine, run, environment;
};

struct RankPlace {
  Index rank = 0;
  std::string host, cores;
  Index threads = 1;
  std::string cpu, gpu, gpu_uuid;
};

// A host of the job. The `job_` numbers are of the part that the job was given.
struct HostInventory {
  std::string host, cpu;
  Index ranks = 0, cpu_sockets = 0, cpu_cores = 0, cpu_threads = 0, numa_nodes = 0;
  double cpu_max_clock_mhz = absent, memory_bytes = absent;
  Index job_cores = 0;
  double job_memory_bytes = absent;
  Index gpu_count = 0;
};

// A GPU that a rank took, with its counters before the first case.
struct GpuInventory {
  std::string host, gpu_uuid, gpu;
  Index gpu_multiprocessors = 0;
  double gpu_memory_bytes = absent;
  double gpu_ecc_errors = absent, gpu_ecc_corrected = absent, gpu_remapped_rows = absent;
};

struct Inventory {
  std::vector<HostInventory> hosts;
  std::vector<GpuInventory> gpus;
};

struct PlannedCase {
  std::string identity;
  double min_time_s = 0, max_time_s = 0;
  Index done = 0;
};

struct Results {
  Provenance provenance;
  std::vector<RankPlace> ranks;
  Inventory inventory;
  std::string deck;
  std::vector<PlannedCase> plan;
  std::vector<Row> rows;
};

// To and from the bytes of an HDF5 file. Decoding throws if they are not a results file that this
// release can read.
std::string encode(const Results& results);
Results decode(const std::string& image);

}  // namespace oxbench
