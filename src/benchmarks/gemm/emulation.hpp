// The workspace of the variant `emulated`.
#pragma once

#include "../../model/kernel.hpp"

namespace oxbench::benchmarks {

inline bool is_emulated(const Case& c) { return c.variant == "emulated"; }

// The streams on which a call's products run at once. Each has an equal part of the workspace.
int streams_of_gemm(const Case& c);

WorkspaceBytes emulation_workspace(const Case& c);

}  // namespace oxbench::benchmarks
