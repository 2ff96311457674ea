# A program can hold only one Kokkos. If the parent project builds one, this sets parent_kokkos to
# its sources, gives the variables that its package would, and makes oxbench's backends follow it.

# Stops if the parent project goes on to build or find another Kokkos than the one just found.
function(oxbench_forbid_another_kokkos)
  get_property(headers TARGET Kokkos::kokkoscore PROPERTY INTERFACE_INCLUDE_DIRECTORIES)
  set_property(GLOBAL PROPERTY oxbench_kokkos_headers "${headers}")
  cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL oxbench_require_one_kokkos)
endfunction()

function(oxbench_require_one_kokkos)
  get_property(ours GLOBAL PROPERTY oxbench_kokkos_headers)
  set(theirs "${ours}")
  if(TARGET kokkoscore)
    get_target_property(theirs kokkoscore SOURCE_DIR)
  elseif(TARGET Kokkos::kokkoscore)
    get_property(theirs TARGET Kokkos::kokkoscore PROPERTY INTERFACE_INCLUDE_DIRECTORIES)
  endif()
  if(NOT "${theirs}" STREQUAL "${ours}")
    message(FATAL_ERROR " A program can hold only one Kokkos. Add or find yours before oxbench.\n"
                        " oxbench has taken ${ours}, and this project ${theirs}.")
  endif()
endfunction()

set(parent_kokkos "")
if(NOT TARGET kokkoscore)
  return()
endif()

get_target_property(parent_kokkos kokkos SOURCE_DIR)
foreach(pair VERSION:Kokkos_VERSION DEVICES:KOKKOS_ENABLED_DEVICES OPTIONS:KOKKOS_ENABLED_OPTIONS
             ARCH:KOKKOS_ENABLED_ARCH_LIST COMPILE_LANGUAGE:KOKKOS_COMPILE_LANGUAGE
             CXX_COMPILER_ID:KOKKOS_CXX_COMPILER_ID)
  string(REPLACE : ";" pair ${pair})
  list(POP_FRONT pair name)
  get_directory_property(Kokkos_${name} DIRECTORY "${parent_kokkos}" DEFINITION ${pair})
endforeach()

string(TOUPPER "${Kokkos_DEVICES}" devices)
foreach(backend SERIAL OPENMP CUDA HIP SYCL)
  if(backend IN_LIST devices)
    set(OXBENCH_${backend} ON)
  elseif(backend MATCHES "SERIAL|OPENMP")
    # These are on by default. A device that was asked for stays on, and is reported as lacking.
    set(OXBENCH_${backend} OFF)
  endif()
endforeach()
if(NOT OXBENCH_OPENMP)
  set(OXBENCH_SERIAL ON) # one of the two is needed
endif()

# As with an installed Kokkos, our warnings are not to apply to its headers.
include_directories(SYSTEM $<TARGET_PROPERTY:kokkos,INTERFACE_INCLUDE_DIRECTORIES>)
