// From what a user typed to values. Each parser throws InputError, saying what is valid.
#pragma once

#include <string>
#include <vector>

#include "../model/case.hpp"
#include "../model/text.hpp"

namespace oxbench {

std::size_t parse_word(const std::string& text, const std::vector<std::string>& valid);

template <class Choice>
std::vector<std::string> all_words() {
  const auto all = words(Choice{});
  return {all.begin(), all.end()};
}

template <class Choice>
Choice parse_choice(const std::string& text) {
  return static_cast<Choice>(parse_word(text, all_words<Choice>()));
}

bool parse_flag(const std::string& text);
// `0.5`, `90s`, `5m` or `2h`.
double parse_seconds(const std::string& text);

// `4096`, `1_000_000`, `2.5e6` or `2^20`.
Index parse_count(const std::string& text, Index least, Index most);

// A count, or a range of them: `1:4096` (doubling), `1:4096:x4` or `100:900:+100`.
std::vector<Index> parse_counts(const std::string& text, Index most);

inline constexpr std::size_t longest_list = 100'000;
inline constexpr Index largest_size = Index{1} << 42U;

struct Size {
  enum class Form { automatic, count, shape };

  std::string text;
  Form form{};
  Shape shape;  // a single count is m, n and k alike
};

// `auto`, counts, or `MxNxK`.
std::vector<Size> parse_sizes(const std::string& text);

}  // namespace oxbench
