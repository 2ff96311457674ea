#include "harness/program.hpp"

int main(int argc, char** argv) { return oxbench::run(argc, argv); }
