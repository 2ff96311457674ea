#include "machine/host_blas.hpp"

#include <dlfcn.h>
#ifdef _OPENMP
#include <omp.h>
#endif

#include <cstdint>
#include <sstream>

#include "machine/build_facts.hpp"

namespace oxbench {
namespace {

template <class Function>
Function* loaded(const char* symbol) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, symbol));
}

// Empty for a library that is none of these.
std::string optimised_blas_name() {
  if (auto* config = loaded<const char*()>("openblas_get_config")) {
    std::string name;
    std::string version;
    std::istringstream(config()) >> name >> version;
    return name + " " + version + " " + loaded<const char*()>("openblas_get_corename")();
  }
  if (auto* version = loaded<const char*()>("bli_info_get_version_str")) {
    return std::string("BLIS ") + version();
  }
  if (loaded<void()>("MKL_Get_Version") != nullptr) return "Intel MKL";
  if (loaded<void()>("flexiblas_get_version") != nullptr) return "FlexiBLAS";
  return "";
}

}  // namespace

std::string host_blas_name() {
  const std::string name = optimised_blas_name();
  return name.empty() ? build_facts().blas : name;
}

bool host_blas_is_reference() {
  const std::string name = host_blas_name();
  return name == "Generic" || name.rfind("libblas", 0) == 0 || name == "blas";
}

BlasThreads::BlasThreads(int threads) {
#ifdef _OPENMP
  openmp_threads_ = omp_get_max_threads();
  omp_set_num_threads(threads);
#endif
  for (const char* setter :
       {"openblas_set_num_threads", "MKL_Set_Num_Threads", "flexiblas_set_num_threads"}) {
    if (auto* set = loaded<void(int)>(setter)) set(threads);
  }
  if (auto* set = loaded<void(std::int64_t)>("bli_thread_set_num_threads")) set(threads);
}

BlasThreads::~BlasThreads() {  // NOLINT(modernize-use-equals-default): not so with OpenMP
#ifdef _OPENMP
  omp_set_num_threads(openmp_threads_);
#endif
}

}  // namespace oxbench
