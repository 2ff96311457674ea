// oxbench with a fault in every workload, to show that the harness notices.
//
//   OXBENCH_FAULT       nothing, wrong, nan, zero, half, throw, allocation, slow (5 ms more for
//                       each call) or slower (15 % more)
//   OXBENCH_FAULT_RANK  the only rank that has it; by default all
#include <algorithm>
#include <chrono>
#include <cstring>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>

#include "app/program.hpp"
#include "machine/environment.hpp"
#include "model/errors.hpp"
#include "model/stopwatch.hpp"
#include "workloads/executor.hpp"

namespace oxbench {
namespace {

class FaultyWorkload : public Workload {
 public:
  FaultyWorkload(const Setup& setup, std::string fault)
      : fault_(std::move(fault)),
        type_(setup.c.type),
        executor_(make_executor(setup.c.backend)),
        real_(make_workload(setup)) {}

  void launch(const Piece& piece) override {
    if (fault_ == "nothing") return;
    if (fault_ == "throw") throw std::runtime_error("the kernel broke");
    const Stopwatch call;
    real_->launch(piece);
    executor_->fence(piece.lane);
    if (fault_ == "slower") {
      for (const double until = 1.15 * call.seconds(); call.seconds() < until;) {
      }
      return;
    }
    if (fault_ == "slow") return std::this_thread::sleep_for(std::chrono::milliseconds(5));
    if (type_ == Type::f64) return spoil<double>();
    type_ == Type::i32 ? spoil<std::int32_t>() : spoil<float>();
  }

  void reset() override { real_->reset(); }
  Verdict check() override { return real_->check(); }
  std::vector<Operand> operands() override { return real_->operands(); }
  Index slice_count() const override { return real_->slice_count(); }
  void describe(Row& row) const override { real_->describe(row); }

 private:
  // Changes the last element of the output.
  template <class T>
  void spoil() {
    const std::vector<Operand> all = real_->operands();
    const Operand output = *std::find_if(
        all.begin(), all.end(), [](const Operand& each) { return each.access != Access::read; });
    char* const last = static_cast<char*>(output.data) + output.bytes - sizeof(T);
    T value{};
    move(&Executor::download, output, &value, last, sizeof(T));
    if (fault_ == "wrong") value += 1;
    if (fault_ == "zero") value = 0;
    if (fault_ == "half") value /= 2;
    if (fault_ == "nan") std::memset(&value, 0xff, sizeof(T));
    move(&Executor::upload, output, last, &value, sizeof(T));
  }

  void move(decltype(&Executor::upload) copy, const Operand& operand, void* to, const void* from,
            std::size_t bytes) {
    if (operand.access == Access::deliver) {
      std::memcpy(to, from, bytes);
    } else {
      (executor_.get()->*copy)(0, to, from, bytes);
      executor_->fence(0);
    }
  }

  std::string fault_;
  Type type_;
  std::unique_ptr<Executor> executor_;
  std::unique_ptr<Workload> real_;
};

std::unique_ptr<Workload> make_faulty(const Setup& setup) {
  const std::string fault = variable("OXBENCH_FAULT");
  const std::string rank = variable("OXBENCH_FAULT_RANK");
  if (!rank.empty() && std::stoi(rank) != Communicator::world().rank()) return make_workload(setup);
  if (fault == "allocation") throw CannotRun("could not allocate");
  return std::make_unique<FaultyWorkload>(setup, fault);
}

}  // namespace
}  // namespace oxbench

int main(int argc, char** argv) { return oxbench::run_program(argc, argv, oxbench::make_faulty); }
