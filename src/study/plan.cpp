#include "study/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <unordered_set>
#include <utility>

#include "model/errors.hpp"
#include "model/fields.hpp"
#include "model/registry.hpp"

namespace oxbench {
namespace {

template <class T>
bool has(const std::vector<T>& values, const T& value) {
  return std::find(values.begin(), values.end(), value) != values.end();
}

// Why a case has no meaning, or null if it has one.
const char* objection(const Case& c) {
  const Kernel& kernel = *c.kernel;
  if (!has(kernel.workloads.types, c.type)) return "the kernel lacks that type";
  if (!has(kernel.variants, c.variant)) return "the kernel lacks that variant";
  const bool batched = c.launch != Launch::fenced;
  if (batched && c.data != Data::resident) return "--launch queued and graph need --data resident";
  if (c.is_burn_in() && (batched || c.data != Data::resident))
    return "a burn-in (--duration) needs --data resident and --launch fenced";
  if ((batched || c.data == Data::pipelined) && ranks_communicate(c)) {
    return "--launch queued or graph, and --data pipelined, do not work where ranks communicate";
  }
  if (c.scaling == Scaling::weak && fixed_size(c) > 0)
    return "--scaling weak cannot grow a size that the kernel's options decide";
  return kernel.objection ? kernel.objection(c) : nullptr;
}

std::vector<int> rank_counts(const Study& study, int job_ranks) {
  std::set<int> counts;
  for (const int asked : study.ranks) {
    counts.insert(asked == all_ranks || asked == rank_sweep ? job_ranks : asked);
    for (int power = 1; asked == rank_sweep && power < job_ranks; power *= 2) counts.insert(power);
  }
  return {counts.begin(), counts.end()};
}

// A vector or matrix kernel's first variant is its best, and runs alone by default. Any other
// kernel exists to compare its variants, so all of them run.
std::vector<std::string> variants_for(const Study& study, const Kernel& kernel) {
  if (!study.variants.empty()) return study.variants;
  const bool are_steps = kernel.kind == Kind::vector || kernel.kind == Kind::matrix;
  return are_steps ? std::vector{kernel.variants.front()} : kernel.variants;
}

std::vector<Index> parameters_for(const Study& study, const Kernel& kernel) {
  if (kernel.parameter.empty()) return {0};
  if (!study.parameters.empty()) return study.parameters;
  std::vector<Index> sweep;
  for (const std::string& item : split(kernel.default_parameters, ',')) {
    for (const Index value : parse_counts(item, largest_size)) sweep.push_back(value);
  }
  return sweep;
}

// Each combination of the values of the kernel's options.
std::vector<std::vector<OptionValue>> options_for(const Request& request, const Study& study,
                                                  const Kernel& kernel) {
  std::vector<std::vector<OptionValue>> combinations(1);
  for (const KernelOption& option : kernel.options) {
    const auto given = study.options.find(option.name);
    const auto values = given == study.options.end() ? std::vector<std::string>(1) : given->second;
    for (const std::vector<OptionValue>& start : std::exchange(combinations, {})) {
      for (const std::string& value : values) {
        const bool is_file = option.takes == KernelOption::file && !value.empty();
        combinations.emplace_back(start).push_back(
            {option.name, value, is_file ? request.checksums.at(value) : ""});
      }
    }
  }
  return combinations;
}

class Planner {
 public:
  Planner(const Request& request, const Resources& resources)
      : request_(request), resources_(resources) {
    case_.seed = request.seed;
    case_.duration = request.duration;
    case_.mpi_buffers = request.mpi_buffers;
  }

  void add(const Study& study) {
    case_.budget = study.budget;
    const std::vector<int> ranks = rank_counts(study, resources_.ranks);
    const std::vector<Backend> backends = backends_for(study);
    vary([&] { add_curves(study, ranks); }, case_.kernel, study.kernels, case_.type, study.types,
         case_.backend, backends, case_.data, study.data, case_.launch, study.launches,
         case_.scaling, study.scalings, case_.placement, study.placements);
  }

  std::vector<Case> finish() {
    if (cases_.empty()) {
      throw InputError(fmt::format("there is nothing to measure: {} (see `oxbench list`)",
                                   join({objections_.begin(), objections_.end()}, "; ")));
    }
    return std::move(cases_);
  }

 private:
  // Calls `action` for the product of the lists, with each field set; the last varies fastest.
  template <class Action>
  static void vary(const Action& action) {
    action();
  }
  template <class Action, class T, class... Rest>
  static void vary(const Action& action, T& field, const std::vector<T>& values, Rest&... rest) {
    for (const T& value : values) {
      field = value;
      vary(action, rest...);
    }
  }

  // A burn-in leaves out Serial by default, since it would keep all cores but one idle.
  std::vector<Backend> backends_for(const Study& study) const {
    if (study.backends.empty())
      return case_.is_burn_in() ? backends_named("parallel") : resources_.backends;
    std::vector<Backend> all;
    for (const std::string& name : study.backends) {
      for (const Backend backend : backends_named(name)) all.push_back(backend);
    }
    return all;
  }

  // In a build without a GPU, `gpu` gives skipped rows that say so.
  std::vector<Backend> backends_named(const std::string& name) const {
    const std::vector<Backend>& built = resources_.backends;
    if (name == "gpu")
      return {traits(built.back()).device == Device::host ? Backend::cuda : built.back()};
    if (name != "parallel") return {parse_choice<Backend>(name)};
    const auto threaded =
        std::find_if(built.begin(), built.end(), [](Backend b) { return traits(b).threaded; });
    return {threaded == built.end() ? built.begin() : threaded, built.end()};
  }

  void add_curves(const Study& study, std::vector<int> ranks) {
    Case c = case_;
    c.threads = resources_.threads_for(c.backend);
    if (!c.on_device()) c.data = Data::resident;
    if (c.kernel->kind == Kind::memory) c.scaling = Scaling::replicated;
    if (c.kernel->ranks == Ranks::one && c.scaling != Scaling::replicated) {
      c.scaling = Scaling::strong;
      ranks = {1};
    }
    if (c.kernel->ranks == Ranks::pair) ranks = {2};
    const std::vector<Index> parameters = parameters_for(study, *c.kernel);
    const std::vector<std::string> variants = variants_for(study, *c.kernel);
    const auto options = options_for(request_, study, *c.kernel);
    Size size;
    // Variants come last, so that those to be compared run side by side.
    vary([&] { add_curve(c, size, ranks); }, c.options, options, size, study.sizes, c.parameter,
         parameters, c.variant, variants);
  }

  void add_curve(Case c, Size size, const std::vector<int>& ranks) {
    if (const Index n = fixed_size(c); n > 0)
      size = {std::to_string(n), Size::Form::count, {n, n, n}};
    if (size.form == Size::Form::shape && !c.kernel->takes_shapes) {
      objections_.insert(c.kernel->name + " takes a single number as its size, not MxNxK");
      return;
    }
    c.size = size.text;
    const Shape asked =
        size.form == Size::Form::automatic ? automatic_size(c, ranks, resources_) : size.shape;
    for (const int count : ranks) {
      c.ranks = count;
      c.shape = shape_for(c, asked);
      if (const char* why = objection(c)) {
        objections_.insert(why);
      } else if (seen_.insert(planned_row(c).identity()).second) {
        cases_.push_back(c);
      }
      if (cases_.size() > most_cases) {
        throw InputError(fmt::format("the plan has more than {} cases", most_cases));
      }
    }
  }

  const Request& request_;
  const Resources& resources_;
  Case case_;
  std::vector<Case> cases_;
  std::unordered_set<std::string> seen_;
  std::set<std::string> objections_;
};

}  // namespace

std::vector<Case> make_plan(const Request& request, const Resources& resources) {
  Planner planner(request, resources);
  for (const Study& study : request.studies) planner.add(study);
  const std::vector<Case> cases = planner.finish();
  if (request.duration > 0) return in_turns(cases, request.duration);
  if (cases.size() * request.passes > most_cases) {
    throw InputError(fmt::format("{} passes over {} cases make more than {} rows", request.passes,
                                 cases.size(), most_cases));
  }
  return in_passes(cases, request.passes, request.seed);
}

}  // namespace oxbench
