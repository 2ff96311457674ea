// The options of `oxbench run`. Each is also a deck key of the same name.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace oxbench {

struct Option {
  enum class Form {
    list,       // a study is the product of these
    of_kernel,  // likewise, but a value is never split at its commas
    per_study,  // one value
    per_run,    // one value for all studies
    flag,       // likewise, and true or false
  };

  std::string name;
  Form form{};
  std::string fallback;  // empty if there is none, or it depends on the job
  std::string help;

  bool is_list() const { return form == Form::list || form == Form::of_kernel; }
  bool belongs_to_study() const { return is_list() || form == Form::per_study; }
};

// Those of the registered kernels come last. Throws InputError if one has a name that is taken.
const std::vector<Option>& run_options();

// What the user gave for one option, and where: `--size`, or `deck.toml:12: size`.
struct Setting {
  std::vector<std::string> values;
  std::string origin;
};

using Settings = std::map<std::string, Setting>;

}  // namespace oxbench
