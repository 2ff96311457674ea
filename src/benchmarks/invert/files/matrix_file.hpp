#pragma once

#include <filesystem>
#include <string>

#include "matrix.hpp"
#include "text.hpp"

namespace oxbench {

// In whichever format the contents are. Throws InputError, naming the file.
LoadedMatrix read_matrix(const std::filesystem::path& path, const ReadOptions& options);

// Gives a matrix's bytes in the format that the file's name asks for. Throws InputError if there is
// none.
using Encoder = std::function<std::string(const SquareMatrix&, Type)>;
Encoder encoder_for(const std::filesystem::path& path);

}  // namespace oxbench
