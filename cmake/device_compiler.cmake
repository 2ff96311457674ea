# HIP and SYCL need a compiler of their own, which is taken unless another has been chosen.
if(NOT CMAKE_CXX_COMPILER AND "$ENV{CXX}" STREQUAL "" AND (OXBENCH_HIP OR OXBENCH_SYCL))
  if(OXBENCH_HIP)
    set(device_compiler_name hipcc)
  else()
    set(device_compiler_name icpx)
  endif()
  find_program(device_compiler ${device_compiler_name} PATHS ENV ROCM_PATH /opt/rocm
               PATH_SUFFIXES bin NO_CACHE)
  if(NOT device_compiler)
    message(FATAL_ERROR " Found no ${device_compiler_name}. Load its module, or set CXX.")
  endif()
  set(ENV{CXX} "${device_compiler}")
endif()
