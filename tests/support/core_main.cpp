#include <gtest/gtest.h>

#include "benchmarks/benchmarks.hpp"
#include "harness/program.hpp"
#include "model/registry.hpp"

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  oxbench::register_kernels(oxbench::built_in_kernels(), oxbench::benchmarks::usual_kernels);
  return RUN_ALL_TESTS();
}
