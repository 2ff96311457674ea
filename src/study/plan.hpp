#pragma once

#include <vector>

#include "../model/resources.hpp"
#include "request.hpp"

namespace oxbench {

inline constexpr std::size_t most_cases = 100'000;

// Every combination that has a meaning, once in each pass. Throws InputError if there is none, or
// too many.
std::vector<Case> make_plan(const Request& request, const Resources& resources);

}  // namespace oxbench
