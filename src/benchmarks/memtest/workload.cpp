// A call reads back what the last one wrote, however long ago, and writes the next pattern. Every
// other pattern is the inverse of the one before, so that each bit is tried both ways.
#include <bitset>
#include <sstream>

#include "backends/executor.hpp"
#include "benchmarks/benchmarks.hpp"
#include "harness/harness.hpp"
#include "kernels/fill.hpp"
#include "kernels/memtest.hpp"
#include "machine/memory.hpp"
#include "measure/inputs.hpp"

namespace oxbench::benchmarks {
namespace {

using kernels::detail::memtest::Faults;
using kernels::detail::memtest::Pattern;
using kernels::detail::memtest::Word;

static_assert(sizeof(Faults) == 4 * sizeof(Word), "as the description allocates it");

template <class Space, class /*T*/>
class MemoryTest : public Workload {
 public:
  explicit MemoryTest(const Setup& given) : Workload(given) {
    for (const Buffer& array : *setup.arrays) {
      if (!array.is_output()) continue;
      blocks_.emplace_back(static_cast<Word*>(array.data()), array.size());
      words_ += array.size();
    }
  }

  // Only the first time, so that no pattern goes unread.
  void reset() override {
    if (passes_ > 0) return;
    clear_faults();
    const double reserve = 0.04 * host_memory().available_bytes;
    Index first = 0;
    for (const auto& block : blocks_) {
      if (!setup.c.on_device()) require_room(words_ - first, reserve);
      kernels::detail::fill(instance<Space>(), kernels::Loop::packed, block, pattern(0), first);
      first += Index(block.size());
    }
    launch(whole());
  }

  void launch(const Piece& /*whole*/) override {
    Index first = 0;
    for (const auto& block : blocks_) {
      kernels::detail::memtest::run_pass(instance<Space>(), block, first, pattern(passes_),
                                         pattern(passes_ + 1), faults_);
      first += Index(block.size());
    }
    ++passes_;
  }

  // Of all passes since the last check.
  Verdict check() override {
    Faults faults{};
    backend_.download(0, &faults, faults_, sizeof(Faults));
    backend_.fence(0);
    if (faults.count == 0) return {0, 0};
    clear_faults();
    return {HUGE_VAL, 0, describe_fault(faults)};
  }

  void describe(Row& row) const override { row.implementation = "packed loop"; }

 private:
  Pattern pattern(Index pass) const {
    return {Input<double>(setup.c.seed, 0).bits(pass / 2), pass % 2 == 0 ? 0 : ~Word{0}};
  }

  // The host commits a page when it is first written, and other work may have taken it by then.
  static void require_room(Index words, double reserve) {
    if (host_memory().available_bytes >= double(words) * sizeof(Word) + reserve) return;
    throw CannotRun("other work took the memory while the test was filling it");
  }

  void clear_faults() {
    const Faults none{};
    backend_.upload(0, faults_, &none, sizeof(Faults));
    backend_.fence(0);
  }

  std::string describe_fault(const Faults& faults) const {
    const Index each = Index(blocks_.front().size());
    const std::bitset<64> wrong(faults.expected ^ faults.found);
    std::ostringstream text;
    text << "the word at address " << blocks_[faults.word / each].data() + faults.word % each
         << " (byte " << faults.word * sizeof(Word) << " of the test) holds " << std::hex << "0x"
         << faults.found << ", not 0x" << faults.expected << std::dec << ": wrong bit"
         << (wrong.count() > 1 ? "s" : "");
    for (std::size_t bit = 0; bit < wrong.size(); ++bit) {
      if (wrong[bit]) text << ' ' << bit;
    }
    if (faults.count > 1) text << "; " << faults.count << " words were wrong in all";
    return text.str();
  }

  Executor& backend_ = executor(setup.c.backend);
  Faults* faults_ = static_cast<Faults*>(setup.array("faults").data());
  std::vector<kernels::Vector<Space, Word>> blocks_;
  Index words_ = 0, passes_ = 0;
};

}  // namespace

std::unique_ptr<Workload> make_memtest(const Setup& setup) {
  return detail::make_workload<MemoryTest, double>(setup);
}

}  // namespace oxbench::benchmarks
