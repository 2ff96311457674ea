# The cache of sources and built libraries, shared by all build folders. An entry is made in a
# private folder and renamed into place. So it is whole or absent, and needs no file lock, which a
# cluster's file system may lack.
include_guard()
include("${CMAKE_CURRENT_LIST_DIR}/subproject.cmake")

if(NOT "$ENV{OXBENCH_CACHE_DIR}" STREQUAL "")
  get_filename_component(oxbench_cache "$ENV{OXBENCH_CACHE_DIR}" ABSOLUTE)
elseif(NOT "$ENV{XDG_CACHE_HOME}" STREQUAL "")
  set(oxbench_cache "$ENV{XDG_CACHE_HOME}/oxbench")
else()
  set(oxbench_cache "$ENV{HOME}/.cache/oxbench")
endif()

function(oxbench_make_work_folder result)
  string(RANDOM LENGTH 12 name)
  file(MAKE_DIRECTORY "${oxbench_cache}/work/${name}")
  set(${result} "${oxbench_cache}/work/${name}" PARENT_SCOPE)
endfunction()

function(oxbench_publish folder entry)
  get_filename_component(parent "${entry}" DIRECTORY)
  file(MAKE_DIRECTORY "${parent}")
  # Another job may have got there first, with the same content.
  file(RENAME "${folder}" "${entry}" RESULT error)
  if(NOT EXISTS "${entry}")
    message(FATAL_ERROR "Cannot create ${entry}: ${error}")
  endif()
endfunction()

# Sets `result` to the prefix of the CMake project in `source`, built with the remaining arguments
# and this build's compiler. The CPU architecture is left generic: no timed loop is in there.
# Sets `error` to what went wrong, or to nothing.
function(oxbench_try_cached_build result error name source)
  set(options
      -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_POSITION_INDEPENDENT_CODE=ON
      -DCMAKE_CXX_FLAGS=-ffunction-sections -DCMAKE_CXX_EXTENSIONS=OFF ${ARGN})
  if(CMAKE_CROSSCOMPILING)
    list(APPEND options "-DCMAKE_SYSTEM_NAME=${CMAKE_SYSTEM_NAME}"
         "-DCMAKE_SYSTEM_PROCESSOR=${CMAKE_SYSTEM_PROCESSOR}")
  endif()
  file(REAL_PATH "${CMAKE_CXX_COMPILER}" compiler)
  string(SHA256 key "${source};${options};${compiler};${CMAKE_CXX_COMPILER_VERSION};\
${CMAKE_SYSTEM_PROCESSOR};${CUDAToolkit_VERSION};${CUDAToolkit_BIN_DIR}")
  string(SUBSTRING "${key}" 0 12 key)
  set(prefix "${oxbench_cache}/built/${name}-${key}")
  set(${result} "${prefix}" PARENT_SCOPE)
  set(${error} "" PARENT_SCOPE)
  if(EXISTS "${prefix}")
    return()
  endif()

  message(STATUS "Building ${name} into ${prefix} (once; a minute or two)")
  oxbench_make_work_folder(work)
  oxbench_build_subproject(reason ${name} "${source}" "${work}" ${options}
                           "-DCMAKE_INSTALL_PREFIX=${prefix}")
  if(reason)
    set(${error} "${reason}" PARENT_SCOPE)
  else()
    oxbench_publish("${work}/root${prefix}" "${prefix}")
  endif()
  file(REMOVE_RECURSE "${work}")
endfunction()

# The same for a library that the build cannot do without.
function(oxbench_cached_build result name source)
  oxbench_try_cached_build(prefix error ${name} "${source}" ${ARGN})
  if(error)
    message(FATAL_ERROR "${error}")
  endif()
  set(${result} "${prefix}" PARENT_SCOPE)
endfunction()
