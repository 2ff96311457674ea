// What the system tells about the profiled process.
#pragma once

#include <string>

#include "record_writer.hpp"

namespace oxbench::profile {

// Differs between any two processes of a run.
std::string record_name();

// What is known once Kokkos has started its backends.
void describe_start(RecordWriter& record);
void describe_usage(RecordWriter& record);

}  // namespace oxbench::profile
