// Times GEMM in every mixture of LayoutLeft and LayoutRight, and prints each rate over that of
// three column-major matrices. A benchmark, not a test; see docs/performance.md. Usage:
// gemm_layouts ORDER...
#include <Kokkos_Core.hpp>
#include <algorithm>
#include <array>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

#include "kernels/compat.hpp"
#include "kernels/gemm/gemm.hpp"

namespace oxbench::kernels::detail {
namespace {

template <class T>
struct Scatter {
  T* elements;
  KOKKOS_FUNCTION void operator()(Index i) const {
    elements[i] = T(float(std::uint32_t(i) * 2654435761U >> 8U) / 0x1p23F - 1);
  }
};

template <class Space, class T>
void time_layouts(const char* type, Index n) {
  using Sum = Accumulator<T>;
  const Space space;
  const Kokkos::View<char*, Space> factors("factors", 2 * n * n * sizeof(T));
  const Kokkos::View<char*, Space> result("result", n * n * sizeof(Sum));
  T* const first = reinterpret_cast<T*>(factors.data());
  Kokkos::parallel_for(RangePolicy<Space>(space, 0, 2 * n * n), Scatter<T>{first});
  const Strided<const T> a{first, n, n, 1, n}, b{first + n * n, n, n, 1, n};
  const Strided<Sum> c{reinterpret_cast<Sum*>(result.data()), n, n, 1, n};
  const GemmEngine best = gemm_engines<Space, T>().back();

  // The forms take turns, so that a change of clock meets them all.
  std::array<std::vector<double>, 8> seconds;
  for (int turn = 0; turn < 8 * (runs_on_host<Space> ? 11 : 21); ++turn) {
    const Kokkos::Timer timer;
    run_gemm<Space, T>(space, best,
                       {1, 0, a.transposed(turn / 4 % 2 == 1), b.transposed(turn / 2 % 2 == 1),
                        c.transposed(turn % 2 == 1)});
    space.fence();
    seconds.at(turn % 8).push_back(timer.seconds());
  }
  for (std::vector<double>& times : seconds) std::sort(times.begin(), times.end());
  const auto median = [&](int form) { return seconds.at(form)[seconds.at(form).size() / 2]; };
  std::printf("%s,%s,%d,%.0f", Space::name(), type, int(n), 2e-9 * double(n * n * n) / median(0));
  for (int form = 1; form < 8; ++form) std::printf(",%.2f", median(0) / median(form));
  std::puts("");
}

template <class Space>
void time_types(Index n) {
  time_layouts<Space, double>("f64", n);
  time_layouts<Space, float>("f32", n);
  time_layouts<Space, f16>("f16", n);
}

}  // namespace
}  // namespace oxbench::kernels::detail

int main(int argc, char** argv) {
  using namespace oxbench::kernels::detail;
  initialize_kokkos(int(std::thread::hardware_concurrency()), -1);
  std::puts("space,type,n,GFLOP/s of LLL,LLR,LRL,LRR,RLL,RLR,RRL,RRR");
  for (const std::string& order : std::vector<std::string>(argv + 1, argv + argc)) {
    if (!runs_on_host<Kokkos::DefaultExecutionSpace>)
      time_types<Kokkos::DefaultExecutionSpace>(std::stol(order));
    time_types<Kokkos::DefaultHostExecutionSpace>(std::stol(order));
  }
  Kokkos::finalize();
}
