#include "profile/child.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>

#include "results/console.hpp"

namespace oxbench::profile {
namespace {

// What this process was started with. Its libraries change both as they load: with OMP_PROC_BIND,
// OpenMP binds it to one core, which the program would inherit.
std::array<cpu_set_t, 8> inherited_cpus;
sigset_t inherited_ignored;

#ifndef OXBENCH_SIMGRID  // which loads the program as a library, and a library has no such hook
void note_inheritance(int /*argc*/, char** /*argv*/, char** /*environment*/) {
  sched_getaffinity(0, sizeof(inherited_cpus), inherited_cpus.data());
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction action {};
    if (sigaction(number, nullptr, &action) == 0 && action.sa_handler == SIG_IGN)
      sigaddset(&inherited_ignored, number);
  }
}
__attribute__((section(".preinit_array"), used)) auto* const inheritance_hook = &note_inheritance;
#endif

int signal_pipe = -1;

void note_signal(int number) {
  const int saved_errno = errno;
  const char byte = char(number);
  [[maybe_unused]] const auto written = write(signal_pipe, &byte, 1);
  errno = saved_errno;
}

// Those that others send. Job control's act on the whole process group, and are left alone.
void catch_signals() {
  struct sigaction action {};
  action.sa_handler = note_signal;
  action.sa_flags = SA_RESTART;
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGABRT, SIGUSR1, SIGUSR2, SIGALRM, SIGTERM,
                           SIGURG, SIGXCPU, SIGWINCH, SIGCHLD}) {
    sigaction(number, &action, nullptr);
  }
  for (int number = SIGRTMIN; number <= SIGRTMAX; ++number) sigaction(number, &action, nullptr);
}

int checked(int result) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  return result;
}

// The child does not outlive this process, not even after a SIGKILL.
pid_t fork_tied() {
  const pid_t parent = getpid();
  const pid_t child = checked(fork());
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(1);
  }
  return child;
}

// With all signals blocked. For each number that it is sent, it answers whether that signal came.
[[noreturn]] void be_witness(int socket) {
  prctl(PR_SET_NAME, "signal-witness");  // so that a signal to each "oxbench" is passed on
  for (char number = 0; read(socket, &number, 1) == 1;) {
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, number);
    const timespec patience{0, 100'000'000};  // Slurm signals one process after the other
    const char came = char(sigtimedwait(&wanted, nullptr, &patience) > 0);
    if (write(socket, &came, 1) != 1) break;
  }
  _exit(0);
}

[[noreturn]] void become_program(char** words, const sigset_t& blocked, int error_pipe) {
  for (int number = 1; number < NSIG; ++number)
    std::signal(number, sigismember(&inherited_ignored, number) == 1 ? SIG_IGN : SIG_DFL);
  sched_setaffinity(0, sizeof(inherited_cpus), inherited_cpus.data());
  sigprocmask(SIG_SETMASK, &blocked, nullptr);
  execvp(words[0], words);
  const int error = errno;
  [[maybe_unused]] const auto written = write(error_pipe, &error, sizeof(error));
  _exit(error == ENOENT ? 127 : 126);
}

}  // namespace

Child::Child(char** words) {
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK));
  caught_signals_ = ends[0];
  signal_pipe = ends[1];
  sigset_t all;
  sigset_t blocked;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &blocked);
  catch_signals();

  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()));
  witness_ = fork_tied();
  if (witness_ == 0) be_witness(ends[1]);
  witness_socket_ = ends[0];
  close(ends[1]);

  checked(pipe2(ends.data(), O_CLOEXEC));
  program_ = fork_tied();
  if (program_ == 0) become_program(words, blocked, ends[1]);
  close(ends[1]);
  int error = 0;
  has_started_ = read(ends[0], &error, sizeof(error)) == 0;
  close(ends[0]);
  if (!has_started_)
    tell(fmt::format("oxbench: cannot run {}: {}", words[0], std::strerror(error)));

  sigemptyset(&all);
  pthread_sigmask(SIG_SETMASK, &all, nullptr);
}

Child::~Child() {
  kill(witness_, SIGKILL);
  waitpid(witness_, nullptr, 0);
}

bool Child::witness_got(char number) const {
  char came = 0;
  return write(witness_socket_, &number, 1) == 1 && read(witness_socket_, &came, 1) == 1 &&
         came != 0;
}

std::optional<int> Child::wait() {
  pollfd caught{caught_signals_, POLLIN, 0};
  poll(&caught, 1, 1000);
  for (char number = 0; read(caught_signals_, &number, 1) == 1;) {
    if (number == SIGCHLD) continue;
    // A terminal, mpirun and Slurm signal the program too, and a second Ctrl-C may mean "abort".
    const bool has_it = witness_got(number) && getpgid(program_) == getpgrp();
    if (!has_it) kill(program_, number);
  }
  int status = 0;
  return waitpid(program_, &status, WNOHANG) == program_ ? std::optional(status) : std::nullopt;
}

int end_like(int status) {
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  prctl(PR_SET_DUMPABLE, 0);  // our core file would replace the program's
  std::signal(WTERMSIG(status), SIG_DFL);
  std::raise(WTERMSIG(status));
  return 128 + WTERMSIG(status);
}

}  // namespace oxbench::profile
