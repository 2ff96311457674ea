// Environment variables with which a vendor's library computes in other arithmetic than it is asked
// for, and does not say so.
#pragma once

#include <string>
#include <string_view>

#include "../model/errors.hpp"
#include "../model/types.hpp"
#include "environment.hpp"

namespace oxbench {

struct VendorVariable {
  std::string_view library;
  const char* name;
  Type type;                  // whose matrix products it changes
  std::string_view harmless;  // the value, if any, that leaves them as they are
};

// cuSOLVER calls cuBLAS, and rocBLAS may call hipBLASLt.
inline constexpr VendorVariable vendor_variables[] = {
    {"cuBLAS", "NVIDIA_TF32_OVERRIDE", Type::f32, "0"},
    {"cuBLAS", "NVIDIA_TF32_OVERRIDE", Type::tf32, "1"},
    {"cuBLAS", "CUBLAS_EMULATE_DOUBLE_PRECISION", Type::f64, "0"},
    {"cuBLAS", "CUBLAS_EMULATE_SINGLE_PRECISION", Type::f32, "0"},
    {"cuBLAS", "CUBLAS_EMULATE_SINGLE_PRECISION", Type::tf32, "0"},
    {"rocBLAS", "HIPBLASLT_EMULATE_DOUBLE_PRECISION", Type::f64, "0"},
    {"rocBLAS", "HIPBLASLT_EMULATE_SINGLE_PRECISION", Type::f32, "0"},
    {"rocBLAS", "ROCBLAS_INTERNAL_FORCE_VALU_FOR_DGEMM", Type::f64, ""},
    {"rocBLAS", "ROCBLAS_INTERNAL_FP16_ALT_IMPL", Type::f16, "0"},
    {"oneMKL", "MKL_BLAS_COMPUTE_MODE", Type::f32, "STANDARD"},
    {"oneMKL", "MKL_BLAS_COMPUTE_MODE", Type::tf32, "STANDARD"}};

// Throws CannotRun, naming the variable, if the library would not multiply matrices in this type.
inline void require_unchanged_arithmetic(std::string_view library, Type type) {
  for (const VendorVariable& each : vendor_variables) {
    const std::string value = variable(each.name);
    if (each.library != library || each.type != type || value.empty() || value == each.harmless)
      continue;
    throw CannotRun(std::string(each.name) + " changes how " + std::string(library) +
                    " computes in " + traits(type).name + ": unset it");
  }
}

}  // namespace oxbench
