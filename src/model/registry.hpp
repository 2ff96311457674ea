// The program's kernels, and what follows from their descriptions.
#pragma once

#include "kernel.hpp"

namespace oxbench {

// Makes these the program's kernels. `by_default` is what `--kernel` is if it is not given. Throws
// InputError, naming the kernel, if a description is wrong.
void register_kernels(std::vector<Kernel> kernels, std::string by_default);
const std::vector<Kernel>& kernel_table();
const std::string& default_kernels();
// Null if there is none of that name.
const Kernel* find_kernel(const std::string& name);
// Of all kernels, each once.
std::vector<std::string> group_names();
std::vector<std::string> variant_names();
std::vector<KernelOption> kernel_options();

// The case's arrays, with their types filled in. Throws InputError, naming the array, if one is
// wrong.
std::vector<Array> arrays_of(const Case& c, int rank);
// The memory that a case needs, including the copies for transfers and for the check.
Footprint footprint(const Case& c);
// The part of that which is the kernel's workspace, within the case's limit.
double workspace_bytes(const Case& c);
// The size that the case's options decide, or 0 if they leave it open.
Index fixed_size(const Case& c);
bool ranks_communicate(const Case& c);
// A generous estimate of one call's time.
double guessed_seconds(const Case& c);
// The share of the free memory that a memory test takes at `auto`.
inline double tested_share(bool on_gpu) { return on_gpu ? 0.9 : 0.8; }
// How large one rank's part of an array must be for a call to run at the memory's rate.
double streaming_bytes(const Case& c, double cache_bytes);

}  // namespace oxbench
