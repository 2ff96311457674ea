// What `oxbench profile` and the tool library agree on. The library cannot link HDF5, which the
// program may have in another version. So it writes a record, and the command converts that.
#pragma once

#include <array>
#include <cstdlib>
#include <utility>

namespace oxbench::profile {

// Names the folder for the records, of which each process writes one.
inline constexpr const char* records_variable = "OXBENCH_PROFILE_RECORDS";

// A record is a list of values. Each is "GROUP/NAME", a zero byte, a letter for its type, its text
// and a zero byte. In the group "process" a value is an attribute. In any other it is the next
// element of a column.
enum class ValueType : char { text = 't', integer = 'i', nanoseconds = 'n' };

struct Rank {
  int number = 0;
  int count = 1;
};

// As the launcher's variables tell it, since neither side may start MPI.
inline Rank launcher_rank() {
  constexpr std::array<std::pair<const char*, const char*>, 3> launchers = {
      {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
       {"PMI_RANK", "PMI_SIZE"},
       {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}}};
  for (const auto& [number_variable, count_variable] : launchers) {
    const char* number = std::getenv(number_variable);
    const char* count = std::getenv(count_variable);
    if (number != nullptr && count != nullptr) return {std::atoi(number), std::atoi(count)};
  }
  return {};
}

}  // namespace oxbench::profile
