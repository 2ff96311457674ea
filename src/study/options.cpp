#include "study/options.hpp"

#include "study/values.hpp"

namespace oxbench {
namespace {

template <class Choice>
Option choice(const char* name, Option::Kind kind, const std::string& help) {
  return {name, kind, word(Choice{}), join(all_words<Choice>()) + help};
}

}  // namespace

const std::vector<Option>& run_options() {
  using Kind = Option::Kind;
  static const std::vector<Option> options = {
      {"kernel", Kind::list, "daxpy,gemm,stream",
       "those of `oxbench list`, or stream for its five"},
      {"backend", Kind::list, "", "serial, openmp, cuda; by default all in this build"},
      {"variant", Kind::list, "", "tuned, naive, portable, vendor; by default tuned"},
      choice<Type>("type", Kind::list, ""),
      {"size", Kind::list, "auto",
       "4096, 1e6, 2^20; 1:4096 (doubling), 1:4096:x4, 100:900:+100; MxNxK"},
      {"parameter", Kind::list, "", "what a probe sweeps, written like sizes"},
      choice<Data>("data", Kind::list, "; all but the first time transfers"),
      choice<Launch>("launch", Kind::list, ""),
      choice<Scaling>("scaling", Kind::list, ""),
      {"ranks", Kind::list, "all", "counts such as 1,2,4; sweep for the powers of two and all"},
      choice<Placement>("placement", Kind::list, ": fewer ranks on few nodes, or on many"),
      {"min-time", Kind::per_study, "",
       "sample a case for at least this long: 0.5, 90s, 5m, 2h (0.2)"},
      {"max-time", Kind::per_study, "", "and for at most this long (2)"},
      {"repeat", Kind::per_run, "1", "passes over the whole plan, each in another order"},
      {"timeout", Kind::per_run, "5m", "how long to wait for a rank that has stopped; 0 for ever"},
      {"threads", Kind::per_run, "", "OpenMP threads per rank; by default its cores"},
      choice<MpiBuffers>("mpi-buffers", Kind::per_run, ": where MPI gets a GPU's data"),
      {"seed", Kind::per_run, "1", "seed of the inputs"},
      {"label", Kind::per_run, "", "a name for this build or machine in the analysis"},
      {"output", Kind::per_run, "", "the results file; by default a new one under results/"},
      choice<Format>("format", Kind::per_run, ": how rows are printed"),
      {"resume", Kind::flag, "false", "measure only the cases that have no ok row in the file"},
      {"force", Kind::flag, "false", "replace the file if it exists"},
      {"dry-run", Kind::flag, "false", "print the plan with its memory; measure and write nothing"},
  };
  return options;
}

}  // namespace oxbench
