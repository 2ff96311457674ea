target_sources(oxbench_kernels PRIVATE gemm.cpp plan.cpp cpu/block_kernels.cpp cpu/table.cpp
               emulated/emulated.cpp emulated/engines.cpp emulated/weights.cpp)
if(device_backend)
  target_sources(oxbench_kernels PRIVATE gpu/table.cpp)
endif()

# The micro-kernels are written as a * b + c, which a strict -std= may keep from being fused.
set_property(SOURCE cpu/block_kernels.cpp TARGET_DIRECTORY oxbench_kernels
             APPEND PROPERTY COMPILE_OPTIONS -ffp-contract=fast)

# AMX needs Linux on x86-64, and an assembler from 2021 or later.
include(CheckCXXSourceCompiles)
check_cxx_source_compiles([[
  #include <sys/syscall.h>
  int main() { asm volatile("tilerelease"); return SYS_arch_prctl; }
]] OXBENCH_HAVE_AMX)
if(OXBENCH_HAVE_AMX)
  set_property(SOURCE cpu/block_kernels.cpp TARGET_DIRECTORY oxbench_kernels
               APPEND PROPERTY COMPILE_DEFINITIONS OXBENCH_HAVE_AMX)
endif()
