// Decks: options written in TOML.
#pragma once

#include <string>
#include <vector>

#include "options.hpp"

namespace oxbench {

inline constexpr std::size_t largest_deck_bytes = std::size_t{1} << 20U;

struct Deck {
  Settings top;
  std::vector<Settings> studies;  // each inherits `top`
};

// Throws InputError with `name` and the line.
Deck parse_deck(const std::string& text, const std::string& name);

std::string to_toml(const Deck& deck);

}  // namespace oxbench
