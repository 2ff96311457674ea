#include "results/console.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "machine/environment.hpp"
#include "model/text.hpp"

namespace oxbench {
namespace {

std::atomic<bool> progress_shown = false;
std::atomic<int> output_errno = 0;

void clear_progress() {
  if (progress_shown.exchange(false)) std::fputs("\r\033[K", stderr);
}

}  // namespace

void print(const std::string& text) {
  clear_progress();
  const bool written = std::fputs(text.c_str(), stdout) >= 0 && std::fflush(stdout) == 0;
  if (!written && errno != EPIPE) output_errno = errno;
}

std::string output_error() { return output_errno != 0 ? std::strerror(output_errno) : ""; }

void tell(const std::string& line) {
  std::string shown;
  for (std::size_t begin = 0; begin <= line.size();) {
    const std::size_t end = std::min(line.find("\n  ", begin), line.size());
    shown += visible(line.substr(begin, end - begin)) + '\n';
    begin = end + 1;
  }
  clear_progress();
  std::fputs(shown.c_str(), stderr);
}

void warn(const std::string& line) { tell("oxbench: warning: " + line); }

void show_progress(const std::string& line) {
  // A launcher's pseudo-terminal, which leads to a log, has no width.
  winsize window{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) != 0 || window.ws_col == 0) return;
  if (variable("TERM") == "dumb") return;
  clear_progress();
  std::fputs(visible(line).substr(0, window.ws_col - 1).c_str(), stderr);
  progress_shown = true;
}

}  // namespace oxbench
