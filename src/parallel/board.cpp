#include "parallel/board.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <fstream>
#include <iterator>

namespace oxbench {
namespace {

namespace fs = std::filesystem;

std::string contents_of(const fs::path& path) {
  std::ifstream file(path);
  return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace

Board::Board(const Communicator& world, const fs::path& file)
    : rank_(world.rank()), watched_rank_((rank_ + world.size() - 1) % world.size()) {
  if (world.size() == 1 || mpi_is_simulated()) return;
  if (rank_ == 0) {
    folder_ = fs::absolute(file).replace_filename(fmt::format(".oxbench-{}-{}", host_, getpid()));
    remove();  // that of a killed process with the same number
    std::error_code ignored;
    fs::create_directories(folder_ / "messages", ignored);
  }
  folder_ = world.broadcast(folder_.string());
  beat();
  world.barrier();
  if (world.min(double(!watched_beat().empty())) > 0) return;
  remove();
  folder_.clear();
}

// Under another name first, so that a reader sees all of it or nothing.
bool Board::write(const fs::path& name, const std::string& text) const {
  if (!is_shared()) return false;
  const fs::path draft = folder_ / (name.filename().string() + ".draft");
  if (!(std::ofstream(draft) << text << std::flush)) return false;
  std::error_code error;
  fs::rename(draft, folder_ / name, error);
  return !error;
}

void Board::beat() { write(std::to_string(rank_), fmt::format("{} {}", host_, ++beats_)); }

std::string Board::watched_beat() const {
  return is_shared() ? contents_of(folder_ / std::to_string(watched_rank_)) : "";
}

bool Board::post(const std::string& message) {
  return write(fmt::format("messages/{}-{}", rank_, ++posts_), message);
}

std::vector<std::string> Board::collect() {
  std::vector<std::string> messages;
  if (!is_shared() || rank_ != 0) return messages;
  std::error_code error;
  for (fs::directory_iterator each(folder_ / "messages", error), end; !error && each != end;
       each.increment(error)) {
    std::string text = contents_of(each->path());
    if (!text.empty() && fs::remove(each->path(), error)) messages.push_back(std::move(text));
  }
  return messages;
}

void Board::remove() {
  std::error_code ignored;
  if (is_shared() && rank_ == 0) fs::remove_all(folder_, ignored);
}

}  // namespace oxbench
