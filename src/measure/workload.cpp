// The inputs and the check of a workload that brings neither. They go by an element's place in the
// whole problem, so they do not depend on the layout or the number of ranks.
#include "measure/workload.hpp"

#include <cstring>

#include "backends/spaces.hpp"
#include "measure/checking.hpp"
#include "model/stopwatch.hpp"

namespace oxbench {
namespace {

struct Element {
  Index global = 0;  // in the whole array, column-major
  Index offset_in_other = 0;
  bool in_halo = false;
};

// The element at an offset of `array`. `other` holds the same block, perhaps in another layout.
Element element_at(Index offset, const Buffer& array, const Buffer& other) {
  Element element;
  for (std::size_t d = array.extents.size(); d-- > 0;) {
    const Range block = array.range(d);
    const Index i = block.size() == 1 ? 0 : offset / (*array.strides)[d] % block.size();
    element.global = element.global * array.extents[d] + block.begin + i;
    element.offset_in_other += i * (*other.strides)[d];
    element.in_halo |= (block.begin > 0 && i < array.halo) ||
                       (block.end < array.extents[d] && i >= block.size() - array.halo);
  }
  return element;
}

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

struct Comparison {
  double residual = 0, largest = 0, checksum = 0;
  Index unwritten = 0;

  void add(const Comparison& part) {
    *this = {std::max(residual, part.residual), std::max(largest, part.largest),
             checksum + part.checksum, unwritten + part.unwritten};
  }
};

// An element of a halo may be left unwritten, and counts in its owner's checksum.
Comparison compare(Case c, const Buffer& array, const Buffer& expected) {
  if (array.access == Access::reduce) c.backend = host_backends().back();
  Comparison all;
  std::mutex mutex;
  with_type(array.type.value(), [&](auto tag) {
    using T = typename decltype(tag)::type;
    const auto widen = [](T value) { return double(kernels::Accumulator<T>(value)); };
    const T poison = Unwritten<T>{}(0);
    read_on_host<T>(c, array.data(), array.size(), 1, [&](Range shown, const T* values) {
      in_parts(shown.size(), [&](Range part) {
        Comparison mine;
        for (Index i = part.begin; i < part.end; ++i) {
          const Element element = element_at(shown.begin + i, array, expected);
          const bool unwritten = std::memcmp(&values[i], &poison, sizeof(T)) == 0;
          if (element.in_halo && (unwritten || array.is_output())) continue;
          const double wanted =
              widen(static_cast<const T*>(expected.data())[element.offset_in_other]);
          const double weight = element.in_halo ? 0 : checksum_weight(element.global);
          mine.add({error_of(widen(values[i]) - wanted, 1), std::abs(wanted),
                    weight * widen(values[i]), Index{unwritten}});
        }
        const std::lock_guard lock(mutex);
        all.add(mine);
      });
    });
  });
  return all;
}

// The residual over its tolerance. A reduction's rounding grows with the number of its terms.
double error_of(const Comparison& found, const Buffer& array, const Setup& setup) {
  double terms = 1;
  for (const Buffer& each : *setup.arrays) {
    if (array.access == Access::reduce) terms = std::max(terms, each.elements());
  }
  const double epsilons = setup.c.kernel->tolerance * std::sqrt(terms);
  return oxbench::error_of(found.residual, epsilons * traits(*array.type).epsilon * found.largest);
}

// A device is checked against the host's threads, and those against one of them.
Setup reference_setup(const Setup& setup) {
  Case c = setup.c;
  c.backend = c.on_device() ? host_backends().back() : host_backends().front();
  c.data = Data::resident;
  Setup on_host(c, setup.ranks, setup.exceeds_cache);
  on_host.nodes = setup.nodes;
  on_host.is_reference = true;
  return on_host;
}

}  // namespace

Piece Workload::whole() const {
  for (const Buffer& array : *setup.arrays) {
    if (array.sliced) return {{0, array.slices()}};
  }
  return {{0, 1}};
}

void Workload::communicate(const std::function<void()>& exchange) {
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
      with_type(*array.type,
                [&](auto tag) { fill_input<typename decltype(tag)::type>(setup, array, int(i)); });
    } else {
      executor(setup.c.backend).poison(array.data(), array.size_bytes());
    }
  }
  executor(setup.c.backend).fence_all();
}

Verdict Workload::check() {
  const std::unique_ptr<Workload> twin = setup.c.kernel->workloads.make(reference_setup(setup));
  Verdict verdict{0, 0};
  const auto reject = [&](const Buffer& array, const std::string& fault) {
    if (verdict.reason.empty()) verdict.reason = "the array '" + array.name + "' " + fault;
    verdict.error = HUGE_VAL;
  };

  twin->reset();
  for (const Buffer& array : *setup.arrays) {
    if (!array.type || !array.is_input() || array.size() == 0) continue;
    const Comparison found = compare(setup.c, array, twin->setup.array(array.name));
    if (array.access == Access::update && found.residual == 0) reject(array, "is never written");
    if (array.access == Access::read && error_of(found, array, setup) > 1) {
      reject(array, array.halo > 0 ? "is only to be read, but has changed, or has a wrong halo"
                                   : "is only to be read, but has changed");
    }
  }

  twin->reference();
  executor(twin->setup.c.backend).fence_all();
  verdict.independent = twin->has_reference_ || twin->setup.c.backend != setup.c.backend;
  for (const Buffer& array : *setup.arrays) {
    if (!array.is_output() || array.size() == 0) continue;
    const Comparison found = compare(setup.c, array, twin->setup.array(array.name));
    verdict.error = std::max(verdict.error, error_of(found, array, setup));
    if (!array.block.empty() || setup.ranks.rank() == 0) verdict.checksum += found.checksum;
    // In an integer, the mark of an unwritten element is -1, which may be a result too.
    const bool is_integer = traits(*array.type).is_integer();
    if (found.unwritten == array.size() && (!is_integer || array.size() > 1)) {
      reject(array, "is never written");
    } else if (std::isinf(found.residual)) {
      reject(array,
             "holds numbers that are not finite: some elements were not written, or were "
             "computed from an output or a halo that had not been filled");
    }
  }
  if (traits(setup.c.type).is_integer()) {
    verdict.checksum -=
        integer_checksum_modulus * std::floor(verdict.checksum / integer_checksum_modulus);
  }
  return verdict;
}

}  // namespace oxbench
