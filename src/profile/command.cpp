#include "profile/command.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstring>

#include "machine/build_facts.hpp"
#include "machine/environment.hpp"
#include "machine/memory.hpp"
#include "machine/topology.hpp"
#include "model/errors.hpp"
#include "model/stopwatch.hpp"
#include "model/text.hpp"
#include "profile/child.hpp"
#include "profile/folder.hpp"
#include "profile/loading.hpp"
#include "results/console.hpp"

namespace oxbench::profile {
namespace {

constexpr const char* usage = "Usage: oxbench profile -o FOLDER [--force] -- PROGRAM [ARG...]";
constexpr const char* options_help = R"(Options:
  -h,--help           Print this help message and exit
  -o,--output FOLDER  the folder for the profile, which oxbench-analyze summary reads
  --force             replace a profile that the folder holds
)";

constexpr double longest_pause_s = 5;

struct ProfileArguments {
  std::string folder;
  bool force = false;
  bool help = false;
  char** program = nullptr;
};

// Not with CLI11, which would take the program's arguments apart.
ProfileArguments parse_arguments(char** words) {
  const auto wrong = [](const std::string& what) { return InputError(what + "\n  " + usage); };
  ProfileArguments arguments;
  while (*words != nullptr && **words == '-') {
    const std::string word = *words++;
    if (word == "--") break;
    if (word == "-h" || word == "--help") {
      arguments.help = true;
      return arguments;
    }
    if (word == "--force") {
      arguments.force = true;
    } else if (word == "-o" || word == "--output") {
      arguments.folder = *words != nullptr && **words != '-' ? *words++ : "";
    } else if (word.rfind("--output=", 0) == 0) {
      arguments.folder = word.substr(word.find('=') + 1);
    } else {
      throw wrong("profile has no option " + word);
    }
  }
  if (arguments.folder.empty()) throw wrong("profile needs -o and a folder");
  if (*words == nullptr) throw wrong("profile needs a program to run");
  arguments.program = words;
  return arguments;
}

Facts describe_host() {
  const CpuFacts cpu = Topology().facts();
  return {{"cpu", cpu.model},
          {"cpu_sockets", Index{cpu.sockets}},
          {"cpu_cores", Index{cpu.cores}},
          {"cpu_threads", Index{cpu.threads}},
          {"cpu_l2_bytes", cpu.l2_bytes},
          {"cpu_l3_bytes", cpu.l3_bytes},
          {"memory_bytes", host_memory().total_bytes}};
}

std::string exit_text(int status) {
  if (WIFEXITED(status)) return fmt::format("exit code {}", WEXITSTATUS(status));
  return fmt::format("signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
}

// A time limit may kill this process too, so it cannot leave the saving to the end.
int save_until_end(Child& child, Folder& folder, const Facts& run, const Facts& machine) {
  const Stopwatch clock;
  for (double next_s = 0;;) {
    if (const std::optional<int> status = child.wait()) return *status;
    const double start_s = clock.seconds();
    if (start_s < next_s) continue;
    folder.save(Folder::Which::changed, run, machine);  // a failure matters only if it lasts
    // With many processes, saving would take a core from the program.
    next_s = clock.seconds() + std::min(100 * (clock.seconds() - start_s), longest_pause_s);
  }
}

// Returns the status of waitpid.
int run_and_save(const ProfileArguments& arguments) {
  std::vector<std::string> words;
  for (char** word = arguments.program; *word != nullptr; ++word) words.emplace_back(*word);
  const Facts machine = describe_host();
  Facts run = {{"command", visible(fmt::format("{}", fmt::join(words, " ")))},
               {"started", utc_now()},
               {"slurm_job_id", visible(variable("SLURM_JOB_ID"))},
               {"version", build_facts().version}};
  set_tool_variables(words);
  const Rank rank = launcher_rank();
  Folder folder(arguments.folder, rank, arguments.force);
  setenv(records_variable, folder.records().c_str(), 1);

  Child child(arguments.program);
  const int status = save_until_end(child, folder, run, machine);
  if (!child.has_started()) return status;
  run.push_back({"exit", exit_text(status)});
  const std::string failure = folder.save(Folder::Which::all, run, machine);

  if (!failure.empty()) {
    tell("oxbench: the profile is incomplete: " + failure);
  } else if (rank.number == 0 && folder.processes() == 0) {
    tell("oxbench: there is no profile, since no process loaded the tool library.\n  " +
         why_not_loaded(words) + ".");
  } else if (rank.number == 0) {
    tell("oxbench: saved the profile. To read it: oxbench-analyze summary " + arguments.folder);
  }
  return status;
}

}  // namespace

int run_command(char** words) {
  try {
    const ProfileArguments arguments = parse_arguments(words);
    if (!arguments.help) return end_like(run_and_save(arguments));
    print(fmt::format("{}\n{}\n\n{}", purpose, usage, options_help));
    return 0;
  } catch (const std::exception& error) {
    tell(std::string("oxbench: ") + error.what());
    return 2;
  }
}

}  // namespace oxbench::profile
