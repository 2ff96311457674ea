// A GPU's fastest tiles read 16 aligned bytes at a time. An A or B of odd height is first copied
// into one with padded columns, where that costs less than narrow reads would.
#pragma once

#include <array>

#include "gpu/layouts.hpp"
#include "tiling.hpp"
#include "workspace.hpp"

namespace oxbench::kernels::detail::blocked {

struct PaddedCopies {
  static constexpr const char* label = "oxbench::gemm::padded_copies";
  static constexpr std::size_t bytes = std::size_t{128} << 20U;
};

// High columns start on cache lines.
template <class T>
Index padded_stride(Index rows) {
  return round_up(rows, widest<T> * (rows > 256 ? 8 : 1));
}

// Zero if the matrix can be read as it is.
template <class T>
Index padded_size(const Columns<const T>& matrix, Index rows, Index cols) {
  return width_of(matrix, rows) == widest<T> ? 0 : padded_stride<T>(rows) * cols;
}

template <class T>
std::size_t padded_bytes(const Product<T>& p) {
  return sizeof(T) * (padded_size(p.a, p.m, p.k) + padded_size(p.b, p.k, p.n));
}

template <class T>
bool padding_fits(const Product<T>& product) {
  return padded_bytes(product) <= PaddedCopies::bytes;
}

template <class T>
double padding_cost(const Product<T>& product, const TileModel& model, int units) {
  const Prices& prices = model.prices;
  return prices.per_launch + prices.per_padded_byte * double(padded_bytes(product)) / units;
}

// Cuts the longest side in two.
template <class T>
std::array<Product<T>, 2> halves(const Product<T>& whole) {
  Product<T> first = whole;
  Product<T> second = whole;
  const auto cut = [&](Index Product<T>::*side) {
    first.*side = round_up(whole.*side / 2, 256);
    second.*side -= first.*side;
    return first.*side;
  };
  Index i = 0, j = 0, p = 0;
  if (whole.k > whole.m && whole.k > whole.n) {
    p = cut(&Product<T>::k);
    second.beta = 1;
  } else if (whole.m > whole.n) {
    i = cut(&Product<T>::m);
  } else {
    j = cut(&Product<T>::n);
  }
  second.a = whole.a.from(i, p);
  second.b = whole.b.from(p, j);
  second.c = whole.c.from(i, j);
  return {first, second};
}

// Copies A and then B, a run to each thread, with zeros below their last rows.
template <class T>
struct Pad {
  using Piece = Run<T, widest<T>>;
  struct Source {
    Columns<const T> matrix;
    unsigned rows, runs_per_column;  // the copies are small, and 32-bit division is much faster
  };
  Source a, b;
  unsigned runs_of_a;
  Piece* copies;

  KOKKOS_FUNCTION void operator()(Index index) const {
    const bool of_a = index < runs_of_a;
    const Source source = of_a ? a : b;
    const unsigned run = static_cast<unsigned>(index) - (of_a ? 0 : runs_of_a);
    const unsigned top = run % source.runs_per_column * widest<T>;
    const T* const from = &source.matrix(top, run / source.runs_per_column);
    Piece piece;
    OXBENCH_UNROLL
    for (int i = 0; i < widest<T>; ++i) piece.at[i] = top + i < source.rows ? from[i] : T{};
    copies[index] = piece;
  }
};

// The same product, from copies that last until the next call on this instance.
template <class Space, class T>
Product<T> padded(const Space& space, Product<T> product) {
  T* const copies = static_cast<T*>(workspace<PaddedCopies>(space));
  Index used = 0;
  const auto replace = [&](Columns<const T>& matrix, Index rows, Index cols) {
    const Index size = padded_size(matrix, rows, cols);
    const Index stride = padded_stride<T>(rows);
    const typename Pad<T>::Source source{matrix, unsigned(rows), unsigned(stride / widest<T>)};
    if (size > 0) matrix = {copies + used, stride};
    used += size;
    return source;
  };
  Pad<T> pad{};
  pad.copies = reinterpret_cast<typename Pad<T>::Piece*>(copies);
  pad.a = replace(product.a, product.m, product.k);
  pad.runs_of_a = unsigned(used / widest<T>);
  pad.b = replace(product.b, product.k, product.n);
  static const std::string label = "oxbench::gemm::pad";
  Kokkos::parallel_for(label, RangePolicy<Space>(space, 0, used / widest<T>), pad);
  return product;
}

}  // namespace oxbench::kernels::detail::blocked
