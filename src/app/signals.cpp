#include "app/signals.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <stdexcept>

#include "parallel/job.hpp"
#include "results/console.hpp"

namespace oxbench {
namespace {

// A handler may do little more than write to a pipe. Zero tells the watcher to end.
std::array<int, 2> signal_pipe = {-1, -1};

void send_to_watcher(int signal) {
  const int interrupted_errno = errno;
  const auto byte = static_cast<char>(signal);
  [[maybe_unused]] const auto written = write(signal_pipe[1], &byte, 1);
  errno = interrupted_errno;
}

[[noreturn]] void save_and_exit(Store* store, int signal) {
  if (store != nullptr) {
    save_before_ending(store, strsignal(signal));
  } else {
    // A launcher kills all ranks once one has ended: let rank 0 save first.
    std::this_thread::sleep_for(std::chrono::seconds(2));
  }
  std::_Exit(128 + signal);
}

void watch(Store* store, const std::function<void()>& on_signal) {
  // Longer than the recorder's interval, so that most saves fall between cases, outside any timing.
  constexpr double longest_wait_s = 4;
  try {
    for (pollfd signals{signal_pipe[0], POLLIN, 0};;) {
      char signal = 0;
      if (poll(&signals, 1, 1000) > 0 && read(signals.fd, &signal, 1) == 1) {
        if (signal == 0) return;
        on_signal();
        save_and_exit(store, signal);
      }
      if (store != nullptr) store->save_if_older(longest_wait_s);
    }
  } catch (const std::exception& error) {
    tell(std::string("oxbench: ") + error.what());
    std::_Exit(1);
  }
}

}  // namespace

void save_before_ending(Store* store, const std::string& cause) {
  if (store == nullptr) return tell("oxbench: " + cause);
  try {
    tell(fmt::format("oxbench: {}. The finished cases are in {}; --resume measures the rest.",
                     cause, store->save_for_good().string()));
  } catch (const std::exception& error) {
    tell(fmt::format("oxbench: {}; {}", cause, error.what()));
  }
}

void Watcher::catch_signals() {
  if (mpi_is_simulated()) return;
  if (pipe(signal_pipe.data()) != 0) throw std::runtime_error(std::strerror(errno));
  for (const int signal : {SIGINT, SIGTERM, SIGUSR1}) std::signal(signal, send_to_watcher);
  if (std::signal(SIGHUP, send_to_watcher) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // nohup
}

// A simulator's ranks share one process, and its clock cannot be read from another thread.
Watcher::Watcher(Store* store, std::function<void()> on_signal) {
  if (!mpi_is_simulated()) thread_ = std::thread(watch, store, std::move(on_signal));
}

Watcher::~Watcher() {
  if (!thread_.joinable()) return;
  send_to_watcher(0);
  thread_.join();
}

}  // namespace oxbench
