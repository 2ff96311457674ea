// Times the emulated GEMM beside the native one and cuBLAS, for inputs with full mantissas, and
// prints CSV. A benchmark, not a test; see docs/emulation.md.
// Usage: emulation_beside_cublas SECONDS CASE...   where a CASE is like f64,gaussian,4096x4096x4096
#include <cublas_v2.h>

#include <Kokkos_Core.hpp>
#include <Kokkos_Random.hpp>
#include <cstdio>
#include <functional>
#include <map>
#include <regex>
#include <string>

#include "kernels/compat.hpp"
#include "kernels/gemm/gemm.hpp"
#include "support/accuracy.hpp"

namespace {

using namespace oxbench::kernels;
using Space = Kokkos::Cuda;
template <class T>
using Owned = Kokkos::View<T**, Kokkos::LayoutLeft, Space>;

// Uniform in [-1, 1), Gaussian, or Gaussian times exp(spread * Gaussian).
template <class T>
struct Draw {
  Owned<T> matrix;
  Kokkos::Random_XorShift64_Pool<Space> pool;
  bool uniform;
  double spread;

  KOKKOS_FUNCTION void operator()(int column) const {
    auto random = pool.get_state();
    for (std::size_t i = 0; i < matrix.extent(0); ++i) {
      const double x = uniform ? double(std::int64_t(random.urand64())) * 0x1p-63 : random.normal();
      matrix(i, column) = T(spread == 0 ? x : x * exp(spread * random.normal()));
    }
    pool.free_state(random);
  }
};

template <class T>
Owned<T> draw(int rows, int cols, const std::string& inputs, int seed) {
  const Owned<T> matrix("input", rows, cols);
  const double spread = inputs.rfind("spread", 0) == 0 ? std::stod(inputs.substr(6)) : 0;
  Kokkos::parallel_for(cols, Draw<T>{matrix, {std::uint64_t(seed)}, inputs == "uniform", spread});
  return matrix;
}

template <class T>
auto corner_on_host(const Owned<T>& matrix, int rows, int cols) {
  const Owned<T> corner("corner", rows, cols);
  Kokkos::deep_copy(corner, Kokkos::subview(matrix, std::pair(0, rows), std::pair(0, cols)));
  return Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), corner);
}

// The relative 2-norm of the error in a corner of C.
template <class T>
double error_of(const Owned<T>& a, const Owned<T>& b, const Owned<T>& c) {
  const int m = std::min(c.extent_int(0), 16), n = std::min(c.extent_int(1), 16);
  const int k = a.extent_int(1);
  const auto rows = corner_on_host(a, m, k), cols = corner_on_host(b, k, n);
  const auto result = corner_on_host(c, m, n);
  double errors = 0, values = 0;
  for (int e = 0; e < m * n; ++e) {
    oxbench::test::ExactSum exact;
    for (int p = 0; p < k; ++p) exact.add(rows(e % m, p), cols(p, e / m));
    errors += std::pow(exact.error_of(result(e % m, e / m)), 2);
    values += std::pow(exact.value(), 2);
  }
  return std::sqrt(errors / values);
}

// The first third of the time lets the clock settle at the power limit.
double seconds_per_call(double duration, const std::function<void()>& call) {
  double mean = 0;
  for (const double share : {0.0, 1 / 3.0, 2 / 3.0}) {
    const Kokkos::Timer timer;
    int calls = 0;
    for (; calls == 0 || timer.seconds() < share * duration; ++calls) {
      call();
      Kokkos::fence();
    }
    mean = timer.seconds() / calls;
  }
  return mean;
}

// Kokkos waits for each kernel while it has these callbacks.
void print_stages(const std::function<void()>& call) {
  namespace tools = Kokkos::Tools::Experimental;
  static std::map<std::string, double> seconds;
  static std::string stage;
  static Kokkos::Timer timer;
  const auto begin = [](const char* label, std::uint32_t /*device*/, std::uint64_t* /*id*/) {
    stage = std::string(label).substr(std::string(label).rfind(':') + 1);
    Kokkos::fence();
    timer.reset();
  };
  const auto end = [](std::uint64_t /*id*/) {
    Kokkos::fence();
    seconds[stage] += timer.seconds();
  };
  seconds.clear();
  tools::set_begin_parallel_for_callback(begin);
  tools::set_begin_parallel_reduce_callback(begin);
  tools::set_end_parallel_for_callback(end);
  tools::set_end_parallel_reduce_callback(end);
  call();
  tools::set_callbacks({});
  for (const auto& [name, time] : seconds) std::printf(" %s %.3f", name.c_str(), 1e3 * time);
}

template <class T, class Vendor>
void measure(double duration, const std::string& inputs, int m, int n, int k, Vendor vendor) {
  static cublasHandle_t handle = nullptr;
  if (handle == nullptr) cublasCreate(&handle);
  const Owned<T> a = draw<T>(m, k, inputs, 1), b = draw<T>(k, n, inputs, 2), c("c", m, n);
  const T one = 1, zero = 0;
  Index moduli = 0;
  const std::function<void()> calls[] = {
      [&] {
        vendor(handle, CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, &one, a.data(), m, b.data(), k, &zero,
               c.data(), m);
      },
      [&] { gemm(Space(), one, a, b, zero, c); },
      [&] { moduli = gemm(Space(), GemmEngine::emulated, one, a, b, zero, c).moduli; }};
  for (const auto& call : calls) {
    Kokkos::deep_copy(c, T(NAN));
    const double tflops = 2e-12 * m * n * k / seconds_per_call(duration, call);
    std::printf(",%.1f,%.1e", tflops, error_of(a, b, c));
  }
  std::printf(",%d,", int(moduli));
  print_stages(calls[2]);
}

}  // namespace

int main(int argc, char** argv) {
  const std::regex form(R"((f64|f32),(uniform|gaussian|spread[0-9.]+),(\d+)x(\d+)x(\d+))");
  const auto is_case = [&](const char* text) { return std::regex_match(text, form); };
  if (argc < 3 || !std::all_of(argv + 2, argv + argc, is_case)) {
    std::fputs("usage: emulation_beside_cublas SECONDS f64,gaussian,4096x4096x4096 ...\n", stderr);
    return 2;
  }
  detail::initialize_kokkos(1, -1);
  std::puts("type,inputs,shape,cublas,error,native,error,emulated,error,moduli,stages in ms");
  for (int i = 2; i < argc; ++i) {
    std::cmatch field;
    std::regex_match(argv[i], field, form);
    const int m = std::stoi(field[3]), n = std::stoi(field[4]), k = std::stoi(field[5]);
    std::fputs(argv[i], stdout);
    if (field[1] == "f64") measure<double>(std::stod(argv[1]), field[2], m, n, k, cublasDgemm);
    if (field[1] == "f32") measure<float>(std::stod(argv[1]), field[2], m, n, k, cublasSgemm);
    std::puts("");
  }
  Kokkos::finalize();
}
