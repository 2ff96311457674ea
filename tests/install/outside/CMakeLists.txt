# An application that uses the installed kernels.
cmake_minimum_required(VERSION 3.22)
project(outside LANGUAGES CXX)
set(CMAKE_CXX_EXTENSIONS OFF)

find_package(oxbench 1.0 REQUIRED)
add_executable(outside main.cpp)
target_link_libraries(outside PRIVATE oxbench::kernels)
