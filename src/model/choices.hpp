// The settings that take one of a few words, and those words. The first is the default.
#pragma once

#include <array>
#include <cstddef>
#include <string>

#include "types.hpp"

namespace oxbench {

enum class Kind { custom, vector, matrix, network, probe, memory };
enum class Device { host, gpu, other };
enum class Data { resident, pageable, pinned, pipelined };
enum class Launch { fenced, queued, graph };
enum class Scaling { strong, weak, replicated };
enum class Placement { packed, spread };
enum class MpiBuffers { automatic, device, pinned };
enum class Format { table, csv, json };

// What planning needs to know of a backend, whether or not it is in this build.
enum class Backend { serial, openmp, cuda, hip, sycl };
struct BackendTraits {
  const char* name;
  Device device;  // SYCL may turn out to run on something other than a GPU
  bool threaded;  // it runs on all of a rank's cores
};
inline constexpr BackendTraits backend_table[] = {{"serial", Device::host, false},
                                                  {"openmp", Device::host, true},
                                                  {"cuda", Device::gpu, false},
                                                  {"hip", Device::gpu, false},
                                                  {"sycl", Device::gpu, false}};

constexpr const BackendTraits& traits(Backend backend) {
  return backend_table[static_cast<std::size_t>(backend)];
}

namespace detail {

template <class Traits, std::size_t Count>
constexpr auto names_in(const Traits (&table)[Count]) {
  std::array<const char*, Count> names{};
  for (std::size_t i = 0; i < Count; ++i) names[i] = table[i].name;
  return names;
}

}  // namespace detail

constexpr auto words(Backend) { return detail::names_in(backend_table); }
constexpr auto words(Type) { return detail::names_in(type_table); }
constexpr auto words(Kind) {
  return std::array{"custom", "vector", "matrix", "network", "probe", "memory"};
}
constexpr auto words(Device) { return std::array{"host", "gpu", "other"}; }
constexpr auto words(Data) { return std::array{"resident", "pageable", "pinned", "pipelined"}; }
constexpr auto words(Launch) { return std::array{"fenced", "queued", "graph"}; }
constexpr auto words(Scaling) { return std::array{"strong", "weak", "replicated"}; }
constexpr auto words(Placement) { return std::array{"packed", "spread"}; }
constexpr auto words(MpiBuffers) { return std::array{"auto", "device", "pinned"}; }
constexpr auto words(Format) { return std::array{"table", "csv", "json"}; }

template <class Choice>
std::string word(Choice choice) {
  return words(choice)[static_cast<std::size_t>(choice)];
}

}  // namespace oxbench
