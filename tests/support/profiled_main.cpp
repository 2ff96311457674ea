// A Kokkos program that knows nothing of oxbench, for the tests of `oxbench profile` and its
// benchmark. Usage: profiled SCENE [COUNT [SIZE or SECONDS]]
#include <mpi.h>
#include <sys/wait.h>
#include <unistd.h>

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>

namespace scenes {

using Vector = Kokkos::View<double*>;
using OnHost = Kokkos::RangePolicy<Kokkos::DefaultHostExecutionSpace>;
#ifdef KOKKOS_ENABLE_SERIAL
using OnThisThread = Kokkos::RangePolicy<Kokkos::Serial>;
#else
using OnThisThread = OnHost;
#endif

struct Doubling {};
template <class View>
struct Scale {
  View x;
  KOKKOS_FUNCTION void operator()(Doubling, int i) const { x(i) *= 2; }
};

struct Nothing {
  KOKKOS_FUNCTION void operator()(int) const {}
};

void launch(const std::string& label, long count = 1) {
  for (long call = 0; call < count; ++call) Kokkos::parallel_for(label, 1, Nothing{});
}

// One of each kind of event. `steps` is how often "step" runs.
void solve(long steps) {
  constexpr int n = 1000;
  const Vector x("x", n);
  Kokkos::Profiling::pushRegion("solve");
  for (long step = 0; step < steps; ++step) {
    Kokkos::parallel_for(
        "step", n, KOKKOS_LAMBDA(int i) { x(i) += 1; });
  }
  Kokkos::parallel_for(
      n, KOKKOS_LAMBDA(int i) { x(i) += 1; });
  Kokkos::parallel_for(Kokkos::RangePolicy<Doubling>(0, n), Scale<Vector>{x});
  Kokkos::Profiling::popRegion();

  double sum = 0;
  for (int call = 0; call < 3; ++call) {
    Kokkos::parallel_reduce(
        "sum", n, KOKKOS_LAMBDA(int i, double& part) { part += x(i); }, sum);
    const Vector sums("sums", 2 * n);
    Kokkos::parallel_scan(
        "prefix", n, KOKKOS_LAMBDA(int i, double& part, bool last) {
          part += x(i);
          if (last) sums(i) = part;
        });
  }
  const Kokkos::View<double*, Kokkos::HostSpace> saved("saved", n);
  for (int call = 0; call < 2; ++call) Kokkos::deep_copy(saved, x);
  const Kokkos::View<double*, Kokkos::HostSpace> small("small", 10);
  Kokkos::deep_copy(Kokkos::create_mirror_view(small), small);
  Kokkos::deep_copy(x, 1.5);  // launches a kernel
  std::printf("%g\n", sum);
}

void nest_and_overlap(long count) {
  const auto work = [count] {
    for (long call = 0; call < count; ++call) {
      Kokkos::Profiling::pushRegion("worker");
      Kokkos::parallel_for("threaded", OnThisThread(0, 1), Nothing{});
      Kokkos::Profiling::popRegion();
    }
  };
  std::thread first(work);
  std::thread second(work);
  work();
  first.join();
  second.join();
  Kokkos::parallel_for("outer", OnHost(0, count),
                       [](int) { Kokkos::parallel_for("inner", OnThisThread(0, 1), Nothing{}); });
}

// Prints the time of a kernel in seconds, from the fastest batch, which others disturbed least.
void time_kernels(long count, long size) {
  constexpr int batch = 20;
  const Vector x("x", size);
  std::chrono::duration<double> fastest = std::chrono::hours(1);
  for (long done = 0; done < count; done += batch) {
    const auto start = std::chrono::steady_clock::now();
    for (int call = 0; call < batch; ++call) {
      Kokkos::parallel_for(
          "a kernel with a label of a usual length", size, KOKKOS_LAMBDA(int i) {
            double value = x(i);
            for (int step = 0; step < 64; ++step) value = value * 0.5 + 1;
            x(i) = value;
          });
    }
    Kokkos::fence();
    fastest = std::min<decltype(fastest)>(fastest, std::chrono::steady_clock::now() - start);
  }
  std::printf("%g\n", fastest.count() / batch);
}

void play(const std::string& scene, long count, long size) {
  if (scene == "solve") solve(count);
  if (scene == "threads") nest_and_overlap(count);
  if (scene == "time") time_kernels(count, size);
  if (scene == "labels") {
    for (long i = 0; i < count; ++i) launch("step " + std::to_string(i));
    launch("late");
    std::this_thread::sleep_for(std::chrono::seconds(size));
  }
  if (scene == "label") launch(std::getenv("LABEL"));
  if (scene == "fork") {
    launch("before");
    const pid_t child = fork();
    if (child == 0) {
      Kokkos::Profiling::pushRegion("in the child");
      Kokkos::Tools::finalize();
      _exit(0);
    }
    waitpid(child, nullptr, 0);
    _exit(0);  // so that what the child may have saved stays
  }
  if (scene == "exit") {
    launch("step", count);
    std::exit(3);
  }
  if (scene == "stall") {  // until the input ends
    launch("step", count);
    Kokkos::parallel_for("stalled", OnThisThread(0, 1), [](int) { std::getchar(); });
    std::abort();
  }
}

}  // namespace scenes

int main(int argc, char** argv) {
  std::string scene = argc > 1 ? argv[1] : "solve";
  long count = argc > 2 ? std::atol(argv[2]) : 10;
  const long size = argc > 3 ? std::atol(argv[3]) : 0;
  if (scene == "usage") return 0;
  const bool has_mpi = scene == "mpi";
  if (has_mpi) {
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    scene = "solve";
    count *= rank + 1;
  }
  Kokkos::initialize(argc, argv);
  scenes::play(scene, count, size);
  Kokkos::finalize();
  if (has_mpi) MPI_Finalize();
}
