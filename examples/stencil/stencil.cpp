// A 7-point stencil on a cube, whose edge is the size. docs/your-kernel.md walks through this file.
#include "harness/harness.hpp"

using oxbench::Access;
using oxbench::Array;
using oxbench::Case;
using oxbench::Index;

template <class Space, class T>
using Field = Kokkos::View<T***, Kokkos::LayoutLeft, Space>;

// The loop as an application has it. u has a layer of boundary values on every side.
template <class Space, class T>
void smooth(const Space& space, Field<Space, T> u, Field<Space, T> v) {
  using Order = Kokkos::Rank<3, Kokkos::Iterate::Left, Kokkos::Iterate::Left>;
  const Kokkos::MDRangePolicy<Space, Order> cells(
      space, {0, 0, 0}, {v.extent_int(0), v.extent_int(1), v.extent_int(2)});
  Kokkos::parallel_for(
      "smooth", cells, KOKKOS_LAMBDA(int i, int j, int k) {
        const T sides = u(i, j + 1, k + 1) + u(i + 2, j + 1, k + 1) + u(i + 1, j, k + 1) +
                        u(i + 1, j + 2, k + 1) + u(i + 1, j + 1, k) + u(i + 1, j + 1, k + 2);
        v(i, j, k) = T(0.4) * u(i + 1, j + 1, k + 1) + T(0.1) * sides;
      });
}

template <class Space, class T>
struct Stencil : oxbench::Workload {
  using Workload::Workload;
  Field<Space, T> u = oxbench::view<Field<Space, T>>(setup, "u");
  Field<Space, T> v = oxbench::view<Field<Space, T>>(setup, "v");

  void launch(const oxbench::Piece& piece) override {
    smooth(oxbench::instance<Space>(piece.stream), u, v);
  }

  // Optional, and run only on the host.
  void reference() override {
    for (int k = 1; k <= v.extent_int(2); ++k)
      for (int j = 1; j <= v.extent_int(1); ++j)
        for (int i = 1; i <= v.extent_int(0); ++i) {
          T sum = 4 * u(i, j, k);
          for (const int step : {-1, 1})
            sum += u(i + step, j, k) + u(i, j + step, k) + u(i, j, k + step);
          v(i - 1, j - 1, k - 1) = sum / 10;
        }
  }
};

oxbench::Kernel stencil() {
  oxbench::Kernel kernel;
  kernel.name = "stencil";
  kernel.operation = "7 points of a cube";
  kernel.dimensions = 3;
  kernel.flops = [](const Case& c) { return 8 * std::pow(c.shape.n, 3); };
  kernel.bytes = [](const Case& c) { return 2 * std::pow(c.shape.n, 3) * element_bytes(c.type); };
  kernel.arrays = [](const Case& c, int /*rank*/) -> std::vector<Array> {
    const Index n = c.shape.n;
    return {{"u", Access::read, {n + 2, n + 2, n + 2}}, {"v", Access::write, {n, n, n}}};
  };
  kernel.workloads = oxbench::workloads_of<Stencil, double, float>();
  return kernel;
}

// The same over several ranks. Each has a slab of planes, and fetches one from either neighbour.
template <class Space, class T>
struct StencilWithHalo : Stencil<Space, T> {
  using Stencil<Space, T>::Stencil, Stencil<Space, T>::u;
  Kokkos::View<T**, Kokkos::LayoutLeft, oxbench::PinnedSpace<Space>> message{"message", u.extent(0),
                                                                             u.extent(1)};

  void launch(const oxbench::Piece& piece) override {
    const int rank = this->setup.ranks.rank();
    const int below = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    const int above = rank + 1 < this->setup.ranks.size() ? rank + 1 : MPI_PROC_NULL;
    const int top = u.extent_int(2) - 1;
    this->communicate([&] {
      shift(top - 1, above, 0, below);
      shift(1, below, top, above);
    });
    Stencil<Space, T>::launch(piece);
  }

  // Through host memory, which every MPI takes.
  void shift(int sent, int to_rank, int received, int from_rank) {
    const auto plane = [&](int k) { return Kokkos::subview(u, Kokkos::ALL, Kokkos::ALL, k); };
    if (to_rank != MPI_PROC_NULL) Kokkos::deep_copy(message, plane(sent));
    MPI_Sendrecv_replace(message.data(), int(message.size() * sizeof(T)), MPI_BYTE, to_rank, 0,
                         from_rank, 0, mpi_comm(this->setup.ranks), MPI_STATUS_IGNORE);
    if (from_rank != MPI_PROC_NULL) Kokkos::deep_copy(plane(received), message);
  }
};

oxbench::Kernel stencil_with_halo() {
  oxbench::Kernel kernel = stencil();
  kernel.name = "stencil-halo";
  kernel.operation = "the same in slabs, with a halo exchange";
  kernel.ranks = oxbench::Ranks::communicating;
  kernel.objection = [](const Case& c) {
    return c.shape.n < c.ranks_per_copy() ? "each rank needs a plane" : nullptr;
  };
  kernel.arrays = [](const Case& c, int rank) -> std::vector<Array> {
    const Index n = c.shape.n;
    const auto [first, end] = c.share(rank);
    return {
        Array{"u", Access::read, {n + 2, n + 2, n + 2}, {{0, n + 2}, {0, n + 2}, {first, end + 2}}}
            .with_halo(1),
        {"v", Access::write, {n, n, n}, {{0, n}, {0, n}, {first, end}}}};
  };
  kernel.workloads = oxbench::workloads_of<StencilWithHalo, double, float>();
  return kernel;
}

int main(int argc, char** argv) {
  return oxbench::run(argc, argv, {stencil(), stencil_with_halo()});
}
