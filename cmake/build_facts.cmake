# Writes generated/build_facts.cpp, which tells the program how it was built.

string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
string(JOIN " " flags -std=c++${CMAKE_CXX_STANDARD} ${CMAKE_CXX_FLAGS}
       ${CMAKE_CXX_FLAGS_${build_type}} ${cpu_flag} ${exact_math} ${sanitizer_flags})
configure_file(cmake/build_facts.cpp.in generated/build_facts.cpp @ONLY ESCAPE_QUOTES)

set(commit_header "${PROJECT_BINARY_DIR}/generated/build_commit.hpp")
set(write_commit "${CMAKE_COMMAND}" "-DHEADER=${commit_header}" "-DCHECKOUT=${PROJECT_SOURCE_DIR}"
                 -P "${CMAKE_CURRENT_LIST_DIR}/build_commit.cmake")
execute_process(COMMAND ${write_commit})
add_custom_target(oxbench_commit COMMAND ${write_commit} BYPRODUCTS "${commit_header}"
                  COMMENT "Reading the commit" VERBATIM)
