// Users' kernels, right and wrong. Each variant of `double` is one way to write or to miswrite
// out = 2 in, and OXBENCH_MISTAKE puts a mistake into its description.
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
    if constexpr (kernels::runs_on_host<Space>) {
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

template <class Space, class T>
struct Norm : Workload {
  using Workload::Workload;
  Kokkos::View<const T*, Space> x = view<decltype(x)>(setup, "x");
  Kokkos::View<T, PinnedSpace<Space>> sum = view<decltype(sum)>(setup, "sum");

  void launch(const Piece& piece) override {
    const auto values = x;
    Kokkos::parallel_reduce(
        "norm", Kokkos::RangePolicy<Space>(instance<Space>(piece.stream), 0, x.size()),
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

Kernel on_a_vector(const char* name, const Workloads& workloads, const std::vector<Array>& arrays) {
  Kernel k;
  k.name = name;
  k.flops = k.bytes = [](const Case& c) { return double(c.shape.n); };
  k.arrays = [=](const Case& c, int /*rank*/) {
    std::vector<Array> sized = arrays;
    sized[0].extents = {c.shape.n};
    return sized;
  };
  k.workloads = workloads;
  return k;
}

}  // namespace

int main(int argc, char** argv) {
  return run(argc, argv,
             {doubling(),
              on_a_vector("norm", workloads_of<Norm, float>(),
                          {{"x", Access::read}, {"sum", Access::reduce}}),
              on_a_vector("increment", workloads_of<Increment, double>(),
                          {Array{"x", Access::update}.in_slices()})});
}
