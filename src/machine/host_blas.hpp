// The host BLAS that is loaded, which need not be the one that was linked: Debian and module
// systems swap them at run time.
#pragma once

#include <string>

namespace oxbench {

// With its version and the kernel that it chose, where it tells.
std::string host_blas_name();
bool host_blas_is_reference();
// Whether it runs kernels for an older processor, at a fraction of this one's rate.
bool host_blas_has_old_kernels();

void set_blas_threads(int threads);

// BLAS uses exactly this many threads for as long as this lives.
class BlasThreads {
 public:
  // Throws CannotRun if a limit leaves no room for its buffers, beside `other_bytes` still to come.
  explicit BlasThreads(int threads, double other_bytes = 0);
  ~BlasThreads();
  BlasThreads(const BlasThreads&) = delete;
  BlasThreads& operator=(const BlasThreads&) = delete;

 private:
  int openmp_threads_ = 1;
};

}  // namespace oxbench
