#include "study/deck.hpp"

// toml++ recurses once for each nested value and each dot of a key, so both have limits. The
// deepest value of a deck is the 1 in study = [{size = [1]}].
#define TOML_MAX_NESTED_VALUES 4

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

#include "model/errors.hpp"
#include "model/text.hpp"

namespace oxbench {
namespace {

std::string place(const std::string& name, const toml::source_region& source) {
  return fmt::format("{}:{}", name, source.begin.line);
}

std::string plain_key(const toml::key& key) {
  std::string name = lower_case(std::string(key.str()));
  std::replace(name.begin(), name.end(), '_', '-');
  return name;
}

const Option& find_option(const toml::key& key, const std::string& where) {
  std::vector<std::string> valid;
  for (const Option& option : run_options()) {
    if (option.name == plain_key(key)) return option;
    valid.push_back(option.name);
  }
  throw InputError(fmt::format("{}: unknown key '{}'; the keys are {}, and [[study]]", where,
                               visible(key.str()), join(valid)));
}

std::string value_text(const toml::node& node, const std::string& origin) {
  if (const auto* text = node.as_string()) {
    // A path, a message or a text in HDF5 would end there.
    if (text->get().find('\0') == std::string::npos) return text->get();
    throw InputError(fmt::format("{}: '{}' holds a null character", origin, visible(text->get())));
  }
  if (const auto* integer = node.as_integer()) return std::to_string(integer->get());
  if (const auto* real = node.as_floating_point()) return fmt::format("{}", real->get());
  if (const auto* flag = node.as_boolean()) return flag->get() ? "true" : "false";
  throw InputError(origin + ": expected text, a number, true or false");
}

Settings read_settings(const toml::table& table, const std::string& name, bool in_study) {
  Settings settings;
  for (const auto& [key, node] : table) {
    if (!in_study && plain_key(key) == "study") continue;
    const std::string where = place(name, key.source());
    const Option& option = find_option(key, where);
    Setting setting{{}, where + ": " + option.name};
    if (in_study && !option.belongs_to_study()) {
      throw InputError(setting.origin +
                       ": holds for the whole run, so put it above the first [[study]]");
    }
    if (const toml::array* list = node.as_array()) {
      for (const toml::node& each : *list)
        setting.values.push_back(value_text(each, setting.origin));
    } else {
      setting.values = {value_text(node, setting.origin)};
    }
    if (!settings.emplace(option.name, setting).second) {
      throw InputError(setting.origin + ": is given twice");
    }
  }
  return settings;
}

std::string to_toml(const Settings& settings) {
  std::ostringstream text;
  for (const Option& option : run_options()) {
    const auto setting = settings.find(option.name);
    if (setting == settings.end()) continue;
    const std::vector<std::string>& values = setting->second.values;
    toml::table line{{option.name, join(values, ",")}};
    if (option.form == Option::Form::of_kernel) {
      toml::array list;
      list.insert(list.cend(), values.begin(), values.end());
      line.insert_or_assign(option.name, list);
    }
    text << toml::toml_formatter(line, toml::format_flags::allow_unicode_strings) << '\n';
  }
  return text.str();
}

}  // namespace

Deck parse_deck(const std::string& text, const std::string& name) {
  constexpr std::ptrdiff_t most_dots = 2000;
  for (const std::string& line : split(text, '\n')) {
    if (std::count(line.begin(), line.end(), '.') <= most_dots) continue;
    throw InputError(fmt::format("{}: a line has more than {} dots", name, most_dots));
  }
  toml::table table;
  try {
    table = toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw InputError(
        fmt::format("{}: {}\n  A deck is TOML in UTF-8. Words and sizes such as \"2^20\" go in "
                    "straight quotes.",
                    place(name, error.source()), error.description()));
  }

  if (table.empty() && !name.empty()) throw InputError(name + ": the deck sets nothing");

  Deck deck{read_settings(table, name, false), {}};
  for (const auto& [key, node] : table) {
    if (plain_key(key) != "study") continue;
    if (node.is_table()) {
      deck.studies.push_back(read_settings(*node.as_table(), name, true));
    } else if (node.is_array_of_tables()) {
      for (const toml::node& study : *node.as_array()) {
        deck.studies.push_back(read_settings(*study.as_table(), name, true));
      }
    } else {
      throw InputError(place(name, key.source()) + ": to start a study, write the line [[study]]");
    }
  }
  return deck;
}

std::string to_toml(const Deck& deck) {
  std::string text = to_toml(deck.top);
  for (const Settings& study : deck.studies) text += "\n[[study]]\n" + to_toml(study);
  return text;
}

}  // namespace oxbench
