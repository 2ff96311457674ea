#include "machine/vendor_variables.hpp"

#include <gmock/gmock.h>

#include <cstdlib>

namespace oxbench {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// The types that are refused while the variable has that value.
std::vector<Type> refused_types(const char* library, const char* name, const char* value) {
  for (const VendorVariable& each : vendor_variables) unsetenv(each.name);
  setenv(name, value, 1);
  std::vector<Type> refused;
  for (const Type type : {Type::f64, Type::f32, Type::tf32, Type::f16, Type::bf16, Type::i8}) {
    try {
      require_unchanged_arithmetic(library, type);
    } catch (const CannotRun& error) {
      EXPECT_THAT(error.what(), testing::HasSubstr(name));
      refused.push_back(type);
    }
  }
  unsetenv(name);
  return refused;
}

TEST(VendorVariables, RefuseOnlyTheTypesThatTheyChange) {
  EXPECT_THAT(refused_types("cuBLAS", "NVIDIA_TF32_OVERRIDE", "0"), ElementsAre(Type::tf32));
  EXPECT_THAT(refused_types("cuBLAS", "NVIDIA_TF32_OVERRIDE", "1"), ElementsAre(Type::f32));
  EXPECT_THAT(refused_types("cuBLAS", "CUBLAS_EMULATE_DOUBLE_PRECISION", "1"),
              ElementsAre(Type::f64));
  EXPECT_THAT(refused_types("oneMKL", "MKL_BLAS_COMPUTE_MODE", "FLOAT_TO_BF16"),
              ElementsAre(Type::f32, Type::tf32));
}

TEST(VendorVariables, DoNotCountWhenOffOrForAnotherLibrary) {
  EXPECT_THAT(refused_types("cuBLAS", "CUBLAS_EMULATE_DOUBLE_PRECISION", "0"), IsEmpty());
  EXPECT_THAT(refused_types("cuBLAS", "NVIDIA_TF32_OVERRIDE", ""), IsEmpty());
  EXPECT_THAT(refused_types("rocBLAS", "NVIDIA_TF32_OVERRIDE", "1"), IsEmpty());
}

}  // namespace
}  // namespace oxbench
