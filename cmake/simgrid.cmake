# Provides MPI::MPI_CXX from SimGrid, which loads a copy of the program as a library for each rank.
find_path(SimGrid_INCLUDE_DIR smpi/smpi.h HINTS ${SimGrid_ROOT}/include REQUIRED)
find_library(SimGrid_LIBRARY simgrid HINTS ${SimGrid_ROOT}/lib REQUIRED)
add_library(MPI::MPI_CXX INTERFACE IMPORTED)
target_include_directories(MPI::MPI_CXX INTERFACE "${SimGrid_INCLUDE_DIR}/smpi" "${SimGrid_INCLUDE_DIR}")
target_link_libraries(MPI::MPI_CXX INTERFACE "${SimGrid_LIBRARY}")

add_compile_definitions(OXBENCH_SIMGRID)
add_compile_options(-fPIC -fno-semantic-interposition)
# A variable that the library exported would be shared by all ranks.
file(WRITE "${PROJECT_BINARY_DIR}/exports.map" "{ global: main; local: *; };\n")
add_link_options(-shared -s "LINKER:--version-script=${PROJECT_BINARY_DIR}/exports.map"
                 LINKER:--gc-sections LINKER:-z,defs)
