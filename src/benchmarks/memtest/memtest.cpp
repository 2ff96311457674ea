// A test of the memory. Its size is in bytes. A call reads back what the last one wrote, however
// long ago, and writes the next pattern: first the inverse, so that each bit is tried both ways.
#include "kernels/memtest.hpp"

#include <bitset>
#include <sstream>

#include "backends/executor.hpp"
#include "harness/harness.hpp"
#include "kernels/fill.hpp"
#include "machine/memory.hpp"
#include "measure/inputs.hpp"

namespace oxbench::benchmarks {
namespace {

using kernels::detail::memtest::Faults;
using kernels::detail::memtest::Pattern;
using kernels::detail::memtest::Word;

Index word_count(const Case& c) { return kernels::detail::ceil_div(c.shape.n, sizeof(Word)); }

// The memory comes in blocks, since some devices limit the size of an allocation.
Index block_words(const Case& c) { return Index{1} << (c.on_device() ? 28U : 25U); }

template <class Space, class /*T*/>
class MemoryTest : public Workload {
 public:
  explicit MemoryTest(const Setup& given) : Workload(given) {
    for (const Buffer& array : *setup.arrays) {
      if (array.is_output()) blocks_.emplace_back(static_cast<Word*>(array.data()), array.size());
    }
  }

  // Only the first time, so that no pattern goes unread.
  void reset() override {
    if (passes_ > 0) return;
    clear_faults();
    const double reserve = 0.04 * host_memory().available_bytes;
    Index first = 0;
    for (const auto& block : blocks_) {
      if (!setup.c.on_device()) require_room(word_count(setup.c) - first, reserve);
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

  // A host's pages are taken only when they are first written, and others may have come between.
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
    const Index each = block_words(setup.c);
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
  Index passes_ = 0;
};

std::vector<Array> blocks_and_faults(const Case& c, int /*rank*/) {
  std::vector<Array> all;
  for (Index left = word_count(c); left > 0; left -= block_words(c)) {
    all.push_back(Array{
        "block" + std::to_string(all.size()), Access::update, {std::min(left, block_words(c))}}
                      .of_bytes(sizeof(Word)));
  }
  all.push_back(Array{"faults", Access::scratch, {1}}.of_bytes(sizeof(Faults)));
  return all;
}

}  // namespace

std::vector<Kernel> memtest() {
  Kernel k;
  k.name = "memtest";
  k.operation = "patterns in most of the memory";
  k.kind = Kind::memory;
  k.fence = Fence::instance;
  k.flops = [](const Case&) { return 0.0; };
  k.bytes = [](const Case& c) { return 2 * double(word_count(c)) * sizeof(Word); };
  k.arrays = blocks_and_faults;
  k.objection = [](const Case& c) {
    const bool plain = c.launch == Launch::fenced && c.data == Data::resident;
    return plain ? nullptr : "memtest is resident and fenced";
  };
  k.workloads = workloads_of<MemoryTest, double>();
  return {k};
}

}  // namespace oxbench::benchmarks
