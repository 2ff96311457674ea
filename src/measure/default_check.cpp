// The default check. It compares the workload with a twin: a second workload on the host, which
// runs the user's reference or the kernel's standard variant. docs/your-kernel.md explains the
// tolerances.
#include <iomanip>
#include <map>
#include <sstream>

#include "backends/executor.hpp"
#include "measure/checking.hpp"
#include "measure/comparison.hpp"
#include "model/errors.hpp"
#include "model/registry.hpp"

namespace oxbench {
namespace {

// An element that is small by cancellation has the rounding of its larger operands. Those are taken
// to be up to this many times the typical element, or the element's own sensitivity to the inputs.
constexpr double operand_margin = 16;
// One perturbation leaves about one element in a hundred nearly unmoved.
constexpr int most_perturbations = 6;
// In an f32 sum of up to this many terms, rounding hides no more than a thousandth.
constexpr double short_sum_terms = 0x1p14, hidden_in_short_sum = 0x1p-10;

using Twin = std::unique_ptr<Workload>;
using Fingerprints = std::map<std::string, std::uint64_t>;

bool is_compared(const Buffer& array) {
  return array.type && array.access != Access::scratch && array.size() > 0;
}

// Ranks whose calls communicate must run their twins together.
bool on_any_rank(const Setup& setup, bool holds) {
  return ranks_communicate(setup.c) ? setup.ranks.max(double(holds)) > 0 : holds;
}

// Whether the description allows a case that the user did not ask for.
bool is_allowed(const Case& c) {
  if (fixed_size(c) > 0 && fixed_size(c) != c.shape.n) return false;
  if (c.kernel->objection && c.kernel->objection(c) != nullptr) return false;
  try {
    if (c.kernel->require) c.kernel->require(c);
    return true;
  } catch (const CannotRun&) {
    return false;
  }
}

Twin make_like(const Setup& setup, const Case& c, bool is_reference) {
  Setup like(c, setup.ranks, setup.exceeds_cache);
  like.nodes = setup.nodes;
  like.is_reference = is_reference;
  return c.kernel->workloads.make(like);
}

// A GPU is checked against OpenMP, and OpenMP against Serial.
Case twin_case(Case c, const std::string& variant) {
  c.backend = c.on_device() ? host_backends().back() : host_backends().front();
  c.data = Data::resident;
  c.variant = variant;
  return c;
}

void write_inputs(Workload& workload) {
  workload.reset();
  executor(workload.setup.c.backend).fence_all();
}

void run_reference(Workload& twin) {
  twin.reference();
  executor(twin.setup.c.backend).fence_all();
}

Fingerprints fingerprints_of(const Workload& twin) {
  Fingerprints all;
  for (const Buffer& array : *twin.setup.arrays) {
    if (is_compared(array)) all[array.name] = fingerprint(array);
  }
  return all;
}

// Another variant may have arrays of its own, but it must have every output.
bool has_same_problem(const Workload& twin, const Setup& setup, const Fingerprints& own) {
  const Fingerprints theirs = fingerprints_of(twin);
  return std::all_of(own.begin(), own.end(), [&](const auto& mine) {
    const auto found = theirs.find(mine.first);
    return found == theirs.end() ? !setup.array(mine.first).is_output()
                                 : found->second == mine.second;
  });
}

// A variant that gives only zeros, or numbers that are not finite, is no standard for the others.
bool gave_a_result(const Workload& twin) {
  double largest = 0;
  bool has_output = false;
  for (const Buffer& array : *twin.setup.arrays) {
    if (!is_compared(array) || !array.is_output()) continue;
    has_output = true;
    largest = std::max(largest, magnitudes_of(array).largest);
  }
  return !on_any_rank(twin.setup, std::isinf(largest)) &&
         on_any_rank(twin.setup, largest > 0 || !has_output);
}

// The twin of another variant, with its outputs. Null if that variant cannot be the standard.
Twin run_other_variant(const Setup& setup, const std::string& variant, const Fingerprints& own) {
  const Case c = twin_case(setup.c, variant);
  if (!is_allowed(c)) return nullptr;
  Twin twin;
  try {
    twin = make_like(setup, c, true);
    write_inputs(*twin);
  } catch (const std::exception&) {
    twin = nullptr;  // that variant's own rows say why
  }
  if (on_any_rank(setup, !twin || !has_same_problem(*twin, setup, own))) return nullptr;
  run_reference(*twin);
  return gave_a_result(*twin) ? std::move(twin) : nullptr;
}

// The standard is the first variant that gives a result for this problem, whichever are measured.
// It replaces the workload's own twin, since the memory that was reserved holds only one.
void take_standard_variant(const Workload& workload, const Fingerprints& own, Twin& twin) {
  const Setup& setup = workload.setup;
  const bool own_gave_a_result = gave_a_result(*twin);
  for (const std::string& variant : setup.c.kernel->variants) {
    if (variant == setup.c.variant && own_gave_a_result) break;
    if (variant == setup.c.variant || !workload.agrees_with(variant)) continue;
    twin = nullptr;
    twin = run_other_variant(setup, variant, own);
    if (twin) return;
  }
  if (twin) return;
  twin = make_like(setup, twin_case(setup.c, setup.c.variant), true);
  write_inputs(*twin);
  run_reference(*twin);
}

// At most this many terms go into a reduction.
double terms_of(const Case& c, int rank) {
  double terms = 1;
  for (const Array& array : arrays_of(c, rank)) terms = std::max(terms, array.elements());
  return terms;
}

// An f32 sum of 2^26 squares, one after another, is a quarter too small, so no tolerance tells a
// long sum's rounding from lost terms. This is the same case at a size where one does.
std::optional<Case> case_with_short_sums(const Setup& setup) {
  const double terms = terms_of(setup.c, 0);
  const auto hides_terms = [&](const Buffer& array) {
    return array.access == Access::reduce && array.type &&
           terms * traits(*array.type).epsilon / 2 > hidden_in_short_sum;
  };
  if (terms <= short_sum_terms ||
      std::none_of(setup.arrays->begin(), setup.arrays->end(), hides_terms)) {
    return std::nullopt;
  }
  Case c = setup.c;
  c.data = Data::resident;
  // Powers of two, since every kernel must take those for `auto`.
  for (Index side = Index{1} << std::ilogb(double(std::max({c.shape.m, c.shape.n, c.shape.k})));
       side > 0; side /= 2) {
    c.shape = {std::min(c.shape.m, side), std::min(c.shape.n, side), std::min(c.shape.k, side)};
    if (is_allowed(c) && terms_of(c, 0) <= short_sum_terms) return c;
  }
  return std::nullopt;
}

std::optional<Verdict> check_short_sums(const Setup& setup) {
  const std::optional<Case> c = case_with_short_sums(setup);
  if (!c) return std::nullopt;
  Twin small;
  try {
    small = make_like(setup, *c, false);
  } catch (const CannotRun&) {
    small = nullptr;
  }
  if (on_any_rank(setup, !small)) return std::nullopt;
  write_inputs(*small);
  small->launch(small->whole());
  executor(c->backend).fence_all();
  Verdict verdict = small->check();
  if (!verdict.reason.empty())
    verdict.reason = "at size " + std::to_string(c->shape.n) + ", " + verdict.reason;
  return verdict;
}

// One output, compared with the twin's.
struct JudgedOutput {
  const Buffer& array;
  Comparison found;
  double most_allowed;  // the largest allowance, however sensitive an element is
  double margin;        // the factor from an element's sensitivity to its allowance

  bool is_wrong() const {
    return std::any_of(found.beyond.begin(), found.beyond.end(),
                       [](const Difference& difference) { return difference.error() > 1; });
  }
  bool may_be_rounding() const {
    return std::isfinite(found.residual) && found.residual <= most_allowed;
  }
};

// `longest_sum` is how many terms may have been added one after another, or zero if that is not to
// excuse a difference. Each such addition can be off by half an epsilon of the sum.
JudgedOutput judge_output(const Setup& setup, const Buffer& array, const Buffer& expected,
                          double longest_sum) {
  const double epsilon = traits(*array.type).epsilon, share = setup.c.kernel->tolerance * epsilon;
  const auto [largest, typical] = magnitudes_of(expected);
  const double operands = std::min(largest, operand_margin * typical);
  if (array.access != Access::reduce || epsilon == 0) {
    return {array, compare(setup.c, array, expected, {share * operands, share}), share * largest,
            operand_margin};
  }
  const double growth = std::sqrt(terms_of(setup.c, setup.ranks.rank()));
  const Tolerance tolerance{growth * share * operands, growth * share, longest_sum * epsilon / 2};
  return {array, compare(setup.c, array, expected, tolerance), HUGE_VAL,
          std::max(operand_margin, growth)};
}

// Allows an element as much as it moves when the inputs change by the tolerance.
void allow_for_sensitivity(Workload& twin, std::vector<JudgedOutput>& outputs) {
  const Setup& setup = twin.setup;
  const auto is_open = [](const JudgedOutput& output) {
    return output.may_be_rounding() && output.is_wrong();
  };
  int operand = int(setup.arrays->size());
  for (int run = 0; run < most_perturbations; ++run) {
    if (!on_any_rank(setup, std::any_of(outputs.begin(), outputs.end(), is_open))) return;
    write_inputs(twin);
    for (const Buffer& array : *setup.arrays) {
      ++operand;
      if (!is_compared(array) || !array.is_input()) continue;
      const double share = setup.c.kernel->tolerance * traits(*array.type).epsilon;
      perturb(array, std::min(share, 0.125), setup.c.seed, operand);
    }
    run_reference(twin);
    for (JudgedOutput& output : outputs) {
      if (!is_open(output)) continue;
      const Buffer& perturbed = setup.array(output.array.name);
      for (Difference& difference : output.found.beyond) {
        const double moved = value_at(perturbed, difference.offset_in_expected) - difference.wanted;
        if (difference.error() <= 1 || !std::isfinite(moved)) continue;
        difference.allowed = std::max(
            difference.allowed, std::min(output.margin * std::abs(moved), output.most_allowed));
      }
    }
  }
}

std::string side_name(const Case& c, bool with_variant) {
  return with_variant ? "variant '" + c.variant + "' on " + word(c.backend)
                      : "the " + word(c.backend) + " backend";
}

// Without fmt, whose format strings nvcc cannot check in C++20.
std::string describe_difference(const Case& c, const Case& twin, bool has_reference,
                                const Difference& worst) {
  const bool variants = c.variant != twin.variant;
  const std::string other = has_reference ? "reference() on " + word(twin.backend)
                            : variants || twin.backend != c.backend ? side_name(twin, variants)
                                                                    : "a second call on it";
  std::ostringstream text;
  text << std::setprecision(3) << "differs by " << std::abs(worst.found - worst.wanted)
       << " between " << side_name(c, variants) << " and " << other << ", where " << worst.allowed
       << " is allowed: element " << worst.global << " is " << std::setprecision(10) << worst.found
       << " against " << worst.wanted << ". ";
  if (std::isfinite(worst.error())) {
    const double enough = std::ceil(std::log10(2 * c.kernel->tolerance * worst.error()));
    text << "If that is rounding, set kernel.tolerance = 1e" << int(enough) << ". ";
  }
  if (variants) text << "If the variants are meant to differ, override agrees_with(). ";
  text << "For a check of your own, override check()";
  return text.str();
}

}  // namespace

Verdict Workload::check() {
  Verdict verdict{0, 0};
  const auto reject = [&](const Buffer& array, const std::string& fault, double error = HUGE_VAL) {
    verdict.error = std::max(verdict.error, error);
    if (error > 1 && verdict.reason.empty())
      verdict.reason = "the array '" + array.name + "' " + fault;
  };

  Twin twin = make_like(setup, twin_case(setup.c, setup.c.variant), true);
  write_inputs(*twin);
  for (const Buffer& array : *setup.arrays) {
    if (!is_compared(array) || !array.is_input()) continue;
    const Buffer& input = twin->setup.array(array.name);
    const double allowed =
        setup.c.kernel->tolerance * traits(*array.type).epsilon * magnitudes_of(input).largest;
    const Comparison found = compare(setup.c, array, input, {allowed});
    if (array.access == Access::update && found.residual == 0) reject(array, "is never written");
    if (array.access == Access::read && !found.beyond.empty()) {
      reject(array, array.halo > 0 ? "is only to be read, but has changed, or has a wrong halo"
                                   : "is only to be read, but has changed");
    }
  }

  const bool has_variants = setup.c.kernel->variants.size() > 1;
  const Fingerprints problem = has_variants ? fingerprints_of(*twin) : Fingerprints();
  run_reference(*twin);
  if (has_variants && !twin->has_reference_) take_standard_variant(*this, problem, twin);
  const Case& standard = twin->setup.c;
  verdict.independent = twin->has_reference_ || standard.backend != setup.c.backend ||
                        standard.variant != setup.c.variant;

  const std::optional<Verdict> short_sums = check_short_sums(setup);
  const bool on_threads = setup.c.on_device() && !twin->has_reference_;
  const int fewest_threads = on_threads ? executor(host_backends().back()).concurrency() : 1;
  const double longest_sum =
      short_sums ? terms_of(setup.c, setup.ranks.rank()) / fewest_threads : 0;
  std::vector<JudgedOutput> outputs;
  for (const Buffer& array : *setup.arrays) {
    if (!array.is_output() || array.size() == 0) continue;
    outputs.push_back(judge_output(setup, array, twin->setup.array(array.name), longest_sum));
  }
  allow_for_sensitivity(*twin, outputs);

  for (const JudgedOutput& output : outputs) {
    const Buffer& array = output.array;
    const Comparison& found = output.found;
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
    verdict.error = std::max(verdict.error, found.error_of_rest);
    if (found.beyond.empty()) continue;
    const Difference& worst = *std::max_element(
        found.beyond.begin(), found.beyond.end(),
        [](const Difference& a, const Difference& b) { return a.error() < b.error(); });
    reject(array, describe_difference(setup.c, standard, twin->has_reference_, worst),
           worst.error());
  }
  if (short_sums) {
    verdict.error = std::max(verdict.error, short_sums->error);
    if (verdict.reason.empty()) verdict.reason = short_sums->reason;
  }
  if (traits(setup.c.type).is_integer()) {
    verdict.checksum -=
        integer_checksum_modulus * std::floor(verdict.checksum / integer_checksum_modulus);
  }
  return verdict;
}

}  // namespace oxbench
