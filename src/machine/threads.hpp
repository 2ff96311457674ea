// What the environment says about this process's threads.
#pragma once

namespace oxbench {

// `asked` is --threads, or zero. The result is zero if the user left the number open. Throws
// InputError, naming the variable, if the number is wrong or OpenMP would not grant it.
int chosen_threads(int asked);

// The most that OpenMP will put in a team.
int most_threads();

// Whether the user has said anything about binding, `OMP_PROC_BIND=false` included.
bool user_controls_binding();
// Whether OpenMP binds the threads itself.
bool openmp_binds_threads();

// Kokkos counts on every team having the size that it asked for.
void keep_teams_whole();

}  // namespace oxbench
