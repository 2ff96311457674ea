#include "machine/host_blas.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#ifdef _OPENMP
#include <omp.h>
#endif

#include <cstdint>
#include <filesystem>
#include <memory>
#include <sstream>

#include "machine/build_facts.hpp"
#include "machine/memory.hpp"
#include "model/errors.hpp"
#include "model/text.hpp"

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

// Several may be loaded, as with LD_PRELOAD. The one that counts is the one that gets the calls.
struct CalledLibrary {
  CalledLibrary() {
    if (dladdr(dlsym(RTLD_DEFAULT, "dgemm_"), &dgemm) == 0) return;
    handle.reset(dlopen(dgemm.dli_fname, RTLD_LAZY | RTLD_NOLOAD));
  }
  Dl_info dgemm{};
  std::unique_ptr<void, int (*)(void*)> handle{nullptr, dlclose};
};

// The name that OpenBLAS or BLIS gives the kernels which it chose, in lower case.
std::string kernel_family(void* library) {
  std::string name;
  if (auto* core = loaded<const char*()>("openblas_get_corename", library)) name = core();
  if (auto* architecture = loaded<int()>("bli_arch_query_id", library)) {
    name = loaded<const char*(int)>("bli_arch_string", library)(architecture());
  }
  return lower_case(name);
}

}  // namespace

std::string host_blas_name() {
  const CalledLibrary library;
  if (!library.handle) return build_facts().blas;
  const std::string name = optimised_blas_name(library.handle.get());
  return name.empty() ? std::filesystem::path(library.dgemm.dli_fname).filename().string() : name;
}

bool host_blas_has_old_kernels() {
  const CalledLibrary library;
  if (!library.handle) return false;
  const std::string family = kernel_family(library.handle.get());
#ifdef __x86_64__
  constexpr const char* before_avx2[] = {
      "katmai",      "prescott",  "core2",      "penryn",       "dunnington", "nehalem",
      "atom",        "nano",      "opteron",    "opteron_sse3", "barcelona",  "bobcat",
      "sandybridge", "bulldozer", "piledriver", "steamroller"};
  constexpr const char* avx2[] = {"haswell", "excavator", "zen", "zen2", "zen3"};
  if (__builtin_cpu_supports("avx2") && is_one_of(family, before_avx2)) return true;
  // Zen 4 runs a 512-bit instruction in two halves, so it gains little by them.
  const bool full_avx512 = __builtin_cpu_supports("avx512vl") && !__builtin_cpu_is("amdfam19h");
  if (full_avx512 && is_one_of(family, avx2)) return true;
#endif
  return family == "generic";
}

bool host_blas_is_reference() {
  const std::string name = host_blas_name();
  return name == "blas" || name.rfind("libblas.", 0) == 0;
}

void set_blas_threads(int threads) {
#ifdef _OPENMP
  omp_set_num_threads(threads);
#endif
  for (const char* setter :
       {"openblas_set_num_threads", "MKL_Set_Num_Threads", "flexiblas_set_num_threads"}) {
    if (auto* set = loaded<void(int)>(setter)) set(threads);
  }
  if (auto* set = loaded<void(std::int64_t)>("bli_thread_set_num_threads")) set(threads);
}

BlasThreads::BlasThreads(int threads, double other_bytes) {
  // OpenBLAS maps such a buffer for each thread and the caller, and tries for ever if it cannot.
  constexpr double buffer_bytes = 129 << 20;
  const bool is_openblas = loaded<void()>("openblas_get_config") != nullptr;
  const double needed = (is_openblas ? (threads + 1) * buffer_bytes : 0) + other_bytes;
  if (const double left = address_space_left(); needed > left) {
    throw CannotRun(fmt::format("BLAS needs {} of virtual memory, and ulimit -v or -d leaves {}",
                                bytes_text(needed), bytes_text(left)));
  }
#ifdef _OPENMP
  openmp_threads_ = omp_get_max_threads();
#endif
  set_blas_threads(threads);
}

BlasThreads::~BlasThreads() {  // NOLINT(modernize-use-equals-default): not so with OpenMP
#ifdef _OPENMP
  omp_set_num_threads(openmp_threads_);
#else
  static_cast<void>(openmp_threads_);  // GCC 11 takes no [[maybe_unused]] on a member
#endif
}

}  // namespace oxbench
