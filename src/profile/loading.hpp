// Makes Kokkos load the tool library, and explains why it did not.
#pragma once

#include <string>
#include <vector>

namespace oxbench::profile {

// Sets Kokkos's variables for this command line. Throws InputError if another tool is set, or ours
// is missing.
void set_tool_variables(const std::vector<std::string>& words);

std::string why_not_loaded(const std::vector<std::string>& words);

}  // namespace oxbench::profile
