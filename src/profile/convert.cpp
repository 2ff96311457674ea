#include "profile/convert.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <stdexcept>

#include "model/text.hpp"
#include "parallel/job.hpp"
#include "profile/record.hpp"
#include "results/hdf5.hpp"

namespace oxbench::profile {
namespace {

struct RecordColumn {
  ValueType type = ValueType::text;
  std::vector<std::string> values;
};
using RecordGroup = std::map<std::string, RecordColumn>;

std::map<std::string, RecordGroup> parse_record(const std::string& record) {
  std::map<std::string, RecordGroup> groups;
  for (std::size_t begin = 0; begin < record.size();) {
    const std::size_t slash = record.find('/', begin);
    const std::size_t middle = record.find('\0', slash);
    const std::size_t end = middle < record.size() ? record.find('\0', middle + 2) : middle;
    if (end == std::string::npos) throw std::runtime_error("its record is damaged");
    RecordColumn& column =
        groups[record.substr(begin, slash - begin)][record.substr(slash + 1, middle - slash - 1)];
    column.type = ValueType(record[middle + 1]);
    column.values.push_back(record.substr(middle + 2, end - middle - 2));
    begin = end + 1;
  }
  return groups;
}

std::string demangled(const std::string& text) {
  // Only a class's name starts so. A label such as "f" would become "float".
  if (text.find_first_of("123456789NZ") != 0) return text;
  char* const name = abi::__cxa_demangle(text.c_str(), nullptr, nullptr, nullptr);
  const std::string result = name != nullptr ? name : text;
  std::free(name);
  return result;
}

// Kokkos calls a kernel without a label by its functor's type, or "FUNCTOR/TAG".
std::string kernel_name(const std::string& label) {
  const std::size_t slash = label.find('/');
  if (slash == std::string::npos) return demangled(label);
  return demangled(label.substr(0, slash)) + "/" + demangled(label.substr(slash + 1));
}

// Calls `use` with the values in the type that the file has.
template <class Use>
void with_values(const RecordColumn& column, const Use& use) {
  const auto convert = [&](const auto& one) {
    std::vector<decltype(one(std::string()))> values(column.values.size());
    std::transform(column.values.begin(), column.values.end(), values.begin(), one);
    use(values);
  };
  if (column.type == ValueType::integer) {
    convert([](const std::string& text) { return std::int64_t{std::stoll(text)}; });
  } else if (column.type == ValueType::nanoseconds) {
    convert([](const std::string& text) { return double(std::stoll(text)) / 1e9; });
  } else {
    convert([](const std::string& text) { return visible(text); });
  }
}

}  // namespace

std::string to_hdf5(const std::string& record, const Facts& run, const Facts& machine) {
  std::map<std::string, RecordGroup> groups = parse_record(record);
  Facts process;
  for (const auto& column : groups["process"]) {
    with_values(column.second, [&](const auto& values) {
      process.push_back({column.first, values[0]});
    });
  }
  groups.erase("process");
  if (const auto events = groups.find("events"); events != groups.end()) {
    RecordColumn& names = events->second["name"] = events->second["label"];
    std::transform(names.values.begin(), names.values.end(), names.values.begin(), kernel_name);
  }

  const hdf5::Id file = hdf5::create_file();
  hdf5::write_attributes(file, {{"format", "oxbench-profile"}, {"format_version", Index{1}}});
  hdf5::write_attributes(hdf5::create_group(file, "process"), process);
  hdf5::write_attributes(hdf5::create_group(file, "run"), run);
  hdf5::write_attributes(hdf5::create_group(file, "machine"),
                         text_of(process, "host") == host_name() ? machine : Facts{});
  for (const auto& [name, columns] : groups) {
    const hdf5::Id group = hdf5::create_group(file, name);
    for (const auto& column : columns) {
      with_values(column.second,
                  [&](const auto& values) { hdf5::write_column(group, column.first, values); });
    }
  }
  return hdf5::image_of(file);
}

}  // namespace oxbench::profile
