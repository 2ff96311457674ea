// What every backend does in the same way, through Kokkos.
#pragma once

#include "../kernels/for_each.hpp"
#include "../machine/memory.hpp"
#include "../model/errors.hpp"
#include "../model/text.hpp"
#include "executor.hpp"
#include "spaces.hpp"

namespace oxbench {

// Each backend's file defines its own.
template <class Space>
Executor& executor_of();

template <class To, class From, class Space>
void copy_bytes(const Space& space, void* to, const void* from, std::size_t bytes) {
  Kokkos::deep_copy(space, kernels::Vector<To, char>(static_cast<char*>(to), bytes),
                    kernels::Vector<From, const char>(static_cast<const char*>(from), bytes));
}

// LAPACK and its like work in place: `factors` becomes the matrix, and `right` the identity.
template <class Space, class T>
void prepare_to_solve(Index n, const T* matrix, T* factors, T* right) {
  kernels::detail::for_each_element(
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
  void start() override { detail::instances<Space>().resize(stream_count); }
  void stop() override {
    counter_.reset();
    detail::instances<Space>().clear();
  }
  void fence(int stream) override { instance<Space>(stream).fence(); }
  int concurrency() const override { return instance<Space>().concurrency(); }

  void in_parts(Index count, const std::function<void(Range)>& action) override {
    using Threads = std::conditional_t<kernels::detail::runs_on_host<Space>, Space, Host>;
    const Threads& space = instance<Threads>();
    const int threads = space.concurrency();
    Kokkos::parallel_for("oxbench::in_parts",
                         Kokkos::RangePolicy<Threads>(space, 0, threads, Kokkos::ChunkSize(1)),
                         [&](int thread) { action(part_of(count, threads, thread)); });
  }

  std::shared_ptr<void> allocate(const std::string& label, std::size_t bytes,
                                 Memory where) override {
    if (where == Memory::host) return allocate_in<Kokkos::HostSpace>(label, bytes);
    if (where == Memory::pinned)
      return allocate_in<kernels::detail::PinnedSpace<Space>>(label, bytes);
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
    kernels::detail::for_each_index(
        instance<Space>(), "oxbench::poison", Index(bytes),
        KOKKOS_LAMBDA(Index i) { first[i] = 0xff; });
  }

  Index compare_and_poison(void* data, const void* expected, std::size_t bytes) override {
    if (!counter_) counter_ = allocate("oxbench::differences", sizeof(Index), Memory::backend);
    auto* const counter = static_cast<Index*>(counter_.get());
    const std::size_t rest = bytes % sizeof(std::uint64_t);
    Index count = 0;
    upload(0, counter, &count, sizeof(Index));
    count_differences<std::uint64_t>(data, expected, bytes - rest, counter);
    count_differences<unsigned char>(static_cast<char*>(data) + (bytes - rest),
                                     static_cast<const char*>(expected) + (bytes - rest), rest,
                                     counter);
    download(0, &count, counter, sizeof(Index));
    fence(0);
    return count;
  }

  // Differences are rare, so an atomic count costs less than a reduction. Public, as nvcc demands.
  template <class Word>
  static void count_differences(void* data, const void* expected, std::size_t bytes, Index* count) {
    auto* const words = static_cast<Word*>(data);
    const auto* const right = static_cast<const Word*>(expected);
    kernels::detail::for_each_index(
        instance<Space>(), "oxbench::compare", Index(bytes / sizeof(Word)), KOKKOS_LAMBDA(Index i) {
          if (words[i] != right[i]) Kokkos::atomic_add(count, Index{1});
          words[i] = Word(-1);
        });
  }

 private:
  // Clears the runtime's last error, or the next case's launch would report it.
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

  std::shared_ptr<void> counter_;
};

}  // namespace oxbench
