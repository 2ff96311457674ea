#include "benchmarks/invert/files/matrix_file.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstring>
#include <fstream>

#include "benchmarks/invert/files/hdf5_matrix.hpp"
#include "model/errors.hpp"
#include "model/text.hpp"

namespace oxbench {
namespace {

namespace fs = std::filesystem;

std::string extension_of(const fs::path& path) { return lower_case(path.extension().string()); }

bool names_hdf5(const std::string& extension) { return extension == ".h5" || extension == ".hdf5"; }

bool names_matrix_market(const std::string& extension) {
  return extension == ".mtx" || extension == ".mm";
}

// The signature is at the start, or behind the header of a MATLAB 7.3 file.
bool has_hdf5_signature(const fs::path& path) {
  if (!fs::is_regular_file(path)) return false;  // a pipe can be read only once
  std::string start(520, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::streamsize(start.size()));
  const std::size_t place = start.find("\x89HDF\r\n\x1a\n");
  return place == 0 || place == 512;
}

}  // namespace

LoadedMatrix read_matrix(const fs::path& path, const ReadOptions& options) {
  std::ifstream in(path, std::ios::binary);
  if (!in || fs::is_directory(path)) {
    throw InputError(
        fmt::format("cannot read {}: {}", path.string(), std::strerror(in ? EISDIR : errno)));
  }
  try {
    const std::string extension = extension_of(path);
    if (names_hdf5(extension) || has_hdf5_signature(path)) return read_hdf5_matrix(path, options);
    if (!options.dataset.empty())
      throw InputError("--dataset is for HDF5 files, and this is not one");
    return read_text(in, options, names_matrix_market(extension));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", path.string(), error.what()));
  }
}

Encoder encoder_for(const fs::path& path) {
  const auto as = [](TextFormat format) {
    return [=](const SquareMatrix& matrix, Type type) { return to_text(matrix, type, format); };
  };
  const std::string extension = extension_of(path);
  if (names_hdf5(extension)) return to_hdf5;
  if (names_matrix_market(extension)) return as(TextFormat::matrix_market);
  if (extension == ".csv") return as(TextFormat::commas);
  if (extension == ".tsv") return as(TextFormat::tabs);
  if (extension == ".txt" || extension == ".dat" || extension.empty())
    return as(TextFormat::spaces);
  throw InputError(fmt::format("cannot write {}: end its name with .mtx, .h5, .csv, .tsv or .txt",
                               path.string()));
}

}  // namespace oxbench
