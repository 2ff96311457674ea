#include "study/request.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <optional>

#include "model/errors.hpp"
#include "model/registry.hpp"

namespace oxbench {
namespace {

constexpr Index most_ranks = 1 << 20;
constexpr Index most_threads_asked = 1 << 12;
constexpr Index most_passes = 100'000;
constexpr Index largest_seed = (Index{1} << 53U) - 1;
constexpr std::size_t most_studies = 1000;
constexpr double most_combinations = 1e6;

// Runs `parse`, and puts the setting's origin before its complaint.
template <class Parse>
auto at_origin(const Setting& setting, const Parse& parse) {
  try {
    return parse();
  } catch (const InputError& error) {
    throw InputError(setting.origin + ": " + error.what());
  }
}

template <class Parse>
auto one(const Settings& settings, const char* name, const Parse& parse) {
  using Value = std::optional<decltype(parse(""))>;
  const auto found = settings.find(name);
  if (found == settings.end()) return Value();
  const std::vector<std::string>& values = found->second.values;
  return at_origin(found->second, [&] {
    if (values.size() != 1) throw InputError("takes one value");
    return Value(parse(values[0]));
  });
}

// `parse` turns one item into any number of values.
template <class Parse>
auto many(const Settings& settings, const char* name, const Parse& parse) {
  decltype(parse("")) all;
  const auto found = settings.find(name);
  if (found == settings.end()) return all;
  return at_origin(found->second, [&] {
    for (const std::string& item : split(join(found->second.values, ","), ',')) {
      if (item.empty()) continue;
      const auto values = parse(item);
      all.insert(all.end(), values.begin(), values.end());
      if (all.size() > longest_list)
        throw InputError(fmt::format("has more than {} values", longest_list));
    }
    if (all.empty()) throw InputError("has no value");
    return all;
  });
}

template <class Choice>
std::vector<Choice> parse_item(const std::string& item) {
  return {parse_choice<Choice>(item)};
}

// The same parser, but it ignores spaces around the value.
template <class Parse>
auto ignoring_spaces(const Parse& parse) {
  return [parse](const std::string& text) { return parse(join(split(text, ','), ",")); };
}

std::vector<const Kernel*> parse_kernels(const std::string& item) {
  std::vector<std::string> names = group_names();
  for (const Kernel& kernel : kernel_table()) names.push_back(kernel.name);
  const std::string& name = names[parse_word(item, names)];
  std::vector<const Kernel*> kernels;
  for (const Kernel& kernel : kernel_table()) {
    if (kernel.name == name || kernel.group == name) kernels.push_back(&kernel);
  }
  return kernels;
}

std::vector<std::string> parse_backend(const std::string& item) {
  std::vector<std::string> names = all_words<Backend>();
  names.insert(names.end(), {"gpu", "parallel"});
  return {names[parse_word(item, names)]};
}

std::vector<std::string> parse_variant(const std::string& item) {
  const std::vector<std::string> names = variant_names();
  return {names[parse_word(item, names)]};
}

std::vector<int> parse_ranks(const std::string& item) {
  if (std::isalpha(static_cast<unsigned char>(item[0])) != 0) {
    if (lower_case(item) == "all") return {all_ranks};
    if (lower_case(item) == "sweep") return {rank_sweep};
    throw InputError(fmt::format("'{}' is not all, sweep or a count", item));
  }
  const std::vector<Index> counts = parse_counts(item, most_ranks);
  return {counts.begin(), counts.end()};
}

std::string parse_output(const std::string& path) {
  const std::string ending = lower_case(std::filesystem::path(path).extension().string());
  for (const char* other : {".csv", ".tsv", ".json", ".html", ".tex", ".md", ".xlsx"}) {
    if (ending != other) continue;
    throw InputError(
        "the results file is HDF5, so name it NAME.h5. For text, redirect what --format csv or "
        "json prints, or use oxbench-analyze export");
  }
  return path;
}

double parse_timeout(const std::string& text) {
  const double seconds = parse_seconds(text);
  if (seconds > 0 && seconds < 1) {
    throw InputError("is under a second, and even a healthy rank may take that long to answer");
  }
  return seconds;
}

Budget make_budget(const Settings& settings) {
  const auto least = one(settings, "min-time", ignoring_spaces(parse_seconds));
  const auto most = one(settings, "max-time", ignoring_spaces(parse_seconds));
  const Budget usual;
  Budget budget{least.value_or(usual.min_time), most.value_or(usual.max_time)};
  if (budget.min_time <= budget.max_time) return budget;
  // They conflict. The command line wins over the deck, and the deck over the default.
  const auto weight = [&](const char* name) {
    const auto found = settings.find(name);
    return found == settings.end() ? 0 : 1 + int(found->second.origin == std::string("--") + name);
  };
  if (weight("min-time") == weight("max-time")) {
    throw InputError(settings.at("min-time").origin + ": is more than max-time");
  }
  const double both = weight("min-time") > weight("max-time") ? budget.min_time : budget.max_time;
  return {both, both};
}

// Spaces and commas are part of a value. It goes into the rows as it is, so it must be text.
std::vector<std::string> option_values(const Setting& setting) {
  if (setting.values.empty()) throw InputError(setting.origin + ": has no value");
  for (const std::string& value : setting.values) {
    if (visible(value) == value) continue;
    throw InputError(
        fmt::format("{}: '{}' is not printable UTF-8", setting.origin, visible(value)));
  }
  return setting.values;
}

// Also counts the study's combinations.
Study make_study(const Settings& settings, double& combinations) {
  combinations = 1;
  const auto list = [&](const char* name, const auto& parse) {
    auto values = many(settings, name, parse);
    combinations *= double(std::max<std::size_t>(1, values.size()));
    return values;
  };
  Study study = {
      list("kernel", parse_kernels),
      list("backend", parse_backend),
      list("variant", parse_variant),
      list("type", parse_item<Type>),
      list("size", parse_sizes),
      list("parameter", [](const std::string& item) { return parse_counts(item, largest_size); }),
      list("data", parse_item<Data>),
      list("launch", parse_item<Launch>),
      list("scaling", parse_item<Scaling>),
      list("ranks", parse_ranks),
      list("placement", parse_item<Placement>),
      make_budget(settings)};
  for (const Kernel* kernel : study.kernels) {
    for (const KernelOption& option : kernel->options) {
      const auto given = settings.find(option.name);
      if (given != settings.end()) study.options[option.name] = option_values(given->second);
    }
  }
  for (const auto& option : study.options) combinations *= double(option.second.size());
  return study;
}

// A deck's option may be for a kernel that the command line has left out, so that is no mistake.
void require_options_taken(const Settings& command_line, const std::vector<Study>& studies) {
  for (const KernelOption& option : kernel_options()) {
    const auto takes_it = [&](const Study& study) { return study.options.count(option.name) > 0; };
    if (command_line.count(option.name) == 0) continue;
    if (std::any_of(studies.begin(), studies.end(), takes_it)) continue;
    throw InputError(
        fmt::format("--{}: none of the chosen kernels takes it (see `oxbench list`)", option.name));
  }
}

// Earlier layers win.
Settings merge(std::initializer_list<Settings> layers) {
  Settings merged;
  for (const Settings& layer : layers) merged.insert(layer.begin(), layer.end());
  for (const Option& option : run_options()) {
    if (!option.fallback.empty()) merged.insert({option.name, {{option.fallback}, option.name}});
  }
  return merged;
}

Request make_run(const Settings& settings) {
  const auto count = [](Index least, Index most) {
    return ignoring_spaces([=](const std::string& text) {
      if (text.find_first_of(",:") != std::string::npos) throw InputError("takes one value");
      return parse_count(text, least, most);
    });
  };
  const auto text = [](const std::string& value) { return value; };
  const auto flag = [&](const char* name) {
    return one(settings, name, ignoring_spaces(parse_flag)).value_or(false);
  };

  Request request;
  request.passes = int(one(settings, "repeat", count(1, most_passes)).value_or(1));
  request.duration = one(settings, "duration", ignoring_spaces(parse_seconds)).value_or(0);
  request.timeout = one(settings, "timeout", ignoring_spaces(parse_timeout)).value_or(0);
  request.threads = int(one(settings, "threads", count(1, most_threads_asked)).value_or(0));
  request.mpi_buffers = one(settings, "mpi-buffers", ignoring_spaces(parse_choice<MpiBuffers>))
                            .value_or(MpiBuffers{});
  request.seed = one(settings, "seed", count(0, largest_seed)).value_or(0);
  request.label = one(settings, "label", text).value_or("");
  request.output = one(settings, "output", parse_output).value_or("");
  request.format =
      one(settings, "format", ignoring_spaces(parse_choice<Format>)).value_or(Format{});
  request.resume = flag("resume");
  request.force = flag("force");
  request.dry_run = flag("dry-run");
  if (request.duration > 0 && request.passes > 1)
    throw InputError("give --repeat or --duration, not both");
  if (request.resume && request.force) throw InputError("give --resume or --force, not both");
  if (request.resume && request.output.empty())
    throw InputError("--resume needs -o with the file to continue");
  return request;
}

}  // namespace

Request make_request(const Deck& deck, const Settings& command_line) {
  if (deck.studies.size() > most_studies) {
    throw InputError(fmt::format("a deck may have at most {} studies", most_studies));
  }
  const Settings run = merge({command_line, deck.top});
  Request request = make_run(run);

  Deck effective;
  for (const char* name :
       {"repeat", "duration", "timeout", "threads", "mpi-buffers", "seed", "label"}) {
    if (const auto found = run.find(name); found != run.end()) effective.top.insert(*found);
  }
  double total = 0;
  for (const Settings& own : deck.studies.empty() ? std::vector<Settings>(1) : deck.studies) {
    Settings settings = merge({command_line, own, deck.top});
    double combinations = 0;
    const Study& study = request.studies.emplace_back(make_study(settings, combinations));
    total += combinations;
    if (total > most_combinations) {
      throw InputError(
          fmt::format("the lists of options make more than {} combinations", most_combinations));
    }
    settings["min-time"].values = {fmt::format("{}", study.budget.min_time)};
    settings["max-time"].values = {fmt::format("{}", study.budget.max_time)};
    for (const Option& option : run_options()) {
      if (!option.belongs_to_study()) settings.erase(option.name);
    }
    effective.studies.push_back(settings);
  }
  require_options_taken(command_line, request.studies);
  const bool timeout_given = command_line.count("timeout") + deck.top.count("timeout") > 0;
  if (!timeout_given) effective.top.erase("timeout");
  request.effective_deck = to_toml(effective);
  return request;
}

}  // namespace oxbench
