#include "machine/host_blas.hpp"

#include <dlfcn.h>
#ifdef _OPENMP
#include <omp.h>
#endif

#include <cstdint>
#include <filesystem>
#include <sstream>

#include "machine/build_facts.hpp"

namespace oxbench {
namespace {

template <class Function>
Function* loaded(const char* symbol, void* library = RTLD_DEFAULT) {
  return reinterpret_cast<Function*>(dlsym(library, symbol));
}

// Empty for a library that is none of these.
std::string optimised_blas_name(void* library) {
  if (auto* config = loaded<const char*()>("openblas_get_config", library)) {
    std::string name;
    std::string version;
    std::istringstream(config()) >> name >> version;
    return name + " " + version + " " + loaded<const char*()>("openblas_get_corename", library)();
  }
  if (auto* version = loaded<const char*()>("bli_info_get_version_str", library)) {
    return std::string("BLIS ") + version();
  }
  if (loaded<void()>("MKL_Get_Version", library) != nullptr) return "Intel MKL";
  if (loaded<void()>("flexiblas_get_version", library) != nullptr) return "FlexiBLAS";
  return "";
}

}  // namespace

std::string host_blas_name() {
  // Several may be loaded, as with LD_PRELOAD. The one that counts is the one that gets the calls.
  Dl_info dgemm{};
  if (dladdr(dlsym(RTLD_DEFAULT, "dgemm_"), &dgemm) == 0) return build_facts().blas;
  void* const library = dlopen(dgemm.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return build_facts().blas;
  const std::string name = optimised_blas_name(library);
  dlclose(library);
  return name.empty() ? std::filesystem::path(dgemm.dli_fname).filename().string() : name;
}

bool host_blas_is_reference() {
  const std::string name = host_blas_name();
  return name == "blas" || name.rfind("libblas.", 0) == 0;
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
#else
  static_cast<void>(openmp_threads_);  // GCC 11 takes no [[maybe_unused]] on a member
#endif
}

}  // namespace oxbench
