#include "study/options.hpp"

#include "model/kernel.hpp"
#include "study/values.hpp"

namespace oxbench {
namespace {

template <class Choice>
Option choice(const char* name, Option::Form form, const std::string& help) {
  return {name, form, word(Choice{}), join(all_words<Choice>()) + help};
}

}  // namespace

const std::vector<Option>& run_options() {
  using Form = Option::Form;
  static const std::vector<Option> options = {
      {"kernel", Form::list, default_kernels(), "kernels or groups of `oxbench list`"},
      {"backend", Form::list, "", join(all_words<Backend>()) + "; by default all in this build"},
      {"variant", Form::list, "", join(variant_names())},
      choice<Type>("type", Form::list, ""),
      {"size", Form::list, "auto",
       "4096, 1e6, 2^20; 1:4096 (doubling), 1:4096:x4, 100:900:+100; MxNxK"},
      {"parameter", Form::list, "", "what a probe sweeps, written like sizes"},
      choice<Data>("data", Form::list, "; all but the first time transfers"),
      choice<Launch>("launch", Form::list, ""),
      choice<Scaling>("scaling", Form::list, ""),
      {"ranks", Form::list, "all", "counts such as 1,2,4; sweep for the powers of two and all"},
      choice<Placement>("placement", Form::list, ": fewer ranks on few nodes, or on many"),
      {"min-time", Form::per_study, "",
       "sample a case for at least this long: 0.5, 90s, 5m, 2h (0.2)"},
      {"max-time", Form::per_study, "", "and for at most this long (2)"},
      {"repeat", Form::per_run, "1", "passes over the whole plan, each in another order"},
      {"duration", Form::per_run, "",
       "a burn-in: keep the plan running, and check every call, for this long"},
      {"timeout", Form::per_run, "5m", "how long to wait for a rank that has stopped; 0 for ever"},
      {"threads", Form::per_run, "", "OpenMP threads per rank; by default its cores"},
      choice<MpiBuffers>("mpi-buffers", Form::per_run, ": where MPI gets a GPU's data"),
      {"seed", Form::per_run, "1", "seed of the inputs"},
      {"label", Form::per_run, "", "a name for this build or machine in the analysis"},
      {"output", Form::per_run, "", "the results file; by default a new one under results/"},
      choice<Format>("format", Form::per_run, ": how rows are printed"),
      {"resume", Form::flag, "false", "measure only the cases that have no ok row in the file"},
      {"force", Form::flag, "false", "replace the file if it exists"},
      {"dry-run", Form::flag, "false", "print the plan with its memory; measure and write nothing"},
  };
  return options;
}

}  // namespace oxbench
