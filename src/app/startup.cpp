// Explains the two ways in which the program can fail before main.
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include <csignal>
#include <string_view>

#include "app/signals.hpp"

namespace oxbench {
namespace {

[[noreturn]] void stop(std::string_view text) {
  [[maybe_unused]] const auto written = write(STDERR_FILENO, text.data(), text.size());
  _exit(1);
}

void explain_illegal_instruction(int /*signal*/) {
  stop(
      "oxbench: this processor lacks an instruction that the program was built for.\n"
      "Build on the node that will run it, or name its processor with -DOXBENCH_CPU_ARCH.\n");
}

// As it is loaded, OpenBLAS maps a buffer for each thread, and tries for ever if it cannot.
[[maybe_unused]] void stop_if_out_of_address_space(int /*signal*/) {
  constexpr std::size_t bytes = std::size_t{160} << 20U;
  void* const room =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (room == MAP_FAILED) {
    stop(
        "oxbench: the libraries cannot start within the limit on virtual memory (ulimit -v or "
        "-d).\n"
        "Raise the limit, or set OMP_NUM_THREADS=1, since BLAS takes a buffer for each thread.\n");
  }
  munmap(room, bytes);
}

void on_processor_time(time_t seconds, void (*handler)(int)) {
  const itimerval period{{seconds, 0}, {seconds, 0}};
  setitimer(ITIMER_PROF, &period, nullptr);
  std::signal(SIGPROF, handler);
}

// The timer is used only under such a limit, since a profiler may need it.
bool memory_is_limited() {
  rlimit all{};
  rlimit data{};
  getrlimit(RLIMIT_AS, &all);
  getrlimit(RLIMIT_DATA, &data);
  return all.rlim_cur != RLIM_INFINITY || data.rlim_cur != RLIM_INFINITY;
}

#ifndef OXBENCH_SIMGRID  // which loads the program as a library, and a library has no such hook
void before_libraries(int /*argc*/, char** /*argv*/, char** /*environment*/) {
  if (memory_is_limited()) on_processor_time(1, stop_if_out_of_address_space);
}
__attribute__((section(".preinit_array"), used)) auto* const preinit = &before_libraries;
#endif

// Before other static initialisers, which may already use such instructions.
__attribute__((constructor(101))) void after_libraries() {
  if (memory_is_limited()) on_processor_time(0, SIG_DFL);
  std::signal(SIGILL, explain_illegal_instruction);
}

}  // namespace

// It is defined here so that its call makes the linker take this file, and its hooks, from the
// static library.
void ignore_write_signals() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

}  // namespace oxbench
