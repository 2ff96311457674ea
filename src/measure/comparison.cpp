#include "measure/comparison.hpp"

#include <atomic>
#include <cstring>
#include <mutex>

#include "backends/executor.hpp"
#include "measure/checking.hpp"

namespace oxbench {
namespace {

constexpr std::size_t most_differences = 4096;

template <class T>
double widened(T value) {
  return double(kernels::detail::Accumulator<T>(value));
}

// Calls `action` with the elements as their own type, once for each thread's part.
template <class Action>
void in_typed_parts(const Buffer& array, const Action& action) {
  detail::with_type(array.type.value(), [&](auto tag) {
    auto* const values = static_cast<typename decltype(tag)::type*>(array.data());
    in_parts(array.size(), [&](Range part) { action(values, part); });
  });
}

void keep_worst(std::vector<Difference>& differences) {
  if (differences.size() <= most_differences) return;
  std::nth_element(differences.begin(), differences.begin() + most_differences, differences.end(),
                   [](const Difference& a, const Difference& b) {
                     return std::pair(a.error(), b.global) > std::pair(b.error(), a.global);
                   });
  differences.resize(most_differences);
}

void add_difference(Comparison& to, const Difference& difference) {
  to.residual = std::max(to.residual, error_of(difference.found - difference.wanted, 1));
  if (const double error = difference.error(); error <= 1) {
    to.error_of_rest = std::max(to.error_of_rest, error);
    return;
  }
  to.beyond.push_back(difference);
  if (to.beyond.size() == 2 * most_differences) keep_worst(to.beyond);
}

void add_part(Comparison& to, const Comparison& part) {
  to.residual = std::max(to.residual, part.residual);
  to.checksum += part.checksum;
  to.unwritten += part.unwritten;
  to.error_of_rest = std::max(to.error_of_rest, part.error_of_rest);
  to.beyond.insert(to.beyond.end(), part.beyond.begin(), part.beyond.end());
  keep_worst(to.beyond);
}

}  // namespace

double value_at(const Buffer& array, Index offset) {
  double value = absent;
  detail::with_type(array.type.value(), [&](auto tag) {
    value = widened(static_cast<const typename decltype(tag)::type*>(array.data())[offset]);
  });
  return value;
}

Magnitudes magnitudes_of(const Buffer& array) {
  Magnitudes all;
  Index all_exponents = 0, all_counted = 0;
  std::mutex mutex;
  in_typed_parts(array, [&](const auto* values, Range part) {
    double largest = 0;
    Index exponents = 0, counted = 0;
    for (Index i = part.begin; i < part.end; ++i) {
      if (array.halo > 0 && element_at(i, array, array).in_halo) continue;
      const double size = error_of(widened(values[i]), 1);
      largest = std::max(largest, size);
      if (size == 0 || std::isinf(size)) continue;
      exponents += std::ilogb(size);
      ++counted;
    }
    const std::lock_guard lock(mutex);
    all.largest = std::max(all.largest, largest);
    all_exponents += exponents;
    all_counted += counted;
  });
  // An exponent is the logarithm rounded down, by a half on average.
  if (all_counted > 0) all.typical = std::exp2(double(all_exponents) / double(all_counted) + 0.5);
  return all;
}

std::uint64_t fingerprint(const Buffer& array) {
  std::uint64_t form = mix_bits(2 * std::uint64_t(array.type.value()) + int(array.is_input()));
  for (std::size_t d = 0; d < array.extents.size(); ++d) {
    for (const Index number : {array.extents[d], array.range(d).begin, array.range(d).end})
      form = mix_bits(form + number + 1);
  }
  if (!array.is_input()) return form;
  std::atomic<std::uint64_t> all{form};
  in_typed_parts(array, [&](const auto* values, Range part) {
    std::uint64_t sum = 0;
    for (Index i = part.begin; i < part.end; ++i) {
      std::uint64_t bits = 0;
      std::memcpy(&bits, &values[i], sizeof(values[i]));
      sum += mix_bits(bits + mix_bits(element_at(i, array, array).global + 1));
    }
    all += sum;
  });
  return all;
}

void perturb(const Buffer& array, double share, std::uint64_t seed, int operand) {
  if (traits(array.type.value()).is_integer()) return;
  const Input<double> random(seed, operand);
  in_typed_parts(array, [&](auto* values, Range part) {
    using T = std::remove_pointer_t<decltype(values)>;
    for (Index i = part.begin; i < part.end; ++i) {
      const double kept = 1 - share * std::abs(random(element_at(i, array, array).global));
      values[i] = T(kernels::detail::Accumulator<T>(kept * widened(values[i])));
    }
  });
}

double Tolerance::operator()(double found, double wanted) const {
  const double smaller = found * wanted > 0 ? std::min(std::abs(found), std::abs(wanted)) : 0;
  return std::max({absolute, relative * std::abs(wanted), of_smaller * smaller});
}

double Difference::error() const {
  return std::isfinite(found - wanted) ? error_of(found - wanted, allowed) : HUGE_VAL;
}

Comparison compare(Case c, const Buffer& array, const Buffer& expected,
                   const Tolerance& tolerance) {
  if (array.access == Access::reduce) c.backend = host_backends().back();
  Comparison all;
  std::mutex mutex;
  detail::with_type(array.type.value(), [&](auto tag) {
    using T = typename decltype(tag)::type;
    const T poison = Unwritten<T>{}(0);
    read_on_host<T>(c, array.data(), array.size(), 1, [&](Range shown, const T* values) {
      in_parts(shown.size(), [&](Range part) {
        Comparison mine;
        for (Index i = part.begin; i < part.end; ++i) {
          const auto [global, offset, in_halo] = element_at(shown.begin + i, array, expected);
          const bool unwritten = std::memcmp(&values[i], &poison, sizeof(T)) == 0;
          if (in_halo && (unwritten || array.is_output())) continue;
          const double found = widened(values[i]);
          const double wanted = widened(static_cast<const T*>(expected.data())[offset]);
          if (!in_halo) mine.checksum += checksum_weight(global) * found;
          mine.unwritten += Index{unwritten};
          if (found - wanted != 0)
            add_difference(mine, {global, offset, found, wanted, tolerance(found, wanted)});
        }
        const std::lock_guard lock(mutex);
        add_part(all, mine);
      });
    });
  });
  return all;
}

}  // namespace oxbench
