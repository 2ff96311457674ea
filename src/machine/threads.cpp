#include "machine/threads.hpp"

#ifdef _OPENMP
#include <fmt/format.h>
#include <omp.h>

#include <sstream>

#include "machine/environment.hpp"
#include "model/errors.hpp"
#endif

namespace oxbench {

#ifdef _OPENMP
namespace {

int kokkos_num_threads() {
  const std::string text = variable("KOKKOS_NUM_THREADS");
  std::istringstream words(text);
  int threads = 0;
  if (std::string rest; !(words >> threads) || words >> rest || threads < 1 || threads > 4096) {
    throw InputError(fmt::format("KOKKOS_NUM_THREADS is '{}', and must be from 1 to 4096", text));
  }
  return threads;
}

// Only Intel's and LLVM's runtimes read this variable.
bool has_kmp_affinity() {
#ifdef KMP_VERSION_MAJOR
  return is_set("KMP_AFFINITY");
#else
  return false;
#endif
}

}  // namespace

int chosen_threads(int asked) {
  if (asked > most_threads()) {
    const char* name =
        omp_get_max_active_levels() == 0 ? "OMP_MAX_ACTIVE_LEVELS" : "OMP_THREAD_LIMIT";
    throw InputError(fmt::format("--threads is {}, but {}={} allows only {}", asked, name,
                                 variable(name), most_threads()));
  }
  if (asked > 0) return asked;
  if (is_set("KOKKOS_NUM_THREADS")) return kokkos_num_threads();
  return is_set("OMP_NUM_THREADS") ? omp_get_max_threads() : 0;
}

int most_threads() { return omp_get_max_active_levels() == 0 ? 1 : omp_get_thread_limit(); }

bool user_controls_binding() {
  return is_set("OMP_PROC_BIND") || is_set("OMP_PLACES") || is_set("GOMP_CPU_AFFINITY") ||
         has_kmp_affinity();
}

bool openmp_binds_threads() { return omp_get_proc_bind() != omp_proc_bind_false; }

void keep_teams_whole() { omp_set_dynamic(0); }

#else

int chosen_threads(int /*asked*/) { return 1; }
int most_threads() { return 1; }
bool user_controls_binding() { return false; }
bool openmp_binds_threads() { return false; }
void keep_teams_whole() {}

#endif

}  // namespace oxbench
