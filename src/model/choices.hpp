// The settings that take one of a few words, and those words. The first is the default.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>

namespace oxbench {

enum class Backend { serial, openmp, cuda };
enum class Variant { tuned, naive, portable, vendor, scalar, sorted, shuffled };
enum class Type { f64, f32, i32, f16, bf16 };
enum class Data { resident, pageable, pinned, pipelined };
enum class Launch { fenced, queued, graph };
enum class Scaling { strong, weak, replicated };
enum class Placement { packed, spread };
enum class MpiBuffers { automatic, device, pinned };
enum class Format { table, csv, json };

template <class... Text>
constexpr auto word_list(Text... text) {
  return std::array<std::string_view, sizeof...(Text)>{text...};
}

constexpr auto words(Backend) { return word_list("serial", "openmp", "cuda"); }
constexpr auto words(Variant) {
  return word_list("tuned", "naive", "portable", "vendor", "scalar", "sorted", "shuffled");
}
constexpr auto words(Type) { return word_list("f64", "f32", "i32", "f16", "bf16"); }
constexpr auto words(Data) { return word_list("resident", "pageable", "pinned", "pipelined"); }
constexpr auto words(Launch) { return word_list("fenced", "queued", "graph"); }
constexpr auto words(Scaling) { return word_list("strong", "weak", "replicated"); }
constexpr auto words(Placement) { return word_list("packed", "spread"); }
constexpr auto words(MpiBuffers) { return word_list("auto", "device", "pinned"); }
constexpr auto words(Format) { return word_list("table", "csv", "json"); }

template <class Choice>
std::string word(Choice choice) {
  return std::string(words(choice)[static_cast<std::size_t>(choice)]);
}

constexpr int element_bytes(Type type) {
  if (type == Type::f64) return 8;
  return type == Type::f16 || type == Type::bf16 ? 2 : 4;
}

// GEMM sums the 16-bit types in f32.
constexpr int accumulator_bytes(Type type) { return type == Type::f64 ? 8 : 4; }

}  // namespace oxbench
