#include "results/atomic_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <stdexcept>

#include "model/errors.hpp"
#include "model/text.hpp"
#include "parallel/job.hpp"

namespace oxbench {
namespace {

namespace fs = std::filesystem;

struct Close {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Close>;

// A new file with the owner, group and mode of `model`, if that exists, as far as the user's rights
// and the file system allow. It is private until it has them.
File create_like(const fs::path& path, const fs::path& model) {
  struct stat old {};
  const bool has_model = stat(model.c_str(), &old) == 0;
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL, has_model ? 0600 : 0666);
  if (file < 0) return nullptr;
  if (has_model) {
    const bool same_group =
        fchown(file, old.st_uid, old.st_gid) == 0 || fchown(file, uid_t(-1), old.st_gid) == 0;
    // Another group gets no more than everyone else had.
    fchmod(file, old.st_mode & (same_group ? 0777U : 0707U | (old.st_mode & 07U) << 3U));
  }
  return File(fdopen(file, "wb"));
}

bool write_durably(const File& file, const std::string& contents) {
  return file && std::fwrite(contents.data(), 1, contents.size(), file.get()) == contents.size() &&
         std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0;
}

}  // namespace

std::string read_file(const fs::path& path, std::size_t most_bytes) {
  const File file(std::fopen(path.c_str(), "rb"));
  std::string contents;
  std::array<char, std::size_t{1} << 16U> block{};
  while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    contents.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    if (contents.size() > most_bytes) {
      throw InputError(fmt::format("{} is larger than the limit of {}", path.string(),
                                   bytes_text(double(most_bytes))));
    }
  }
  if (!file || std::ferror(file.get()) != 0) {
    throw InputError(fmt::format("cannot read {}: {}", path.string(), std::strerror(errno)));
  }
  return contents;
}

fs::path follow_links(const fs::path& path) {
  constexpr int most_links = 40;  // as in Linux
  fs::path target = path;
  std::error_code ignored;
  for (int links = 0; fs::is_symlink(target, ignored); ++links) {
    if (links == most_links) {
      throw InputError(fmt::format("cannot write {}: {}", path.string(), std::strerror(ELOOP)));
    }
    target = target.parent_path() / fs::read_symlink(target);
  }
  return target;
}

bool write_atomically(const fs::path& path, const std::string& contents, IfExists if_exists) {
  // Renaming would replace a link instead of its file, or a device such as /dev/null.
  std::error_code ignored;
  const bool exists = fs::exists(path, ignored);
  if (exists && !fs::is_regular_file(path)) {
    throw std::runtime_error(fmt::format("cannot write {}: it is not a plain file", path.string()));
  }
  const fs::path target = follow_links(path);
  const fs::path temporary =
      target.parent_path() / fmt::format(".oxbench-{}-{}.tmp", host_name(), getpid());

  fs::remove(temporary, ignored);  // of a killed process that had the same number
  bool kept = false;
  bool fine = write_durably(create_like(temporary, target), contents);
  if (fine && if_exists == IfExists::keep) {
    // Of two jobs, only one can make the link. Without hard links, the earlier test of `exists`
    // decides.
    const bool linked = link(temporary.c_str(), target.c_str()) == 0;
    kept = !linked && (errno == EEXIST || exists);
    if (!linked && !kept) fine = std::rename(temporary.c_str(), target.c_str()) == 0;
  } else if (fine) {
    fine = std::rename(temporary.c_str(), target.c_str()) == 0;
  }
  const int error = errno;
  fs::remove(temporary, ignored);
  if (!fine) {
    throw std::runtime_error(
        fmt::format("cannot write {}: {}", path.string(), std::strerror(error)));
  }
  return !kept;
}

}  // namespace oxbench
