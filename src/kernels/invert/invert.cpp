#include "kernels/invert/invert.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "kernels/for_each.hpp"
#include "kernels/gemm/gemm.hpp"
#include "kernels/instantiate.hpp"
#include "kernels/invert/panel.hpp"
#include "kernels/locks.hpp"

namespace oxbench::kernels {
namespace detail {
namespace {

Index round_up(Index value, Index step) { return ceil_div(value, step) * step; }

// How a panel is shared out.
struct Bands {
  Index width = 0;
  Index rows = 0;
  Index teams = 0;
  bool staged = false;
};

// Teams wait for each other, so there must be no more of them than can run at once.
template <class Space, class T>
Bands choose_bands(const Space& space, Index order) {
  const auto share = [&](Index width, Index most_teams, Index fewest_rows) {
    const Index rows = std::max(round_up(ceil_div(order, most_teams), 32), fewest_rows);
    return Bands{width, rows, ceil_div(order, rows)};
  };
  if constexpr (runs_on_host<Space>) {
    return share(16, space.concurrency(), 256);  // a band fits a core's first cache
  } else {
    Bands bands = share(64, device::capacity(space).teams_at_once, 64);
    for (;; bands.width /= 2) {
      bands.staged = Panel<Space, T, true>::scratch_bytes(bands.teams, bands.width, bands.rows) <=
                     device::scratch_bytes;
      if (bands.staged || bands.width == 2 * column_group) return bands;
    }
  }
}

// Where each part of the workspace starts, in bytes.
template <class T>
struct Layout {
  Layout(Index order, const Bands& bands)
      // An odd number of 128-byte lines, so that the columns of a panel share no cache set.
      : stride((ceil_div(order, line) | 1) * line),
        columns(round_up(order, column_group)),
        mailbox_words(Mailbox<T>::word_count(bands.teams, bands.width)) {
    const Index half = order / 2 + bands.width;
    const auto take = [&](Index size) { return std::exchange(bytes, bytes + round_up(size, 256)); };
    take(stride * (columns + 2) * Index{sizeof(T)});  // the matrix, and two columns for Panel
    pivot_block = take(half * half * Index{sizeof(T)});
    pivot_rows = take(order * Index{sizeof(int)});
    mailbox = take(mailbox_words * Index{sizeof(std::uint64_t)});
  }

  static constexpr Index line = 128 / sizeof(T);
  Index stride, columns, mailbox_words;
  Index pivot_block = 0, pivot_rows = 0, mailbox = 0, bytes = 0;
};

// nvcc allows a device lambda only in a public member.
template <class Space, class T>
struct Elimination {
  Elimination(const Space& instance, Index n, std::byte* workspace)
      : space(instance),
        order(n),
        bands(choose_bands<Space, T>(space, n)),
        layout(n, bands),
        work(reinterpret_cast<T*>(workspace), layout.stride, layout.columns + 2),
        pivot_block(reinterpret_cast<T*>(workspace + layout.pivot_block)),
        pivot_rows(reinterpret_cast<int*>(workspace + layout.pivot_rows)),
        mailbox(reinterpret_cast<std::uint64_t*>(workspace + layout.mailbox)) {}

  void load(Matrix<Space, const T> a) const {
    const auto to = work;
    const Index n = order;
    const Index flags = layout.columns;
    for_each_element(
        space, "oxbench::invert::load", n, flags + 1,
        KOKKOS_LAMBDA(Index i, Index j) { to(i, j) = j < n ? a(i, j) : T(j == flags); });
    auto* const words = mailbox;
    Kokkos::parallel_for(
        "oxbench::invert::clear_mailbox", RangePolicy<Space>(space, 0, layout.mailbox_words),
        KOKKOS_LAMBDA(Index i) { words[i] = 0; });
  }

  // Leaves in these columns what their elimination does to any other: see `apply`.
  void eliminate(Index begin, Index end) const {
    if (end - begin <= bands.width) {
      if constexpr (!runs_on_host<Space>) {
        if (bands.staged) return eliminate_panel<true>(int(begin), int(end));
      }
      return eliminate_panel<false>(int(begin), int(end));
    }
    const Index middle = begin + round_up((end - begin + 1) / 2, bands.width);
    eliminate(begin, middle);
    apply({begin, middle}, {middle, end});
    eliminate(middle, end);
    apply({middle, end}, {begin, middle});
  }

  template <bool staged>
  void eliminate_panel(int begin, int end) const {
    using Kernel = Panel<Space, T, staged>;
    using Policy = Kokkos::TeamPolicy<Space, Kokkos::LaunchBounds<panel_threads * panel_lanes, 1>>;
    const Mailbox<T> box{mailbox, int(bands.teams), int(round_up(end - begin, column_group))};
    Policy policy = runs_on_host<Space> ? Policy(space, box.teams, 1)
                                        : Policy(space, box.teams, panel_threads, panel_lanes);
    policy.set_chunk_size(1);  // no thread may get two teams
    policy.set_scratch_size(
        0, Kokkos::PerTeam(Kernel::scratch_bytes(bands.teams, bands.width, bands.rows)));
    Kokkos::parallel_for(
        "oxbench::invert::panel", policy,
        Kernel{column(begin), layout.stride, column(layout.columns), column(layout.columns + 1),
               pivot_rows, box, int(order), int(bands.rows), begin, end});
  }

  // Carries the elimination of the columns `done` over to the columns `other`: their pivot rows
  // are taken out, and `done` times those rows is added.
  void apply(std::pair<Index, Index> done, std::pair<Index, Index> other) const {
    const Index depth = done.second - done.first;
    const Index count = other.second - other.first;
    const std::pair<Index, Index> rows(0, order);
    const Matrix<Space, T> target = Kokkos::subview(work, rows, other);
    const Matrix<Space, T> taken =
        Kokkos::subview(Matrix<Space, T>(pivot_block, round_up(depth, column_group), count),
                        std::pair<Index, Index>(0, depth), Kokkos::ALL);
    const int* const pivots = pivot_rows + done.first;
    for_each_element(
        space, "oxbench::invert::take_pivot_rows", depth, count, KOKKOS_LAMBDA(Index i, Index j) {
          taken(i, j) = target(pivots[i], j);
          target(pivots[i], j) = 0;
        });
    kernels::gemm(space, 1, Matrix<Space, T>(Kokkos::subview(work, rows, done)), taken, 1, target);
  }

  // Makes all the exchanges of rows, and of columns, that pivoting has called for.
  void store(Matrix<Space, T> inverse) const {
    const auto from = work;
    const int* const pivots = pivot_rows;
    for_each_element(
        space, "oxbench::invert::store", order, order,
        KOKKOS_LAMBDA(Index i, Index j) { inverse(i, pivots[j]) = from(pivots[i], j); });
  }

  T* column(Index j) const { return work.data() + j * layout.stride; }

  const Space& space;
  Index order;
  Bands bands;
  Layout<T> layout;
  Matrix<Space, T> work;
  T* pivot_block;
  int* pivot_rows;
  std::uint64_t* mailbox;
};

}  // namespace
}  // namespace detail

template <class Space, class T>
std::size_t invert_workspace_bytes(const Space& space, Index order) {
  return detail::Layout<T>(order, detail::choose_bands<Space, T>(space, order)).bytes;
}

template <class Space, class T>
void invert(const Space& space, Matrix<Space, const T> a, Matrix<Space, T> inverse,
            Vector<Space, std::byte> workspace) {
  const std::size_t order = a.extent(0);
  if (a.extent(1) != order || inverse.extent(0) != order || inverse.extent(1) != order) {
    throw std::invalid_argument("invert: the matrices must be square, and of one order");
  }
  if (Index(order) > detail::largest_order)
    throw std::invalid_argument("invert: the order is too large");
  if (workspace.size() < invert_workspace_bytes<Space, T>(space, Index(order))) {
    throw std::invalid_argument("invert: the workspace is too small");
  }
  if (order == 0) return;
  const auto lock = detail::lock_for_scratch(space);
  const detail::Elimination<Space, T> elimination(space, Index(order), workspace.data());
  elimination.load(a);
  elimination.eliminate(0, Index(order));
  elimination.store(inverse);
}

#define OXBENCH_INSTANTIATE(Space, T)                                                    \
  template std::size_t invert_workspace_bytes<Space, T>(const Space&, Index);            \
  template void invert<Space, T>(const Space&, Matrix<Space, const T>, Matrix<Space, T>, \
                                 Vector<Space, std::byte>);
#define OXBENCH_ON_SPACE(Space) OXBENCH_INSTANTIATE(Space, double) OXBENCH_INSTANTIATE(Space, float)
OXBENCH_FOR_SPACES(OXBENCH_ON_SPACE)
#undef OXBENCH_ON_SPACE
#undef OXBENCH_INSTANTIATE

}  // namespace oxbench::kernels
