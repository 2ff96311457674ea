// How far the inverse of a user's matrix can be trusted. All of it takes O(n^2), in f64.
#pragma once

#include <vector>

#include "files/matrix.hpp"

namespace oxbench {

// Row i has been multiplied by 2^rows[i], and column j by 2^columns[j].
struct Equilibration {
  std::vector<int> rows, columns;
};

// Brings the largest element of each row and column near 1, which is exact. Then the units of a
// row cannot mislead the pivoting, or pass for singularity. Throws InputError if one is all zeros.
Equilibration equilibrate(SquareMatrix& matrix);

// Turns the scaled matrix and its inverse into the original one and its inverse.
void undo(const Equilibration& scaling, SquareMatrix& matrix, SquareMatrix& inverse);

// In the 1-norm. Infinite if the inverse is not finite.
double condition_number(const SquareMatrix& matrix, const SquareMatrix& inverse);

// An estimate of the smaller of ||XA - I|| and ||AX - I||, in the 2-norm. Either bounds the
// relative error of X, and both are at least 1 if A is singular.
double estimate_residual(const SquareMatrix& matrix, const SquareMatrix& inverse);

// Whether the residual is far above what rounding leaves at this condition number, if the elements
// keep their size during elimination.
bool shows_pivot_growth(double residual, double condition, Index order, Type type);

// Whether `type` holds every element, and the largest of each column with all its digits.
bool fits(const SquareMatrix& matrix, Type type);

}  // namespace oxbench
