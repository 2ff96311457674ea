#include "workloads/validation.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <mutex>
#include <vector>

#include "model/kernel.hpp"
#include "workloads/executor.hpp"
#include "workloads/inputs.hpp"
#include "workloads/spaces.hpp"

namespace oxbench {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
template <class T>
constexpr double epsilon = std::numeric_limits<T>::epsilon();

// A sum of k products of inputs is about this large.
double typical_sum(Index k) { return std::sqrt(double(k)) / 3; }

// About 25 standard deviations of the rounding error in the worst order, one term after another.
constexpr double margin = 4;

double error_of(double residual, double tolerance) {
  if (residual == 0) return 0;
  return std::isnan(residual) ? infinity : std::abs(residual) / tolerance;
}

// Gives each thread one part of [0, count).
void in_parts(Index count, const std::function<void(Range)>& action) {
  const int threads = instance<Kokkos::DefaultHostExecutionSpace>().concurrency();
  on_each_thread([&](int thread) { action(part_of(count, threads, thread)); });
}

// Shows `action` an array of slices in the backend's memory, some slices at a time, on the host.
template <class T, class Action>
void read_on_host(Backend backend, const void* array, Index slices, Index slice_size,
                  const Action& action) {
  const auto* const data = static_cast<const T*>(array);
  if (backend != Backend::cuda) return action(Range{0, slices}, data);
  if (slices * slice_size == 0) return;
  const Index at_once = std::clamp<Index>((Index{1} << 22U) / slice_size, 1, slices);
  const auto executor = make_executor(backend);
  std::vector<T> buffer(at_once * slice_size);
  for (Index begin = 0; begin < slices; begin += at_once) {
    const Range part{begin, std::min(slices, begin + at_once)};
    executor->download(0, buffer.data(), data + begin * slice_size,
                       part.size() * slice_size * sizeof(T));
    executor->fence(0);
    action(part, buffer.data());
  }
}

template <class T>
Verdict check_elementwise_of(const Case& c, Range elements, const void* output) {
  const Input<T> first(c.seed, 0);
  const Input<T> second(c.seed, 1);
  const auto reference = c.kernel->elementwise.reference;
  // Inputs are at most 1 in size, and each operation rounds once here and once in the reference.
  const double tolerance = 2 * epsilon<T> * c.kernel->elementwise.flops;
  Verdict verdict{0, 0};
  std::mutex mutex;
  read_on_host<T>(c.backend, output, elements.size(), 1, [&](Range shown, const T* values) {
    in_parts(shown.size(), [&](Range part) {
      Verdict mine{0, 0};
      for (Index i = part.begin; i < part.end; ++i) {
        const Index global = elements.begin + shown.begin + i;
        const double expected = reference(T(vector_alpha), first(global), second(global));
        mine.error = std::max(mine.error, error_of(values[i] - expected, tolerance));
        mine.checksum += checksum_weight(global) * double(values[i]);
      }
      const std::lock_guard lock(mutex);
      verdict = {std::max(verdict.error, mine.error), verdict.checksum + mine.checksum};
    });
  });
  return verdict;
}

template <class T>
Verdict check_dot_of(const Case& c, const Communicator& team, Range elements, double share,
                     double total) {
  const Input<T> a(c.seed, 0);
  const Input<T> b(c.seed, 1);
  double expected = 0;
  std::mutex mutex;
  in_parts(elements.size(), [&](Range part) {
    double mine = 0;
    for (Index i = elements.begin + part.begin; i < elements.begin + part.end; ++i) {
      mine += double(a(i)) * double(b(i));
    }
    const std::lock_guard lock(mutex);
    expected += mine;
  });
  const auto tolerance = [](Index n) {
    return margin * epsilon<T> * std::sqrt(double(n)) * typical_sum(n);
  };
  // A wrong share spoils every rank's total: blame the rank that made it.
  const double share_error = error_of(share - expected, tolerance(elements.size()));
  const double total_error = error_of(total - team.sum(expected), tolerance(c.shape.n));
  const bool shares_right = team.max(share_error) <= 1;
  return {shares_right ? std::max(share_error, total_error) : share_error,
          team.rank() == 0 ? total : 0};
}

// Freivalds' check: C x against A (B x) for a random x, row by row. Integers are exact modulo 2^64.
template <class T>
class GemmCheck {
  using Output = kernels::Accumulator<T>;
  static constexpr bool exact = std::is_integral_v<T>;
  using Sum = std::conditional_t<exact, std::uint64_t, double>;

 public:
  GemmCheck(const Case& c, Range rows, Range columns)
      : c_(c), rows_(rows), columns_(columns), x_(columns.size()) {
    const Input<double> random(c.seed, 2);
    for (Index j = 0; j < columns.size(); ++j) {
      // Never near zero, where an error in that column would not show.
      if constexpr (exact) {
        x_[j] = random.bits(columns.begin + j) | 1U;
      } else {
        const double value = random(columns.begin + j);
        x_[j] = (value + std::copysign(1, value)) / 2;
      }
    }
  }

  Verdict operator()(const void* block) const {
    std::vector<Sum> residuals = expected();
    std::vector<Sum> checksums(rows_.size());
    read_on_host<Output>(c_.backend, block, columns_.size(), rows_.size(),
                         [&](Range shown, const Output* values) {
                           in_parts(rows_.size(), [&](Range part) {
                             for (Index j = shown.begin; j < shown.end; ++j) {
                               const Output* column = values + (j - shown.begin) * rows_.size();
                               const Index top = rows_.begin + (columns_.begin + j) * c_.shape.m;
                               for (Index i = part.begin; i < part.end; ++i) {
                                 residuals[i] -= Sum(column[i]) * x_[j];
                                 checksums[i] += Sum(column[i]) * checksum_weight(top + i);
                               }
                             }
                           });
                         });

    Verdict verdict{0, 0};
    Sum checksum = 0;
    for (Index i = 0; i < rows_.size(); ++i) {
      verdict.error = std::max(verdict.error, error_of(double(residuals[i]), tolerance()));
      checksum += checksums[i];
    }
    if constexpr (exact) checksum %= integer_checksum_modulus;
    verdict.checksum = double(checksum);
    return verdict;
  }

 private:
  static Sum widen(T value) { return Sum(Output(value)); }

  std::vector<Sum> expected() const {
    const Input<T> a(c_.seed, 0);
    const Input<T> b(c_.seed, 1);
    const Shape& shape = c_.shape;
    std::vector<Sum> bx(shape.k);
    in_parts(shape.k, [&](Range part) {
      for (Index j = 0; j < columns_.size(); ++j) {
        const Index top = (columns_.begin + j) * shape.k;
        for (Index p = part.begin; p < part.end; ++p) bx[p] += widen(b(top + p)) * x_[j];
      }
    });
    std::vector<Sum> abx(rows_.size());
    in_parts(rows_.size(), [&](Range part) {
      for (Index p = 0; p < shape.k; ++p) {
        const Index top = rows_.begin + p * shape.m;
        for (Index i = part.begin; i < part.end; ++i) abx[i] += widen(a(top + i)) * bx[p];
      }
    });
    return abx;
  }

  double tolerance() const {
    const double root_k = std::sqrt(double(c_.shape.k));
    const double root_n = std::sqrt(double(columns_.size()));
    // Tensor cores truncate their f32 sums, 16 terms at a time, and such errors do not cancel.
    const double truncation = kernels::is_half<T> ? std::max(1.0, root_k / 16) : 1;
    const double kernel = epsilon<Output> * root_k * truncation;
    const double reference = epsilon<double> * (root_k + root_n);
    return exact ? 0 : margin * (kernel + reference) * typical_sum(c_.shape.k) * root_n;
  }

  const Case& c_;
  Range rows_, columns_;
  std::vector<Sum> x_;
};

}  // namespace

Verdict check_elementwise(const Case& c, Range elements, const void* output) {
  return with_real_type(c.type, [&](auto element) {
    return check_elementwise_of<typename decltype(element)::type>(c, elements, output);
  });
}

Verdict check_dot(const Case& c, const Communicator& team, Range elements, double share,
                  double total) {
  return with_real_type(c.type, [&](auto element) {
    return check_dot_of<typename decltype(element)::type>(c, team, elements, share, total);
  });
}

Verdict check_gemm(const Case& c, Range rows, Range columns, const void* block) {
  return with_type(c.type, [&](auto element) {
    return GemmCheck<typename decltype(element)::type>(c, rows, columns)(block);
  });
}

}  // namespace oxbench
