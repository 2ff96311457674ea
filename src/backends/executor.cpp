#include "backends/executor.hpp"

#include "backends/kokkos_executor.hpp"
#include "model/errors.hpp"

namespace oxbench {
namespace {

template <class Action>
void for_each_executor(const Action& action) {
  detail::for_each_backend([&](Backend backend, auto space) {
    action(backend, executor_of<typename decltype(space)::type>());
  });
}

}  // namespace

Executor& executor(Backend backend) {
  Executor* found = nullptr;
  for_each_executor([&](Backend each, Executor& its) { found = each == backend ? &its : found; });
  if (found != nullptr) return *found;
  const std::string name = word(backend);
  throw CannotRun("this build has no " + name + " backend: build the " + name + " preset");
}

std::vector<Backend> host_backends() {
  std::vector<Backend> all;
  detail::for_each_backend([&](Backend each, auto /*space*/) {
    if (traits(each).device == Device::host) all.push_back(each);
  });
  return all;
}

Devices find_devices() {
  Devices devices;
  for_each_executor([&](Backend backend, Executor& each) {
    devices.backends.push_back(backend);
    each.find_gpus(devices);
  });
  return devices;
}

bool has_kokkos_tool() { return Kokkos::Tools::profileLibraryLoaded(); }

bool is_optimised_build() { return detail::is_optimised; }

KokkosSession::KokkosSession(int threads, int gpu_index) {
  kernels::detail::initialize_kokkos(threads, gpu_index);
  for_each_executor([](Backend /*backend*/, Executor& each) { each.start(); });
}

KokkosSession::~KokkosSession() {
  for_each_executor([](Backend /*backend*/, Executor& each) { each.stop(); });
  Kokkos::finalize();
}

}  // namespace oxbench
