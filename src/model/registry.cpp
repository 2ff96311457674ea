#include "model/registry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "model/errors.hpp"

namespace oxbench {
namespace {

std::vector<Kernel> registered;
std::string default_choice;

void require(bool holds, const Kernel& kernel, const std::string& otherwise) {
  if (!holds) throw InputError(fmt::format("the kernel '{}' {}", kernel.name, otherwise));
}

// What an option's list can hold.
bool is_word(const std::string& name) {
  return !name.empty() &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_") == name.npos;
}

void require_complete(const Kernel& k) {
  require(is_word(k.name) && !k.variants.empty() &&
              std::all_of(k.variants.begin(), k.variants.end(), is_word),
          k, "needs a name and variants of lower-case letters, digits, - and _");
  require(k.flops && k.bytes, k, "needs both `flops` and `bytes`");
  require(k.arrays && k.workloads.make, k, "needs both `arrays` and `workloads`");
  require(k.parameter.empty() == k.default_parameters.empty(), k,
          "needs both `parameter` and `default_parameters`, or neither");
  require(k.dimensions > 0, k, "needs at least one dimension");
  std::set<std::string> options;
  for (const KernelOption& option : k.options) {
    // A deck reads _ as -.
    const std::string& name = option.name;
    require(is_word(name) && name.find('_') == name.npos && name[0] >= 'a', k,
            "needs names of options that start with a letter, and have only lower-case letters, "
            "digits and -");
    require(options.insert(name).second, k, "has two options called '" + name + "'");
  }
}

void add_once(std::vector<std::string>& names, const std::string& name) {
  if (!name.empty() && std::count(names.begin(), names.end(), name) == 0) names.push_back(name);
}

bool lies_within_extents(const Array& array) {
  bool within = std::max<std::size_t>(array.block.size(), array.sliced) <= array.extents.size() &&
                array.extents.size() <= 8;
  for (std::size_t d = 0; within && d < array.extents.size(); ++d) {
    const Range range = array.range(d);
    within = 0 <= range.begin && range.begin <= range.end && range.end <= array.extents[d];
  }
  return within;
}

}  // namespace

void register_kernels(std::vector<Kernel> kernels, std::string by_default) {
  registered = std::move(kernels);
  default_choice = std::move(by_default);
  const std::vector<std::string> groups = group_names();
  std::set<std::string> names(groups.begin(), groups.end());
  for (const Kernel& kernel : registered) {
    require_complete(kernel);
    require(names.insert(kernel.name).second, kernel, "has a name that is already in use");
  }
}

const std::vector<Kernel>& kernel_table() { return registered; }
const std::string& default_kernels() { return default_choice; }

const Kernel* find_kernel(const std::string& name) {
  for (const Kernel& kernel : registered) {
    if (kernel.name == name) return &kernel;
  }
  return nullptr;
}

std::vector<std::string> group_names() {
  std::vector<std::string> names;
  for (const Kernel& kernel : registered) add_once(names, kernel.group);
  return names;
}

std::vector<std::string> variant_names() {
  std::vector<std::string> names;
  for (const Kernel& kernel : registered) {
    for (const std::string& variant : kernel.variants) add_once(names, variant);
  }
  return names;
}

std::vector<KernelOption> kernel_options() {
  std::vector<KernelOption> all;
  std::set<std::string> names;
  for (const Kernel& kernel : registered) {
    for (const KernelOption& option : kernel.options) {
      if (names.insert(option.name).second) all.push_back(option);
    }
  }
  return all;
}

std::string Case::option(const std::string& name) const {
  for (const OptionValue& each : options) {
    if (each.name == name) return each.value;
  }
  throw InputError(fmt::format("the kernel '{}' reads the option '{}', but does not declare it",
                               kernel->name, name));
}

std::vector<Array> arrays_of(const Case& c, int rank) {
  const Kernel& kernel = *c.kernel;
  std::vector<Array> arrays = kernel.arrays(c, rank);
  std::set<std::string> names;
  for (Array& array : arrays) {
    if (!array.type && array.opaque_bytes == 0) array.type = c.type;
    require(names.insert(array.name).second, kernel, "has two arrays called '" + array.name + "'");
    require(lies_within_extents(array), kernel,
            "gives '" + array.name + "' a block outside its extents, or over 8 dimensions");
  }
  require(std::any_of(arrays.begin(), arrays.end(), std::mem_fn(&Array::is_output)), kernel,
          "writes no array, so nothing could be checked");
  return arrays;
}

Footprint footprint(const Case& c) {
  double arrays = 0;
  double kept = 0;  // by a burn-in: each output as it should be, and as it was before an update
  for (const Array& array : arrays_of(c, 0)) {
    if (array.access != Access::reduce) arrays += array.bytes();
    if (array.is_output()) kept += (array.is_input() ? 2 : 1) * array.bytes();
  }
  const Footprint own = c.kernel->own_memory ? c.kernel->own_memory(c) : Footprint{};
  const double backend = arrays + own.backend_bytes + workspace_bytes(c);
  const double transferred = c.data == Data::resident ? 0 : arrays;
  const double checking = c.kernel->workloads.checked_on_host ? backend : 0;
  const double held = backend + (c.is_burn_in() && c.kernel->kind != Kind::memory ? kept : 0);
  return {held, (c.on_device() ? transferred : held) + own.host_bytes + checking};
}

double workspace_bytes(const Case& c) {
  const WorkspaceBytes bytes = c.kernel->workspace ? c.kernel->workspace(c) : WorkspaceBytes{};
  return std::clamp(c.workspace_limit, bytes.least, bytes.wanted);
}

Index fixed_size(const Case& c) { return c.kernel->fixed_size ? c.kernel->fixed_size(c) : 0; }

bool ranks_communicate(const Case& c) {
  return c.ranks_per_copy() > 1 && c.kernel->ranks != Ranks::independent;
}

double guessed_seconds(const Case& c) {
  if (c.kernel->guessed_seconds) return c.kernel->guessed_seconds(c);
  const double workers = c.ranks_per_copy() * (c.on_device() ? 100 : c.threads);
  return std::max(c.kernel->flops(c) / 2e10, c.kernel->bytes(c) / 1e10) / workers;
}

// STREAM's rule is four times the caches. The floors are for a machine that hides its caches, and
// for a GPU, whose launch would show in the time of a shorter array.
double streaming_bytes(const Case& c, double cache_bytes) {
  return std::max(4 * cache_bytes, c.on_device() ? 0x1p30 : 0x1p24);
}

}  // namespace oxbench
