// oxbench with a fault in every workload, to show that the harness notices.
//
//   OXBENCH_FAULT       nothing, wrong, nan, zero, half, throw, allocation, slow (5 ms more for
//                       each call), slower (15 % more), third (each call does its work three
//                       times), stutter (every tenth call takes 0.1 s more), or one of the next
//   OXBENCH_FAULT_CALL  the one call, from 1, in which `bit` flips the lowest bit of an element,
//                       `pause` takes 2 s more, and `hang` ten minutes
//   OXBENCH_FAULT_RANK  the only rank that has it; by default all
#include <algorithm>
#include <chrono>
#include <cstring>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>

#include "backends/executor.hpp"
#include "harness/program.hpp"
#include "machine/environment.hpp"
#include "measure/workload.hpp"
#include "model/errors.hpp"
#include "model/stopwatch.hpp"

namespace oxbench {
namespace {

class FaultyWorkload : public Workload {
 public:
  FaultyWorkload(std::unique_ptr<Workload> real, std::string fault)
      : Workload(real->setup),
        fault_(std::move(fault)),
        executor_(executor(setup.c.backend)),
        real_(std::move(real)) {}

  void launch(const Piece& piece) override {
    if (fault_ == "nothing") return;
    if (fault_ == "throw") throw std::runtime_error("the kernel broke");
    const Stopwatch call;
    real_->launch(piece);
    executor_.fence(piece.stream);
    const bool is_the_call = std::to_string(++calls_) == variable("OXBENCH_FAULT_CALL");
    if (fault_ == "bit" && !is_the_call) return;
    if (fault_ == "pause") return sleep(is_the_call ? 2000 : 0);
    if (fault_ == "hang") return sleep(is_the_call ? 600'000 : 0);
    if (fault_ == "stutter") return sleep(calls_ % 10 == 0 ? 100 : 0);
    if (fault_ == "third") {
      real_->launch(piece);
      return real_->launch(piece);
    }
    if (fault_ == "slower") {
      for (const double until = 1.15 * call.seconds(); call.seconds() < until;) {
      }
      return;
    }
    if (fault_ == "slow") return sleep(5);
    if (setup.c.type == Type::f64) return spoil<double>();
    traits(setup.c.type).is_integer() ? spoil<std::int32_t>() : spoil<float>();
  }

  void reset() override { real_->reset(); }
  Verdict check() override { return real_->check(); }
  void describe(Row& row) const override { real_->describe(row); }

 private:
  static void sleep(int milliseconds) {
    std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
  }

  // Changes the last element of the output.
  template <class T>
  void spoil() {
    const Buffer& output =
        *std::find_if(setup.arrays->begin(), setup.arrays->end(), std::mem_fn(&Array::is_output));
    char* const last = static_cast<char*>(output.data()) + output.size_bytes() - sizeof(T);
    T value{};
    move(&Executor::download, output, &value, last, sizeof(T));
    if (fault_ == "wrong") value += 1;
    if (fault_ == "bit") *reinterpret_cast<unsigned char*>(&value) ^= 1U;
    if (fault_ == "zero") value = 0;
    if (fault_ == "half") value /= 2;
    if (fault_ == "nan") std::memset(&value, 0xff, sizeof(T));
    move(&Executor::upload, output, last, &value, sizeof(T));
  }

  void move(decltype(&Executor::upload) copy, const Buffer& array, void* to, const void* from,
            std::size_t bytes) {
    if (array.access == Access::reduce) {
      std::memcpy(to, from, bytes);
    } else {
      (executor_.*copy)(0, to, from, bytes);
      executor_.fence(0);
    }
  }

  std::string fault_;
  int calls_ = 0;
  Executor& executor_;
  std::unique_ptr<Workload> real_;
};

std::vector<Kernel> with_faults(std::vector<Kernel> kernels) {
  for (Kernel& kernel : kernels) {
    kernel.workloads.make =
        [make = kernel.workloads.make](const Setup& setup) -> std::unique_ptr<Workload> {
      const std::string fault = variable("OXBENCH_FAULT");
      const std::string rank = variable("OXBENCH_FAULT_RANK");
      if (!rank.empty() && std::stoi(rank) != Communicator::world().rank()) return make(setup);
      if (fault == "allocation") throw CannotRun("could not allocate");
      return std::make_unique<FaultyWorkload>(make(setup), fault);
    };
  }
  return kernels;
}

}  // namespace
}  // namespace oxbench

int main(int argc, char** argv) {
  return oxbench::run(argc, argv, {}, oxbench::with_faults(oxbench::built_in_kernels()));
}
