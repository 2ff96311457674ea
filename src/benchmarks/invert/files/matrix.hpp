#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "../../../model/case.hpp"

namespace oxbench {

inline constexpr Index largest_matrix_order = 131072;

// Row by row, as most files have it.
struct SquareMatrix {
  Index order = 0;
  std::vector<double> values;

  double& operator()(Index row, Index column) { return values[row * order + column]; }
  double operator()(Index row, Index column) const { return values[row * order + column]; }
};

void transpose(SquareMatrix& matrix);

struct LoadedMatrix {
  SquareMatrix matrix;
  std::string origin;  // which part of the file it is, for the user to check
};

enum class DecimalMark { point, comma };
constexpr auto words(DecimalMark) { return std::array{"point", "comma"}; }

struct ReadOptions {
  std::optional<DecimalMark> decimal;  // of delimited text; by default the numbers show it
  std::string dataset;                 // of HDF5; by default the only matrix
  // Told the order before any memory is taken. Throws InputError to refuse it.
  std::function<void(Index order)> admit = [](Index) {};
};

// A matrix of this shape with room for its values, but none yet. Throws InputError if the shape is
// empty, not square, too large or not admitted.
SquareMatrix reserve_matrix(Index rows, Index columns, const ReadOptions& options);

}  // namespace oxbench
