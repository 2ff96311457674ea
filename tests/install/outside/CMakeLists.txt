# An application that uses the installed kernels.
cmake_minimum_required(VERSION 3.22)
project(outside LANGUAGES CXX)
set(CMAKE_CXX_EXTENSIONS OFF)

find_package(oxbench 1.0 REQUIRED)
add_library(code OBJECT main.cpp)
set_target_properties(code PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(code PUBLIC oxbench::kernels)

add_executable(outside)
target_link_libraries(outside PRIVATE code)

# The same as a shared library, which Python can load.
add_library(outside_module MODULE)
target_link_libraries(outside_module PRIVATE code)

add_library(refused OBJECT EXCLUDE_FROM_ALL refused.cpp)
target_link_libraries(refused PRIVATE oxbench::kernels)
