#pragma once

namespace oxbench::profile {

inline constexpr const char* purpose = "Run a Kokkos program, and save where its time goes";

// `words` are those after "profile", and end with a null. It starts neither MPI nor Kokkos, which
// are the program's to start. Returns the program's exit code, or 2 if the command itself is wrong.
int run_command(char** words);

}  // namespace oxbench::profile
