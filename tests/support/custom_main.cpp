// Users' kernels, right and wrong. Each variant of `double` is one way to write or to miswrite
// out = 2 in, and OXBENCH_MISTAKE puts a mistake into its description. The other kernels try the
// default check's tolerances, and how it chooses the variant that the others must agree with.
#include "backends/executor.hpp"
#include "harness/harness.hpp"
#include "machine/environment.hpp"

namespace {

using namespace oxbench;

template <class Space, class In, class Out>
void twice(const Space& space, const In& in, const Out& out, Index skipped = 0) {
  const Index rows = in.extent(0), columns = in.extent(1);
  Kokkos::parallel_for(
      "twice", Kokkos::RangePolicy<Space>(space, skipped, in.size()), KOKKOS_LAMBDA(Index e) {
        const Index i = e % rows, j = e / rows % columns, k = e / rows / columns;
        out(i, j, k) = 2 * in(i, j, k);
      });
}

template <class Space, class T>
struct Double : Workload {
  using Left = Kokkos::View<T***, Kokkos::LayoutLeft, Space>;
  using Right = Kokkos::View<T* [3][2], Kokkos::LayoutRight, Space>;
  using Strided = Kokkos::View<T***, Kokkos::LayoutStride, Space>;
  const std::string way = setup.c.variant;
  Strided in, out;

  explicit Double(const Setup& given) : Workload(given) {
    if (way == "other-type") view<Kokkos::View<char***, Space>>(setup, "in");
    if (way == "other-rank") view<Kokkos::View<T*, Space>>(setup, "in");
    if (way == "other-name") view<Left>(setup, "inn");
    if (way == "no-view") return;
    // Each backend has its own layout, as with Kokkos' default Views.
    const bool is_first = setup.c.backend == host_backends().front();
    if (way == "right" || (way == "mixed" && is_first)) {
      in = view<Right>(setup, "in");
    } else if (way == "strided") {
      in = view<Strided>(setup, "in", {1, 2, 0});
    } else {
      in = view<Left>(setup, "in");
    }
    out = view<Left>(setup, "out");
  }

  void launch(const Piece& piece) override {
    const Space& space = instance<Space>(piece.stream);
    if (way == "nothing") return;
    if (way == "waits") space.fence();
    if (way == "own-instance") return twice(Space(), in, out);
    if constexpr (kernels::detail::runs_on_host<Space>) {
      if (way == "default-space") return twice(Kokkos::DefaultHostExecutionSpace(), in, out);
    }
    twice(space, way == "reads-output" ? out : in, out, way == "skips-one" ? 1 : 0);
    if (way == "changes-input") twice(space, in, in);
    if (way == "backends-differ" && setup.c.backend != host_backends().front())
      twice(space, out, out);
  }
};

Kernel doubling() {
  const std::string mistake = variable("OXBENCH_MISTAKE");
  Kernel k;
  k.name = mistake == "name"       ? "triad"
           : mistake == "group"    ? "stream"
           : mistake == "capitals" ? "Double"
                                   : "double";
  k.variants = {"left",       "right",        "strided",       "mixed",
                "waits",      "own-instance", "default-space", "nothing",
                "skips-one",  "reads-output", "changes-input", "backends-differ",
                "other-type", "other-rank",   "other-name",    "no-view"};
  k.ranks = Ranks::independent;
  if (mistake != "no-flops")
    k.flops = [=](const Case& c) { return (mistake == "flops" ? -6.0 : 6.0) * double(c.shape.n); };
  k.bytes = [](const Case& c) { return 12.0 * double(c.shape.n) * element_bytes(c.type); };
  k.arrays = [=](const Case& c, int rank) -> std::vector<Array> {
    Range block = c.share(rank);
    block.end += mistake == "beyond" ? 1 : mistake == "gap" ? -1 : 0;
    const Access access = mistake == "no-output" ? Access::read
                          : mistake == "update"  ? Access::update
                                                 : Access::write;
    return {{"in", Access::read, {c.shape.n, 3, 2}, {block}},
            {mistake == "twice" ? "in" : "out", access, {c.shape.n, 3, 2}, {block}}};
  };
  k.workloads = workloads_of<Double, double, float, std::int32_t>();
  return k;
}

// These mistakes spare the first backend, which the others are checked against.
bool is_mistaken(const Setup& setup, const char* mistake) {
  return variable("OXBENCH_MISTAKE") == mistake && setup.c.backend != host_backends().front();
}

template <class Space, class T>
struct Norm : Workload {
  using Workload::Workload;
  Kokkos::View<const T*, Space> x = view<decltype(x)>(setup, "x");
  Kokkos::View<T, PinnedSpace<Space>> sum = view<decltype(sum)>(setup, "sum");

  void launch(const Piece& piece) override {
    const Index fixed = setup.c.kernel->fixed_size(setup.c);
    if (fixed > 0 && fixed != setup.c.shape.n)
      throw std::logic_error("its size is not its option's");
    const auto values = x;
    const Index n = x.size(), dropped = is_mistaken(setup, "drops") ? n / 25 : 0;
    const Index terms = is_mistaken(setup, "gives-up") && n > 1000000 ? 0 : n - dropped;
    Kokkos::parallel_reduce(
        "norm", Kokkos::RangePolicy<Space>(instance<Space>(piece.stream), 0, terms),
        KOKKOS_LAMBDA(Index i, T & total) { total += values(i) * values(i); }, sum);
  }
};

template <class Space, class T>
struct Increment : Workload {
  using Workload::Workload;
  Kokkos::View<T*, Space> x = view<decltype(x)>(setup, "x");

  void launch(const Piece& piece) override {
    const auto values = x;
    Kokkos::parallel_for(
        "increment",
        Kokkos::RangePolicy<Space>(instance<Space>(piece.stream), piece.slices.begin,
                                   piece.slices.end),
        KOKKOS_LAMBDA(Index i) { values(i) += 1; });
  }
};

enum class Formula { square, zero, cube, pole, difference, two_scales };

// y from x. Each backend rounds in its own way, as one with FMA does beside one without.
template <class Space, class T>
struct Map : Workload {
  Kokkos::View<T*, Space> x = view<decltype(x)>(setup, "x"), y = view<decltype(y)>(setup, "y");
  const std::string way = setup.c.variant;
  Formula formula;

  Map(const Setup& given, Formula of_kernel) : Workload(given), formula(of_kernel) {
    if (way == "absent") throw CannotRun("it is not built");
    if (way == "fast" || way == "blank") formula = Formula::zero;
    if (way == "cube" || way == "wrong-cube") formula = Formula::cube;
  }

  void reset() override {
    Workload::reset();
    if (way == "other-input") Kokkos::deep_copy(x, 3);
  }

  bool agrees_with(const std::string& /*variant*/) const override { return way != "cube"; }

  void launch(const Piece& piece) override {
    const auto in = x, out = y;
    const Formula f = formula;
    const bool rounds_once = setup.c.backend != host_backends().front();
    const bool truncates = is_mistaken(setup, "truncates");
    Kokkos::parallel_for(
        "map", Kokkos::RangePolicy<Space>(instance<Space>(piece.stream), 0, x.size()),
        KOKKOS_LAMBDA(Index i) {
          const T a = in(i), b = in((i + 1) % in.size());
          const T difference = rounds_once ? (a - b) * (a + b) : a * a - b * b;
          if (f == Formula::square) out(i) = a * a;
          if (f == Formula::zero) out(i) = 0;
          if (f == Formula::cube) out(i) = a * a * a;
          if (f == Formula::pole) out(i) = truncates && a * a > T(1e-4) ? 0 : T(1e-12) / (a * a);
          if (f == Formula::difference) out(i) = difference;
          if (f == Formula::two_scales) {
            out(i) = i % 8 == 0 ? T(1e9) * difference : truncates ? 0 : difference;
          }
        });
  }
};

// 20 steps of conjugate gradients for a Laplacian, which amplify the rounding of their sums.
template <class Space, class T>
struct Solve : Workload {
  using Workload::Workload;
  using Vector = Kokkos::View<T*, Space>;
  Vector b = view<Vector>(setup, "x"), solution = view<Vector>(setup, "y");
  Vector residual{"r", b.size()}, direction{"p", b.size()}, product{"q", b.size()};

  void launch(const Piece& piece) override {
    const Vector rhs = b, x = solution, r = residual, p = direction, q = product;
    const Index n = x.size();
    const Kokkos::RangePolicy<Space> all(instance<Space>(piece.stream), 0, n);
    T rr = 0;
    Kokkos::parallel_reduce(
        "start", all,
        KOKKOS_LAMBDA(Index i, T & sum) {
          x(i) = 0;
          r(i) = p(i) = rhs(i);
          sum += r(i) * r(i);
        },
        rr);
    for (int step = 0; step < 20; ++step) {
      T pq = 0, next = 0;
      Kokkos::parallel_reduce(
          "multiply", all,
          KOKKOS_LAMBDA(Index i, T & sum) {
            const T diagonal = i < 4 ? 1000 * T(i + 1) : 2;
            q(i) = diagonal * p(i) - (i > 0 ? p(i - 1) : 0) - (i + 1 < n ? p(i + 1) : 0);
            sum += p(i) * q(i);
          },
          pq);
      const T alpha = rr / pq;
      Kokkos::parallel_reduce(
          "advance", all,
          KOKKOS_LAMBDA(Index i, T & sum) {
            x(i) += alpha * p(i);
            r(i) -= alpha * q(i);
            sum += r(i) * r(i);
          },
          next);
      const T beta = next / rr;
      Kokkos::parallel_for(
          "turn", all, KOKKOS_LAMBDA(Index i) { p(i) = r(i) + beta * p(i); });
      rr = next;
    }
  }
};

Kernel on_a_vector(const char* name, const Workloads& workloads, const std::vector<Array>& arrays) {
  Kernel k;
  k.name = name;
  k.flops = k.bytes = [](const Case& c) { return double(c.shape.n); };
  k.arrays = [=](const Case& c, int /*rank*/) {
    std::vector<Array> sized = arrays;
    for (Array& array : sized) {
      if (array.access != Access::reduce) array.extents = {c.shape.n};
    }
    return sized;
  };
  k.workloads = workloads;
  return k;
}

Kernel from_x_to_y(const char* name, const Workloads& workloads,
                   const std::vector<std::string>& variants = {"tuned"}) {
  Kernel k = on_a_vector(name, workloads, {{"x", Access::read}, {"y", Access::write}});
  k.variants = variants;
  const std::string tolerance = variable("OXBENCH_TOLERANCE");
  if (!tolerance.empty()) k.tolerance = std::stod(tolerance);
  return k;
}

// Its own option may decide its size.
Kernel norm() {
  Kernel k = on_a_vector("norm", workloads_of<Norm, float>(),
                         {{"x", Access::read}, {"sum", Access::reduce}});
  const std::string name = variable("OXBENCH_OPTION");
  k.options = {{name.empty() ? "terms" : name}, {"note"}};
  k.fixed_size = [](const Case& c) { return std::atol(c.option("terms").c_str()); };
  return k;
}

Workloads map_of(Formula formula) { return workloads_of<Map, float>(formula); }

}  // namespace

int main(int argc, char** argv) {
  return run(argc, argv,
             {doubling(), norm(),
              on_a_vector("increment", workloads_of<Increment, double>(),
                          {Array{"x", Access::update}.in_slices()}),
              from_x_to_y("square", map_of(Formula::square),
                          {"plain", "same", "fast", "wrong-cube", "cube", "other-input"}),
              from_x_to_y("late-square", map_of(Formula::square),
                          {"absent", "blank", "plain", "wrong-cube"}),
              from_x_to_y("pole", map_of(Formula::pole)),
              from_x_to_y("difference", map_of(Formula::difference)),
              from_x_to_y("two-scales", map_of(Formula::two_scales)),
              from_x_to_y("solve", workloads_of<Solve, double>())});
}
