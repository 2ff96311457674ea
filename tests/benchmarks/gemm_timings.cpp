// Times every line of the GPU's tile table over shapes and splits of k, and prints CSV for
// fit_gemm_timings.py. A benchmark, not a test; see docs/gemm-tuning.md.
#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <random>
#include <vector>

#include "kernels/compat.hpp"
#include "kernels/gemm/tiling.hpp"

namespace oxbench::kernels::detail::blocked {
namespace {

using Space = Kokkos::DefaultExecutionSpace;

constexpr Index largest_square = 4096, most_elements = largest_square * largest_square;
// A fit matters only where a line competes, so cases with a higher price than this are not timed.
constexpr double most_times_the_cheapest = 3;

// Squares, and random shapes of which two in three are aligned. They are the same in every run.
std::vector<Extents> shapes_to_time() {
  std::vector<Extents> shapes;
  for (Index n = 64; n <= largest_square; n *= 2) {
    for (const Index side : {n / 4 * 3, n - 1, n}) shapes.push_back({side, side, side});
  }
  std::minstd_rand random;  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  while (shapes.size() < 120) {
    const Index step = shapes.size() % 3 == 0 ? 1 : 16;
    const auto side = [&] {
      return round_up(Index(std::exp2(double(random() % 1500) / 100)), step);
    };
    const Extents shape{shapes.size() % 10 == 0 ? 1 : side(), side(), side()};
    const auto [m, n, k] = shape;
    if (std::max({m * n, m * k, k * n}) <= most_elements) shapes.push_back(shape);
  }
  return shapes;
}

// Not zeros, with which a GPU draws less power and may run faster.
template <class T>
Kokkos::View<char*, Space> random_elements() {
  std::minstd_rand random;  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  const Kokkos::View<char*, Space> bytes("elements", most_elements * sizeof(T));
  const auto host = Kokkos::create_mirror_view(bytes);
  std::generate_n(reinterpret_cast<T*>(host.data()), most_elements,
                  [&] { return T(float(random() % 2048) / 128 - 8); });
  Kokkos::deep_copy(bytes, host);
  return bytes;
}

template <class Call>
double median_seconds(const Space& space, const Call& call) {
  std::vector<double> times(5);  // the median also leaves out the first, cold call
  for (double& time : times) {
    const Kokkos::Timer timer;
    call();
    space.fence();
    time = timer.seconds();
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

// The planner's cost is linear in these prices, so the script needs no copy of its formula. This
// prints what each is multiplied by: blocks of k for a stall, and bytes for a store.
void print_amounts(TileModel model, const Extents& whole, const Extents& tile, int units,
                   double sum_bytes) {
  const auto amount = [&, factor = model.prices.broken_run_factor](double Prices::*price) {
    model.prices = {};
    model.prices.broken_run_factor = factor;
    model.prices.*price = 1;
    return cost(model, whole, tile, units, false);
  };
  std::printf("%g,%g,%g,%g,%g,%g", amount(&Prices::per_product),
              amount(&Prices::per_round_and_k) / double(model.step.depth),
              amount(&Prices::per_round), amount(&Prices::per_c) * sum_bytes,
              amount(&Prices::per_launch), amount(&Prices::per_partial));
}

template <class T>
void time_table(const char* type) {
  using Sum = Accumulator<T>;
  const Space space;
  const auto& table = tile_table<Space, T>();
  const int units = table.units(space);
  const auto a = random_elements<T>(), b = random_elements<T>();
  const Kokkos::View<char*, Space> c("c", most_elements * sizeof(Sum));

  for (const Extents& whole : shapes_to_time()) {
    const Index m = whole.rows, n = whole.cols, k = whole.depth;
    const Product<T> product{m,
                             n,
                             k,
                             1,
                             0,
                             {reinterpret_cast<const T*>(a.data()), m},
                             {reinterpret_cast<const T*>(b.data()), k},
                             {reinterpret_cast<Sum*>(c.data()), m}};
    const auto runs = [&](const Tiling<Space, T>& line) {
      return (m | k) % line.width == 0 &&
             (line.model.applies == nullptr || line.model.applies(whole));
    };
    for (const auto& line : table.tilings) {
      if (!runs(line)) continue;
      Product<T> in_its_form = product;
      in_its_form.form = line.form.value_or(Form{});
      if (in_its_form.form.transposed_a) in_its_form.a.stride = k;
      double cheapest = HUGE_VAL;
      for (const auto& rival : table.tilings) {
        if (rival.engine == line.engine && runs(rival))
          cheapest = std::min(cheapest, plan(rival.model, whole, sizeof(Sum), units).cost);
      }
      const Extents step = line.model.step;
      for (Index splits = 1; splits <= most_splits(line.model, whole, sizeof(Sum), units);
           splits *= 2) {
        const Extents tile{step.rows, step.cols, round_up(ceil_div(k, splits), step.depth)};
        const double price = cost(line.model, whole, tile, units, false);
        if (price > most_times_the_cheapest * cheapest) continue;
        const double seconds = median_seconds(space, [&] { run(space, line, in_its_form, tile); });
        std::printf("%s,%s,%td,%.0fx%.0fx%.0f,%.0fx%.0fx%.0f,%.0f,%g,%g,", type, name(line.engine),
                    &line - table.tilings.data(), double(step.rows), double(step.cols),
                    double(step.depth), double(m), double(n), double(k),
                    double(ceil_div(k, tile.depth)), seconds, price);
        print_amounts(line.model, whole, tile, units, sizeof(Sum));
        std::printf("\n");
      }
    }
  }
}

}  // namespace
}  // namespace oxbench::kernels::detail::blocked

int main() {
  using namespace oxbench::kernels;
  using namespace oxbench::kernels::detail;
  using blocked::time_table;
  if (runs_on_host<Kokkos::DefaultExecutionSpace>) {
    std::fputs("gemm_timings: this build has no GPU backend\n", stderr);
    return 2;
  }
  initialize_kokkos(1, -1);
  std::puts(
      "type,engine,line,tile,shape,splits,seconds,price,"
      "products,blocks,rounds,stored_bytes,launches,partial_sums");
  time_table<double>("f64");
  time_table<float>("f32");
  time_table<std::int32_t>("i32");
  time_table<f16>("f16");
  time_table<bf16>("bf16");
  time_table<tf32>("tf32");
  time_table<f8>("f8");
  time_table<std::int8_t>("i8");
  Kokkos::finalize();
}
