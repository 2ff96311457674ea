// Symmetric sparse matrices on the host, in compressed sparse rows (CSR).
#pragma once

#include <string>
#include <vector>

struct Matrix {
  std::vector<int> offsets{0};  // where each row starts, and where the last one ends
  std::vector<int> columns;
  std::vector<double> values;

  int rows() const { return int(offsets.size()) - 1; }
};

// The 27-point Laplacian on a cube, as in HPCG. It has edge^3 rows and (3 edge - 2)^3 entries.
Matrix laplacian(int edge);

// Reads a Matrix Market file in coordinate form. A pattern has no values, so it gives its graph's
// Laplacian plus the identity. Throws oxbench::InputError if the file is damaged, or if the matrix
// is not symmetric with a positive diagonal.
Matrix read_matrix_market(const std::string& path);
