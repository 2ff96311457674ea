# A program that measures its own kernels with oxbench. docs/your-kernel.md explains it.
cmake_minimum_required(VERSION 3.22)
project(stencil LANGUAGES CXX C)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)

find_package(oxbench 1.1 REQUIRED)
add_executable(stencil stencil.cpp)
target_link_libraries(stencil PRIVATE oxbench::harness)
