// Conjugate gradients, as an application has them. Nothing here knows of oxbench.
#pragma once

#include <Kokkos_Core.hpp>
#include <functional>
#include <limits>

template <class Space, class T>
using Vector = Kokkos::View<T*, Space>;

template <class Space, class T>
struct Csr {
  Vector<Space, int> offsets, columns;
  Vector<Space, T> values;
};

// y = A x. On a CPU, a thread takes whole rows.
template <class Space, class T>
void multiply_by_threads(const Space& space, Csr<Space, T> a, Vector<Space, T> x,
                         Vector<Space, T> y) {
  Kokkos::parallel_for(
      "cg::spmv", Kokkos::RangePolicy<Space>(space, 0, y.size()), KOKKOS_LAMBDA(int row) {
        T sum = 0;
        for (int e = a.offsets(row); e < a.offsets(row + 1); ++e)
          sum += a.values(e) * x(a.columns(e));
        y(row) = sum;
      });
}

// On a GPU, neighbouring lanes share a row, so that they read neighbouring entries.
template <class Space, class T>
void multiply_by_lanes(const Space& space, Csr<Space, T> a, Vector<Space, T> x,
                       Vector<Space, T> y) {
  using Teams = Kokkos::TeamPolicy<Space>;
  const int rows = y.extent_int(0), mean_length = a.values.extent_int(0) / rows;
  int lanes = 1;
  while (lanes < int(Teams::vector_length_max()) && 8 * lanes < mean_length) lanes *= 2;
  const int rows_per_team = 256 / lanes;
  Kokkos::parallel_for(
      "cg::spmv", Teams(space, (rows - 1) / rows_per_team + 1, rows_per_team, lanes),
      KOKKOS_LAMBDA(const typename Teams::member_type& team) {
        const int row = team.league_rank() * rows_per_team + team.team_rank();
        if (row >= rows) return;
        const int begin = a.offsets(row), length = a.offsets(row + 1) - begin;
        T sum = 0;
        Kokkos::parallel_reduce(
            Kokkos::ThreadVectorRange(team, length),
            [&](int e, T& part) { part += a.values(begin + e) * x(a.columns(begin + e)); }, sum);
        Kokkos::single(Kokkos::PerThread(team), [&] { y(row) = sum; });
      });
}

template <class Space, class T>
void multiply(const Space& space, Csr<Space, T> a, Vector<Space, T> x, Vector<Space, T> y) {
  if constexpr (Kokkos::SpaceAccessibility<Space, Kokkos::HostSpace>::accessible) {
    multiply_by_threads(space, a, x, y);
  } else {
    multiply_by_lanes(space, a, x, y);
  }
}

// The dot products stay in the device's memory, so the host never waits for one. They are summed in
// double, since a float loses most digits of a sum of millions.
template <class Space, class T>
struct CgWorkspace {
  using Scalar = Kokkos::View<double, Space>;
  Vector<Space, T> r, p, q;  // the residual, the direction, and A p
  Scalar bb{"cg::bb"}, pq{"cg::pq"}, rr[2] = {Scalar("cg::rr"), Scalar("cg::rr")};
};

// Takes `iterations` steps from x = 0 towards A x = b. `apply(p, q)` starts q = A p on `space`.
// It is a std::function, since nvcc allows no lambda's type in the template around a KOKKOS_LAMBDA.
template <class Space, class T>
void solve(const Space& space, const std::function<void(Vector<Space, T>, Vector<Space, T>)>& apply,
           Vector<Space, T> b, Vector<Space, T> x, const CgWorkspace<Space, T>& work,
           int iterations) {
  const Kokkos::RangePolicy<Space> rows(space, 0, b.size());
  const auto r = work.r, p = work.p, q = work.q;
  const auto bb = work.bb, pq = work.pq;
  const double epsilon = std::numeric_limits<T>::epsilon(), converged = epsilon * epsilon;

  Kokkos::parallel_reduce(
      "cg::start", rows,
      KOKKOS_LAMBDA(int i, double& sum) {
        x(i) = 0;
        r(i) = p(i) = b(i);
        sum += double(b(i)) * b(i);
      },
      bb);
  for (int step = 0; step < iterations; ++step) {
    const auto rr = step == 0 ? bb : work.rr[step % 2], next_rr = work.rr[(step + 1) % 2];
    apply(p, q);
    Kokkos::parallel_reduce(
        "cg::dot", rows, KOKKOS_LAMBDA(int i, double& sum) { sum += double(p(i)) * q(i); }, pq);
    // After convergence, the steps do the same work but change nothing. Or r would underflow.
    Kokkos::parallel_reduce(
        "cg::update", rows,
        KOKKOS_LAMBDA(int i, double& sum) {
          const T alpha = rr() > converged * bb() ? T(rr() / pq()) : 0;
          x(i) += alpha * p(i);
          r(i) -= alpha * q(i);
          sum += double(r(i)) * r(i);
        },
        next_rr);
    Kokkos::parallel_for(
        "cg::direction", rows, KOKKOS_LAMBDA(int i) {
          const T beta = rr() > converged * bb() ? T(next_rr() / rr()) : 0;
          p(i) = r(i) + beta * p(i);
        });
  }
}
