// What every backend does in the same way, through Kokkos.
#pragma once

#include "backends/spaces.hpp"
#include "kernels/invert/each_element.hpp"
#include "machine/memory.hpp"
#include "model/errors.hpp"
#include "model/text.hpp"

namespace oxbench {

template <class To, class From, class Space>
void copy_bytes(const Space& space, void* to, const void* from, std::size_t bytes) {
  Kokkos::deep_copy(space, kernels::Vector<To, char>(static_cast<char*>(to), bytes),
                    kernels::Vector<From, const char>(static_cast<const char*>(from), bytes));
}

// LAPACK and its like work in place: `factors` becomes the matrix, and `right` the identity.
template <class Space, class T>
void prepare_to_solve(Index n, const T* matrix, T* factors, T* right) {
  kernels::for_each_element(
      instance<Space>(), "oxbench::vendor::prepare_to_solve", n, n,
      KOKKOS_LAMBDA(Index i, Index j) {
        factors[i + j * n] = matrix[i + j * n];
        if (right != factors) right[i + j * n] = T(i == j);
      });
}

template <class Space>
class KokkosExecutor : public Executor {
  using Host = Kokkos::DefaultHostExecutionSpace;

 public:
  void start() override { instances<Space>().resize(stream_count); }
  void stop() override { instances<Space>().clear(); }
  void fence(int stream) override { instance<Space>(stream).fence(); }

  void in_parts(Index count, const std::function<void(Range)>& action) override {
    using Threads = std::conditional_t<kernels::runs_on_host<Space>, Space, Host>;
    const Threads& space = instance<Threads>();
    const int threads = space.concurrency();
    Kokkos::parallel_for("oxbench::in_parts",
                         Kokkos::RangePolicy<Threads>(space, 0, threads, Kokkos::ChunkSize(1)),
                         [&](int thread) { action(part_of(count, threads, thread)); });
  }

  std::shared_ptr<void> allocate(const std::string& label, std::size_t bytes,
                                 Memory where) override {
    if (where == Memory::host) return allocate_in<Kokkos::HostSpace>(label, bytes);
    if (where == Memory::pinned) return allocate_in<kernels::PinnedSpace<Space>>(label, bytes);
    return allocate_in<typename Space::memory_space>(label, bytes);
  }

  void upload(int stream, void* to, const void* from, std::size_t bytes) override {
    copy_bytes<Space, Host>(instance<Space>(stream), to, from, bytes);
  }
  void download(int stream, void* to, const void* from, std::size_t bytes) override {
    copy_bytes<Host, Space>(instance<Space>(stream), to, from, bytes);
  }

  void poison(void* data, std::size_t bytes) override {
    auto* const first = static_cast<unsigned char*>(data);
    kernels::for_each_index(
        instance<Space>(), "oxbench::poison", Index(bytes),
        KOKKOS_LAMBDA(Index i) { first[i] = 0xff; });
  }

  Index compare_and_poison(void* data, const void* expected, std::size_t bytes) override {
    const std::size_t rest = bytes % sizeof(std::uint64_t);
    const std::size_t whole = bytes - rest;
    const Index last = rest == 0 ? 0
                                 : count_differences<unsigned char>(
                                       static_cast<char*>(data) + whole,
                                       static_cast<const char*>(expected) + whole, rest);
    return count_differences<std::uint64_t>(data, expected, whole) + Index{last > 0};
  }

  // Public, as nvcc demands of a function that holds a kernel.
  template <class Word>
  static Index count_differences(void* data, const void* expected, std::size_t bytes) {
    auto* const words = static_cast<Word*>(data);
    const auto* const right = static_cast<const Word*>(expected);
    Index different = 0;
    Kokkos::parallel_reduce(
        "oxbench::compare", kernels::RangePolicy<Space>(instance<Space>(), 0, bytes / sizeof(Word)),
        KOKKOS_LAMBDA(Index i, Index & count) {
          count += Index{words[i] != right[i]};
          words[i] = Word(-1);
        },
        different);
    return different;
  }

 private:
  // Or the next case's launch would report this one's failure.
  virtual void forget_error() {}

  template <class MemorySpace>
  std::shared_ptr<void> allocate_in(const std::string& label, std::size_t bytes) {
    try {
      const auto array = std::make_shared<Kokkos::View<char*, MemorySpace>>(
          Kokkos::view_alloc(Kokkos::WithoutInitializing, label), bytes);
      if (std::is_same_v<MemorySpace, Kokkos::HostSpace>) prefer_huge_pages(array->data(), bytes);
      return {array, array->data()};
    } catch (const std::exception&) {
      forget_error();
      throw CannotRun("could not allocate " + bytes_text(double(bytes)) + " in " +
                      MemorySpace::name() + " memory");
    }
  }
};

}  // namespace oxbench
