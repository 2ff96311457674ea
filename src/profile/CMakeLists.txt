target_sources(oxbench_core PRIVATE child.cpp command.cpp convert.cpp folder.cpp loading.cpp)

# The Kokkos Tools library. It is loaded into other people's programs, so it links nothing of ours.
add_library(oxbench_profile MODULE tool/callbacks.cpp tool/process.cpp tool/recorder.cpp
                                   tool/tally.cpp tool/untimed.cpp)
target_include_directories(oxbench_profile PRIVATE ..)
target_link_libraries(oxbench_profile PRIVATE Threads::Threads)
set_property(TARGET oxbench_profile PROPERTY LINK_OPTIONS LINKER:--as-needed)
if(OXBENCH_SANITIZE)
  target_compile_options(oxbench_profile PRIVATE -fno-sanitize=all)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL IntelLLVM)
  target_link_options(oxbench_profile PRIVATE -static-intel)
endif()
if(OXBENCH_HIP)
  target_compile_options(oxbench_profile PRIVATE "SHELL:-x c++") # hipcc takes every file for HIP
endif()
# The command finds it in ../lib/oxbench from its own folder, whether built or installed.
set_target_properties(
  oxbench_profile PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/oxbench"
                             CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
add_dependencies(oxbench oxbench_profile)
