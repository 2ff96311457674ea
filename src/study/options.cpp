#include "study/options.hpp"

#include <set>

#include "model/errors.hpp"
#include "model/registry.hpp"
#include "study/values.hpp"

namespace oxbench {
namespace {

template <class Choice>
Option choice(const char* name, Option::Form form, const std::string& help) {
  return {name, form, word(Choice{}), join(all_words<Choice>()) + help};
}

std::vector<Option> with_kernel_options(std::vector<Option> options) {
  std::set<std::string> taken = {"deck", "help", "study", "version"};
  for (const Option& option : options) taken.insert(option.name);
  for (const KernelOption& own : kernel_options()) {
    if (taken.count(own.name) > 0)
      throw InputError("a kernel has the option '" + own.name + "', which is one of oxbench's own");
    options.push_back({own.name, Option::Form::of_kernel, "",
                       own.help + (own.help.empty() ? "" : ".\n") + "Repeat it for more values"});
  }
  return options;
}

}  // namespace

const std::vector<Option>& run_options() {
  using Form = Option::Form;
  static const std::vector<Option> options = with_kernel_options({
      {"kernel", Form::list, default_kernels(),
       "what to measure; `oxbench list` shows the kernels"},
      {"backend", Form::list, "",
       join(all_words<Backend>()) +
           "; by default all in this build.\n"
           "gpu is the build's GPU, and parallel all but serial if there is openmp"},
      {"variant", Form::list, "", join(variant_names())},
      choice<Type>("type", Form::list, ""),
      {"size", Form::list, "auto",
       "a vector's elements, a matrix's order, or a message's or memtest's bytes:\n"
       "4096, 1e6 or 2^20, or MxNxK for gemm.\n"
       "A range is 1:4096 (doubling), 1:4096:x4 or 100:900:+100"},
      {"parameter", Form::list, "",
       "the values that a probe sweeps (see `oxbench list`), written like sizes"},
      choice<Data>("data", Form::list,
                   ":\nresident data stays on the GPU; the others copy it for each call"),
      choice<Launch>("launch", Form::list,
                     ":\nwait after each call, wait after a batch, or replay a CUDA graph"),
      choice<Scaling>(
          "scaling", Form::list,
          ":\nsplit the size among the ranks, grow it with them, or run a copy on each"),
      {"ranks", Form::list, "all",
       "how many ranks take part, such as 1,2,4; sweep is 1, 2, 4 ... and all"},
      choice<Placement>("placement", Form::list,
                        ": put those ranks on as few nodes as possible, or as many"),
      {"min-time", Form::per_study, "",
       "measure each case for at least this long; by default 0.2 seconds.\n"
       "A time is written 0.5, 90s, 5m or 2h"},
      {"max-time", Form::per_study, "",
       "measure each case for at most this long; by default 2 seconds"},
      {"repeat", Form::per_run, "1",
       "measure all cases this many times, each time in a different order"},
      {"duration", Form::per_run, "",
       "run a burn-in: repeat the cases for this long, and check every call"},
      {"timeout", Form::per_run, "5m",
       "end the job if a rank stops, or a call is overdue, for this long;\n0 waits for ever"},
      {"threads", Form::per_run, "",
       "OpenMP threads per rank; by default one for each of its cores"},
      choice<MpiBuffers>("mpi-buffers", Form::per_run,
                         ":\ndevice hands GPU memory to MPI; pinned copies it through the host"),
      {"seed", Form::per_run, "1", "the seed of the random inputs"},
      {"label", Form::per_run, "", "a name for this build or machine in the analysis"},
      {"output", Form::per_run, "", "the results file; by default a new one under results/"},
      choice<Format>("format", Form::per_run, ": how rows are printed"),
      {"resume", Form::flag, "false",
       "continue the results file: measure only the cases with no ok row in it"},
      {"force", Form::flag, "false", "replace the results file if it exists"},
      {"dry-run", Form::flag, "false", "only print the cases, and the memory that each one needs"},
  });
  return options;
}

}  // namespace oxbench
