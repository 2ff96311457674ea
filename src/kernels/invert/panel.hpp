// Gauss-Jordan elimination of a few columns, in place. Each team keeps a band of the rows, and no
// row ever moves: a pivot row is only marked as used.
#pragma once

#include "../views.hpp"
#include "mailbox.hpp"

namespace oxbench::kernels::detail {

// Columns that a thread updates together, so that their loads overlap. A panel is whole groups.
inline constexpr int column_group = 4;

// A GPU team has this many threads, each of this many lanes. A host team is one thread.
inline constexpr int panel_threads = 8;
inline constexpr int panel_lanes = device::vector_lanes;

// If `staged`, a team works on a copy of its band in scratch.
template <class Space, class T, bool staged>
struct Panel {
  using Team = typename Kokkos::TeamPolicy<Space>::member_type;
  using Offset = std::conditional_t<staged, int, Index>;

  T* columns;  // the first of mailbox.width
  Index stride;
  T* unused;       // for each row, 1 until it has been a pivot
  T* multipliers;  // for each row
  int* pivot_rows;
  Mailbox<T> mailbox;
  int order;
  int band_rows;
  int first_column, end_column;

  static std::size_t scratch_bytes(Index teams, Index width, Index band_rows) {
    const Index band = staged ? band_rows * (width + 2) : 0;
    return (teams + 1) * sizeof(Candidate) + (width + band) * sizeof(T);  // + 1 to align
  }

  KOKKOS_FUNCTION void operator()(const Team& team) const {
#ifdef __CUDA_ARCH__
    // Lets the compiler unroll Kokkos' vector loops and shuffles: a quarter of a step's time.
    __builtin_assume(blockDim.x == panel_lanes);
    __builtin_assume(blockDim.y == panel_threads);
    __builtin_assume(blockDim.z == 1);
#endif
    const Band band = load(team);
    for (int step = first_column; step < end_column; ++step) {
      propose_pivot(team, band, step);
      fetch_pivot_row(team, band, step);
      eliminate(team, band, step);
    }
    if constexpr (staged) store(team, band);
  }

 private:
  struct Band {
    int first_row, rows;
    T* data;
    Offset stride;
    T *unused, *multipliers, *pivot_row;
    Candidate* candidates;

    KOKKOS_FORCEINLINE_FUNCTION T& operator()(int i, int c) const { return data[i + c * stride]; }
  };

  template <class Action>
  KOKKOS_FORCEINLINE_FUNCTION static void spread(const Team& team, int count, const Action& act) {
    Kokkos::parallel_for(Kokkos::TeamVectorRange(team, count), act);
  }

  template <class Action>
  KOKKOS_FORCEINLINE_FUNCTION static void spread(const Team& team, int rows, int count,
                                                 const Action& act) {
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team, count), [&](int c) {
      Kokkos::parallel_for(Kokkos::ThreadVectorRange(team, rows), [&](int i) { act(i, c); });
    });
  }

  // Each thread works this out for itself, which spares a barrier.
  template <class CandidateAt>
  KOKKOS_FORCEINLINE_FUNCTION static Candidate highest(const Team& team, int count,
                                                       const CandidateAt& at) {
    Candidate best = 0;
    Kokkos::parallel_reduce(
        Kokkos::ThreadVectorRange(team, count),
        [&](int i, Candidate& so_far) {
          const Candidate next = at(i);
          so_far = next > so_far ? next : so_far;
        },
        Kokkos::Max<Candidate>(best));
    return best;
  }

  KOKKOS_FORCEINLINE_FUNCTION Band load(const Team& team) const {
    const int first_row = team.league_rank() * band_rows;
    const int rows = order - first_row < band_rows ? order - first_row : band_rows;
    const int elements = mailbox.width + (staged ? band_rows * (mailbox.width + 2) : 0);
    auto* const candidates = static_cast<Candidate*>(team.team_shmem().get_shmem_aligned(
        mailbox.teams * sizeof(Candidate) + elements * sizeof(T), sizeof(Candidate)));
    T* const pivot_row = reinterpret_cast<T*>(candidates + mailbox.teams);
    if constexpr (staged) {
      T* const flags = pivot_row + mailbox.width;
      const Band band{first_row, rows,      flags + 2 * band_rows,
                      band_rows, flags,     flags + band_rows,
                      pivot_row, candidates};
      spread(team, rows, [&](int i) { flags[i] = unused[first_row + i]; });
      spread(team, rows, mailbox.width / column_group, [&](int i, int group) {
        const int c = group * column_group;
        T values[column_group];
        for (int g = 0; g < column_group; ++g)
          values[g] = columns[first_row + i + (c + g) * stride];
        for (int g = 0; g < column_group; ++g) band(i, c + g) = values[g];
      });
      team.team_barrier();
      return band;
    } else {
      return {first_row,           rows,
              columns + first_row, stride,
              unused + first_row,  multipliers + first_row,
              pivot_row,           candidates};
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(const Team& team, const Band& band) const {
    spread(team, band.rows, [&](int i) { unused[band.first_row + i] = band.unused[i]; });
    spread(team, band.rows, mailbox.width,
           [&](int i, int c) { columns[band.first_row + i + c * stride] = band(i, c); });
  }

  // A team posts its whole candidate row, so that the winner need not be asked for it.
  KOKKOS_FORCEINLINE_FUNCTION void propose_pivot(const Team& team, const Band& band,
                                                 int step) const {
    const Candidate best = highest(team, band.rows, [&](int i) {
      return make_candidate(band(i, step - first_column), band.first_row + i) &
             -Candidate(band.unused[i] != 0);
    });
    spread(team, mailbox.width, [&](int c) {
      if (c == 0) mailbox.post_candidate(step, team.league_rank(), best);
      if (best != 0) {
        mailbox.post(step, team.league_rank(), c, band(row_of(best) - band.first_row, c));
      }
    });
  }

  // Moves the pivot's row and column out of the band, leaving zeros for `eliminate` to fill.
  KOKKOS_FORCEINLINE_FUNCTION void fetch_pivot_row(const Team& team, const Band& band,
                                                   int step) const {
    spread(team, mailbox.teams,
           [&](int t) { band.candidates[t] = mailbox.await_candidate(step, t); });
    team.team_barrier();
    const int row = row_of(highest(team, mailbox.teams, [&](int t) { return band.candidates[t]; }));
    const int owner = row / band_rows;
    const int own_row = row - band.first_row;
    const int column = step - first_column;
    spread(team, mailbox.width, [&](int c) {
      band.pivot_row[c] = mailbox.await(step, owner, c);
      if (owner != team.league_rank()) return;
      if (c != column) {
        band(own_row, c) = 0;
      } else {
        band.unused[own_row] = 0;
        pivot_rows[step] = row;
      }
    });
    spread(team, band.rows, [&](int i) {
      const T value = band(i, column);
      band.multipliers[i] = i == own_row ? T(-1) : value;
      band(i, column) = 0;
    });
    team.team_barrier();
  }

  KOKKOS_FORCEINLINE_FUNCTION void eliminate(const Team& team, const Band& band, int step) const {
    const int column = step - first_column;
    const T reciprocal = 1 / band.pivot_row[column];
    Kokkos::parallel_for(
        Kokkos::TeamThreadRange(team, mailbox.width / column_group), [&](int group) {
          const int c = group * column_group;
          T factors[column_group];
          for (int g = 0; g < column_group; ++g) {
            factors[g] = c + g == column ? reciprocal : band.pivot_row[c + g] * reciprocal;
          }
          Kokkos::parallel_for(Kokkos::ThreadVectorRange(team, band.rows), [&](int i) {
            T values[column_group];
            for (int g = 0; g < column_group; ++g) {
              values[g] = band(i, c + g) - band.multipliers[i] * factors[g];
            }
            for (int g = 0; g < column_group; ++g) band(i, c + g) = values[g];
          });
        });
    team.team_barrier();
  }
};

}  // namespace oxbench::kernels::detail
