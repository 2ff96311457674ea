#pragma once

namespace oxbench {

// What `oxbench run` measures if it is told nothing.
inline constexpr const char* usual_kernels = "daxpy,gemm,stream";

}  // namespace oxbench
