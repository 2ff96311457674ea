// Quantities and text as people read them.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace oxbench {

std::string bytes_text(double bytes);      // "1.50 GiB"
std::string seconds_text(double seconds);  // "12.3 us"

// With control characters, and bytes that are not UTF-8, spelled out as in "\x1b" and "\n".
std::string visible(std::string_view text);

// As one word of a shell: in single quotes, unless it needs none.
std::string shell_quoted(const std::string& text);

std::string utc_now();  // "2026-03-01T09:30:00.250Z"

std::string trim(std::string_view text);
std::string lower_case(std::string text);
// The parts between separators, without the spaces around them.
std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& words, std::string_view separator = ", ");

// The words of some choices, as an option takes them.
template <class Choice>
std::string words_of(const std::vector<Choice>& choices) {
  std::string text;
  for (const Choice choice : choices) text += (text.empty() ? "" : ",") + word(choice);
  return text;
}

template <class Words>
bool is_one_of(std::string_view text, const Words& words) {
  return std::find(std::begin(words), std::end(words), text) != std::end(words);
}

}  // namespace oxbench
