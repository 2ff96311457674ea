// Whole files, read and written in one go.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

namespace oxbench {

// Throws InputError, naming the file, if it cannot be read or is longer than `most_bytes`.
std::string read_file(const std::filesystem::path& path, std::size_t most_bytes);

// Where writing to `path` leads, whether or not a file is there yet. Throws InputError for a loop.
std::filesystem::path follow_links(const std::filesystem::path& path);

enum class IfExists { replace, keep };

// Writes a temporary file beside `path` and renames it, so that whenever the program dies, `path`
// is either as it was or complete. Permissions and symbolic links stay as they were. Returns false
// if it kept an existing file.
bool write_atomically(const std::filesystem::path& path, const std::string& contents,
                      IfExists if_exists = IfExists::replace);

}  // namespace oxbench
