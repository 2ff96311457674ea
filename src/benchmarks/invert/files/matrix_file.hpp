#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "matrix.hpp"
#include "text.hpp"

namespace oxbench {

// In whichever format the contents are. Throws InputError, naming the file.
LoadedMatrix read_matrix(const std::filesystem::path& path, const ReadOptions& options);

// The format that a file's name asks for.
class MatrixEncoding {
 public:
  // Throws InputError if it asks for one that cannot be written.
  explicit MatrixEncoding(const std::filesystem::path& path);

  std::string encode(const SquareMatrix& matrix, Type type) const;

 private:
  std::optional<TextFormat> text_;  // else HDF5
};

}  // namespace oxbench
