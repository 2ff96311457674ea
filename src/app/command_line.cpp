#include "app/command_line.hpp"

#include <CLI/CLI.hpp>

#include "app/commands.hpp"
#include "benchmarks/invert/command.hpp"
#include "machine/build_facts.hpp"
#include "model/errors.hpp"
#include "model/text.hpp"
#include "profile/command.hpp"

namespace oxbench {
namespace {

// The values stay text here: decks and options go through the same checks later.
void add_run_option(CLI::App& run, const Option& option, Settings& settings) {
  const std::string long_name = "--" + option.name;
  const auto set = [&settings, name = option.name,
                    long_name](const std::vector<std::string>& values) {
    settings[name] = {values, long_name};
  };
  if (option.form == Option::Form::flag) {
    run.add_flag_callback(
        long_name, [set] { set({"true"}); }, option.help);
    return;
  }
  run.add_option_function<std::vector<std::string>>(
         option.name == "output" ? "-o,--output" : long_name, set, option.help)
      ->allow_extra_args(false)
      ->multi_option_policy(option.is_list() ? CLI::MultiOptionPolicy::TakeAll
                                             : CLI::MultiOptionPolicy::TakeLast)
      ->expected(1)
      ->option_text((option.form == Option::Form::list ? "LIST" : "VALUE") +
                    (option.fallback.empty() ? "" : " [" + option.fallback + "]"));
}

void add_invert_options(CLI::App& invert, InvertArguments& arguments) {
  invert.add_option("input", arguments.input, "a Matrix Market, HDF5 or delimited text file")
      ->required();
  invert
      .add_option("-o,--output", arguments.output,
                  "the file for the inverse; its name ends in .mtx, .h5, .csv, .tsv or .txt")
      ->required();
  invert.add_option("--backend", arguments.backend,
                    "cuda, hip, sycl, openmp or serial; by default the first in this build");
  invert.add_option("--type", arguments.type, "f64 (the default) or f32");
  invert.add_option("--variant", arguments.variant,
                    "tuned (the default), or vendor for LAPACK or cuSOLVER");
  invert.add_option("--threads", arguments.threads, "OpenMP threads; by default one for each core");
  invert.add_option("--decimal", arguments.decimal,
                    "a text file's decimal mark, if it is ambiguous: point or comma");
  invert.add_option("--dataset", arguments.dataset,
                    "the dataset to read, if an HDF5 file has several");
  invert.add_flag("--force", arguments.force, "replace an existing output file");
}

std::string valid_choices(const CLI::App& app) {
  const std::vector<CLI::App*> given = app.get_subcommands();
  std::vector<std::string> names;
  if (given.empty()) {
    for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
    return "The commands are " + join(names) + ". See oxbench --help.";
  }
  for (const CLI::Option* option : given[0]->get_options()) {
    if (option->nonpositional()) names.push_back(option->get_name());
  }
  return "The options of " + given[0]->get_name() + " are " + join(names) + ".";
}

}  // namespace

Command parse_command_line(int argc, char** argv) {
  CLI::App app("Measures DAXPY, GEMM and STREAM on CPUs and GPUs, on one node or many.", "oxbench");
  app.set_version_flag("--version",
                       "oxbench " + build_facts().version + " (" + build_facts().commit + ")");
  app.require_subcommand(1);
  Command command;

  RunArguments run_arguments{{}, {}, join({argv, argv + argc}, " ")};
  CLI::App& run = *app.add_subcommand("run", "Measure kernels, and save the results");
  run.add_option("deck", run_arguments.deck,
                 "a TOML file with any of these options; the command line overrides it");
  for (const Option& option : run_options()) add_run_option(run, option, run_arguments.settings);
  run.footer(
      "A LIST is separated by commas. Each combination of the lists is one case, and gives\n"
      "one row of results. This example measures eight cases on each backend:\n"
      "  oxbench run --kernel gemm --variant tuned,vendor --size 256:2048");
  run.callback([&] {
    command.needs_threaded_mpi = needs_threaded_mpi(run_arguments);
    command.run = [run_arguments](const Communicator& world) {
      return run_command(run_arguments, world);
    };
  });

  InvertArguments invert_arguments;
  CLI::App& invert = *app.add_subcommand("invert", "Read a matrix, invert it and write it");
  add_invert_options(invert, invert_arguments);
  invert.callback([&] {
    command.run = [invert_arguments](const Communicator& world) {
      return invert_command(invert_arguments, world);
    };
  });

  app.add_subcommand("info", "Show the hardware, binding, build and libraries")->callback([&] {
    command.run = info_command;
  });
  app.add_subcommand("list", "Show the kernels, with their variants and types")->callback([&] {
    command.run = list_command;
  });
  app.add_subcommand("profile", profile::purpose);  // for the help: it parses its own words

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& answered) {
    app.exit(answered);
  } catch (const CLI::ParseError& error) {
    const std::string message = error.what() + ("\n  " + valid_choices(app));
    return {[message](const Communicator&) -> int { throw InputError(message); }};
  }
  return command;
}

}  // namespace oxbench
