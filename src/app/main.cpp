#include "app/program.hpp"

int main(int argc, char** argv) { return oxbench::run_program(argc, argv, oxbench::make_workload); }
