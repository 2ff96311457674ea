// From a size as it was asked for to the shape of a case.
#pragma once

#include <vector>

#include "../model/resources.hpp"
#include "values.hpp"

namespace oxbench {

// The whole problem, or one copy of it, for a size that is not `auto`.
Shape shape_for(const Case& c, const Shape& size);

// The size of `auto`, one for a whole scaling curve: `c` at each of the rank counts.
Shape automatic_size(Case c, const std::vector<int>& ranks, const Resources& resources);

}  // namespace oxbench
