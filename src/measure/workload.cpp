// A workload's defaults, and the helpers for its check. An input's value follows from its place in
// the whole problem, so it does not depend on the layout or the number of ranks.
#include "measure/workload.hpp"

#include <stdexcept>

#include "backends/executor.hpp"
#include "measure/checking.hpp"
#include "measure/comparison.hpp"
#include "model/stopwatch.hpp"
#include "parallel/job.hpp"

namespace oxbench {
namespace {

template <class T>
void fill_input(const Setup& setup, const Buffer& array, int operand) {
  Executor& backend = executor(setup.c.backend);
  const Input<T> input(setup.c.seed, operand);
  const bool staged = setup.c.on_device();
  const Index at_once = staged ? std::min(array.size(), Index{1} << 22U) : array.size();
  std::vector<T> stage(staged ? at_once : 0);
  for (Index begin = 0; begin < array.size(); begin += at_once) {
    const Index count = std::min(at_once, array.size() - begin);
    T* const place = static_cast<T*>(array.data()) + begin;
    T* const values = staged ? stage.data() : place;
    backend.in_parts(count, [&](Range part) {
      for (Index i = part.begin; i < part.end; ++i) {
        const Element element = element_at(begin + i, array, array);
        values[i] =
            element.in_halo && !setup.is_reference ? Unwritten<T>{}(i) : input(element.global);
      }
    });
    if (staged) backend.upload(0, place, values, count * sizeof(T));
    backend.fence(0);
  }
}

}  // namespace

void in_parts(Index count, const std::function<void(Range)>& action) {
  executor(host_backends().back()).in_parts(count, action);
}

void detail::download(const Case& c, void* to, const void* from, std::size_t bytes) {
  executor(c.backend).download(0, to, from, bytes);
  executor(c.backend).fence(0);
}

Piece Workload::whole() const {
  for (const Buffer& array : *setup.arrays) {
    if (array.sliced) return {{0, array.slices()}};
  }
  return {{0, 1}};
}

void Workload::communicate(const std::function<void()>& exchange) {
  const WaitForRanks for_others;
  const Stopwatch waiting;
  exchange();
  communication_seconds_ += waiting.seconds();
}

void Workload::reference() {
  has_reference_ = false;
  launch(whole());
}

void Workload::reset() {
  for (std::size_t i = 0; i < setup.arrays->size(); ++i) {
    const Buffer& array = (*setup.arrays)[i];
    if (array.type && array.access != Access::scratch && !array.strides) {
      throw std::logic_error("the workload's constructor takes no view of '" + array.name + "'");
    }
    if (!array.type && array.is_output()) {
      throw std::logic_error("'" + array.name +
                             "' is an output with no element type, so the workload must override "
                             "check() and reset()");
    }
    if (array.type && array.is_input()) {
      detail::with_type(*array.type, [&](auto tag) {
        fill_input<typename decltype(tag)::type>(setup, array, int(i));
      });
    } else {
      executor(setup.c.backend).poison(array.data(), array.size_bytes());
    }
  }
  executor(setup.c.backend).fence_all();
}

}  // namespace oxbench
