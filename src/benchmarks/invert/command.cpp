#include "benchmarks/invert/command.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <filesystem>

#include "benchmarks/invert/accuracy.hpp"
#include "benchmarks/invert/files/matrix_file.hpp"
#include "harness/session.hpp"
#include "machine/host_blas.hpp"
#include "machine/memory.hpp"
#include "measure/admission.hpp"
#include "measure/measure.hpp"
#include "model/errors.hpp"
#include "model/registry.hpp"
#include "model/stopwatch.hpp"
#include "model/text.hpp"
#include "results/atomic_file.hpp"
#include "results/console.hpp"
#include "study/values.hpp"

namespace oxbench {
namespace {

namespace fs = std::filesystem;

// The time since the last step, as the lines of the report.
class Steps {
 public:
  void finished(const char* step, const std::string& remark = "") {
    lines_ += fmt::format("{:<10}{:>10}{}{}\n", step, seconds_text(running()),
                          remark.empty() ? "" : "  ", remark);
    clock_ = {};
  }
  double running() const { return clock_.seconds(); }
  const std::string& lines() const { return lines_; }

 private:
  Stopwatch clock_;
  std::string lines_;
};

template <class Parse>
auto parse_option(const char* name, const std::optional<std::string>& text, const Parse& parse) {
  try {
    return text ? std::optional(parse(*text)) : std::nullopt;
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", name, error.what()));
  }
}

using oxbench::word;
const std::string& word(const std::string& variant) { return variant; }

// The first of `valid`, if none was given.
template <class Choice>
Choice choose(const char* name, const std::optional<std::string>& text,
              const std::vector<Choice>& valid) {
  std::vector<std::string> names;
  for (const Choice& each : valid) names.push_back(word(each));
  const auto place = [&](const std::string& given) { return parse_word(given, names); };
  return valid[parse_option(name, text, place).value_or(0)];
}

Case choose_case(const InvertArguments& arguments, const Resources& resources) {
  Case c;
  c.kernel = find_kernel("invert");
  c.backend =
      parse_option("--backend", arguments.backend, parse_choice<Backend>)
          .value_or(*std::max_element(resources.backends.begin(), resources.backends.end()));
  c.type = choose("--type", arguments.type, c.kernel->workloads.types);
  c.variant = choose("--variant", arguments.variant, c.kernel->variants);
  c.threads = resources.threads_for(c.backend);
  return c;
}

Case of_order(Case c, Index order) {
  c.shape = {order, order, order};
  return c;
}

InputError output_exists(const fs::path& path) {
  return InputError{fmt::format("{} exists: give --force to replace it", path.string())};
}

void require_writable(const fs::path& path, bool force) {
  const auto refusal = [&](const char* why) {
    return InputError(fmt::format("cannot write {}: {}", path.string(), why));
  };
  std::error_code ignored;
  const bool exists = fs::exists(path, ignored);
  if (!path.has_filename() || (exists && !fs::is_regular_file(path))) {
    throw refusal("it is not a plain file");
  }
  if (exists && !force) throw output_exists(path);
  if (access((fs::absolute(follow_links(path)).parent_path() / ".").c_str(), W_OK) != 0) {
    throw refusal(std::strerror(errno));
  }
}

void require_room(const Case& c) {
  const auto require = [&](const char* where, double needed, double available) {
    if (needed <= available) return;
    throw InputError(
        fmt::format("a matrix with {} columns is too large: inverting it takes {} of "
                    "{} memory, and {} is available",
                    c.shape.n, bytes_text(needed), where, bytes_text(available)));
  };
  const double elements = double(c.shape.n) * double(c.shape.n);
  const Footprint kernel = footprint(c);
  // Beside a matrix in f64, the host holds first what is uploaded, and later the text to write.
  const double inverting = elements * element_bytes(c.type) + kernel.host_bytes;
  require("host", elements * sizeof(double) + std::max(inverting, elements * most_bytes_per_number),
          host_memory().available_bytes);
  if (c.on_device()) require("GPU", kernel.backend_bytes, executor(c.backend).free_bytes());
}

// So that the timed call does not also load code and start libraries.
void warm_up(const Case& c) {
  const auto workload =
      c.kernel->workloads.make({of_order(c, c.on_device() ? 512 : 64), Communicator::self()});
  workload->reset();
  workload->launch({});
  executor(c.backend).fence(0);
}

// The same numbers in another type, by columns instead of rows or the other way round.
template <class To, class From>
std::vector<To> transposed(const std::vector<From>& from, Index n) {
  constexpr Index band = 16;  // a cache line of either side is used up at once
  std::vector<To> to(from.size());
  for (Index top = 0; top < n; top += band) {
    for (Index j = 0; j < n; ++j) {
      for (Index i = top; i < std::min(n, top + band); ++i) to[j * n + i] = To(from[i * n + j]);
    }
  }
  return to;
}

template <class T>
SquareMatrix offload(const SquareMatrix& matrix, const Case& c, Steps& steps) {
  std::vector<T> on_host = transposed<T>(matrix.values, matrix.order);
  Executor& backend = executor(c.backend);
  auto workload = c.kernel->workloads.make({c, Communicator::self()});
  const Setup& setup = workload->setup;
  workload->reset();  // for its first touch
  backend.fence(0);
  Row row;
  workload->describe(row);
  steps.finished("prepare");

  const std::size_t bytes = setup.array("matrix").size_bytes();
  const auto rate = [&](double amount, const char* unit) {
    backend.fence(0);
    return fmt::format("{:.4g} {}", amount / steps.running() / 1e9, unit);
  };
  backend.upload(0, setup.array("matrix").data(), on_host.data(), bytes);
  steps.finished("upload", rate(double(bytes), "GB/s"));
  workload->launch({});
  steps.finished("invert", rate(c.kernel->flops(c), "GFLOP/s") + ", " + row.implementation);
  backend.download(0, on_host.data(), setup.array("inverse").data(), bytes);
  steps.finished("download", rate(double(bytes), "GB/s"));

  workload.reset();
  return {matrix.order, transposed<double>(on_host, matrix.order)};
}

struct Accuracy {
  double residual = absent;
  double condition = absent;
  bool pivot_growth = false;
};

std::string growth_text(double residual, Type type) {
  return fmt::format(
      "its residual is {:.2e}, far more than the matrix's condition explains. Another order of the "
      "columns may avoid that{}",
      residual, type == Type::f32 ? ", and so may --type f64" : "");
}

// Also scales the inverse back. Throws InputError if it is of no use.
Accuracy judge(SquareMatrix matrix, SquareMatrix& inverse, const Equilibration& scaling,
               Type type) {
  const std::string remedy = type == Type::f32 ? "; try --type f64" : "";
  const double scaled_condition = condition_number(matrix, inverse);
  if (std::isinf(scaled_condition)) {
    throw InputError(fmt::format(
        "the matrix is singular in {}, or pivot growth overflowed: the inverse is not finite{}",
        word(type), remedy));
  }
  const double residual = estimate_residual(matrix, inverse);
  const bool growth = shows_pivot_growth(residual, scaled_condition, matrix.order, type);
  if (growth && residual >= 0.5) {
    throw InputError("pivot growth has ruined the inverse: " + growth_text(residual, type));
  }
  if (scaled_condition >= 0x1p53 || residual >= 0.5) {
    throw InputError(fmt::format(
        "the matrix is singular to the precision of {}: its condition number is about {:.1e} even "
        "when scaled, and the residual {:.1e}{}",
        word(type), scaled_condition, residual, remedy));
  }
  undo(scaling, matrix, inverse);
  if (!fits(inverse, type)) {
    throw InputError(fmt::format("the inverse is beyond the range of {}{}", word(type), remedy));
  }
  return {residual, condition_number(matrix, inverse), growth};
}

int invert_file(const InvertArguments& arguments, const Communicator& world) {
  Steps steps;
  const auto count = [](const std::string& text) { return int(parse_count(text, 1, 4096)); };
  const Machine machine(world, find_devices(),
                        parse_option("--threads", arguments.threads, count).value_or(0));
  const Case any_order = choose_case(arguments, machine.resources());
  const ReadOptions options{parse_option("--decimal", arguments.decimal, parse_choice<DecimalMark>),
                            arguments.dataset,
                            [&](Index order) { require_room(of_order(any_order, order)); }};
  const Encoder encode = encoder_for(arguments.output);
  require_writable(arguments.output, arguments.force);
  require_possible(any_order, machine.resources());

  const auto kokkos = start_kokkos(machine, world);
  const BlasThreads blas_threads(any_order.calls_vendor() ? any_order.threads
                                                          : machine.resources().threads);
  if (traits(any_order.backend).threaded) warn_of_narrow_binding(machine);
  warm_up(any_order);
  if (!any_order.calls_vendor()) pin_threads(machine);
  steps.finished("start");

  auto [matrix, origin] = read_matrix(arguments.input, options);
  // At once, since a misreading may be why the matrix is then refused.
  print(visible(fmt::format("{0}: {1} x {1} from {2}", arguments.input, matrix.order, origin)) +
        '\n');
  const Case c = of_order(any_order, matrix.order);
  steps.finished("read");

  const Equilibration scaling = equilibrate(matrix);
  SquareMatrix inverse =
      c.type == Type::f32 ? offload<float>(matrix, c, steps) : offload<double>(matrix, c, steps);
  const Accuracy accuracy = judge(std::move(matrix), inverse, scaling, c.type);
  steps.finished("check");

  if (!write_atomically(arguments.output, encode(inverse, c.type),
                        arguments.force ? IfExists::replace : IfExists::keep)) {
    throw output_exists(arguments.output);
  }
  steps.finished("write");

  print(fmt::format("{0} x {0}, {1}, on {2}\n{3}{4:<10}{5:>10.2e}\n{6:<10}{7:>10.2e}\n", c.shape.n,
                    word(c.type), word(c.backend), steps.lines(), "residual", accuracy.residual,
                    "condition", accuracy.condition));
  if (accuracy.pivot_growth) {
    warn("pivot growth has made the inverse less accurate: " +
         growth_text(accuracy.residual, c.type));
  }
  if (accuracy.condition > (c.type == Type::f32 ? 1e5 : 1e8)) {
    warn(fmt::format(
        "the matrix is ill-conditioned: its condition number is {:.2e}, so the inverse's "
        "relative error may be that many times the rounding error of {}",
        accuracy.condition, word(c.type)));
  }
  return 0;
}

}  // namespace

int invert_command(const InvertArguments& arguments, const Communicator& world) {
  if (world.size() > 1) {
    throw InputError(fmt::format("invert runs on one rank, and this job has {}", world.size()));
  }
  try {
    return invert_file(arguments, world);
  } catch (const std::bad_alloc&) {
    throw InputError("the matrix is too large: the process ran out of memory");
  }
}

}  // namespace oxbench
