#include "benchmarks/invert/files/hdf5_matrix.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <limits>
#include <vector>

#include "benchmarks/invert/files/lines.hpp"
#include "model/text.hpp"

namespace oxbench {
namespace {

using Numbers = std::vector<double>;

class Attributes {
 public:
  explicit Attributes(const hdf5::Id& dataset) : dataset_(dataset) {}

  bool has(const std::string& name) const { return H5Aexists(dataset_, name.c_str()) > 0; }

  std::vector<std::string> names() const { return hdf5::attribute_names(dataset_); }

  bool is_numeric(const std::string& name) const {
    const H5T_class_t kind = H5Tget_class(hdf5::Id(H5Aget_type(open(name)), reading(name)));
    return kind == H5T_FLOAT || kind == H5T_INTEGER;
  }

  // None if it is absent. Otherwise there must be `count` of them, unless that is zero.
  Numbers numbers(const std::string& name, std::size_t count = 0) const {
    if (!has(name)) return {};
    const hdf5::Id attribute = open(name);
    Numbers values(size_of(attribute, name));
    if (!is_numeric(name) || (count != 0 && values.size() != count)) {
      throw InputError(fmt::format("the attribute {} must be {}", excerpt(name),
                                   std::array{"numbers", "one number", "two numbers"}.at(count)));
    }
    if (values.empty()) return {};
    hdf5::require(H5Aread(attribute, H5T_NATIVE_DOUBLE, values.data()), reading(name));
    return values;
  }

  double number(const std::string& name, double otherwise) const {
    return has(name) ? numbers(name, 1)[0] : otherwise;
  }

  // Empty unless it is one string.
  std::string text(const std::string& name) const {
    const hdf5::Id attribute = open(name);
    const hdf5::Id type(H5Aget_type(attribute), reading(name));
    if (H5Tget_class(type) != H5T_STRING || size_of(attribute, name) != 1) return {};
    if (H5Tis_variable_str(type) > 0) {
      char* allocated = nullptr;
      hdf5::require(H5Aread(attribute, type, static_cast<void*>(&allocated)), reading(name));
      std::string text = allocated != nullptr ? allocated : "";
      H5free_memory(allocated);
      return text;
    }
    std::string padded(H5Tget_size(type), '\0');
    hdf5::require(H5Aread(attribute, type, padded.data()), reading(name));
    return padded.substr(0, padded.find('\0'));
  }

 private:
  static std::string reading(const std::string& name) {
    return "read the attribute " + excerpt(name);
  }
  static std::size_t size_of(const hdf5::Id& attribute, const std::string& name) {
    const hdf5::Id space(H5Aget_space(attribute), reading(name));
    return std::max<hssize_t>(0, H5Sget_simple_extent_npoints(space));
  }
  hdf5::Id open(const std::string& name) const {
    return {H5Aopen(dataset_, name.c_str(), H5P_DEFAULT), reading(name)};
  }

  const hdf5::Id& dataset_;
};

// Other conventions spell a name in many ways, so it is compared by its letters alone.
template <class Words>
bool is_spelling_of(std::string name, const Words& words) {
  const auto no_letter = [](unsigned char c) { return std::isalpha(c) == 0; };
  name.erase(std::remove_if(name.begin(), name.end(), no_letter), name.end());
  return is_one_of(lower_case(name), words);
}

// These conventions disagree on whether to multiply or divide, and on what comes first.
void refuse_other_packing(const Attributes& attributes) {
  constexpr const char* factors[] = {"scale",  "scalefactor", "scalingfactor",
                                     "slope",  "gain",        "conversion",
                                     "bscale", "sclslope",    "rescaleslope"};
  constexpr const char* offsets[] = {"offset", "addoffset", "intercept",
                                     "bzero",  "sclinter",  "rescaleintercept"};
  const bool from_hdf4 = attributes.has("calibrated_nt");  // which subtracts its add_offset
  for (const std::string& name : attributes.names()) {
    const bool factor = is_spelling_of(name, factors);
    if (!(factor || is_spelling_of(name, offsets)) || !attributes.is_numeric(name)) continue;
    if (name == "scale_factor" || (name == "add_offset" && !from_hdf4)) continue;
    for (const double value : attributes.numbers(name)) {
      if (value == (factor ? 1 : 0)) continue;
      throw InputError(fmt::format(
          "the attribute {} may rescale the values, by a rule that oxbench does not know: save the "
          "true values, without it",
          excerpt(name)));
    }
  }
}

// Classic netCDF has only signed integers, and _Unsigned says how their bits are meant.
class StoredType {
 public:
  StoredType(const hdf5::Id& dataset, const Attributes& attributes) {
    const hdf5::Id type(H5Dget_type(dataset), "read a dataset");
    single_ = H5Tget_class(type) == H5T_FLOAT && H5Tget_size(type) == sizeof(float);
    if (H5Tget_class(type) != H5T_INTEGER || !attributes.has("_Unsigned")) return;
    const std::string said = lower_case(attributes.text("_Unsigned"));
    if (said != "true" && said != "false") {
      throw InputError("the attribute \"_Unsigned\" must be the text true or false");
    }
    unsigned_ = said == "true";
    if (unsigned_ != (H5Tget_sign(type) == H5T_SGN_NONE)) {
      period_ = std::exp2(double(H5Tget_precision(type)));
    }
  }

  bool changes_sign() const { return period_ != 0; }

  // For a value, and for a number that values are compared with, which may have a wider type.
  double meant(double stored) const {
    if (single_ && std::abs(stored) <= std::numeric_limits<float>::max()) return float(stored);
    if (unsigned_) return stored < 0 ? stored + period_ : stored;
    return stored >= period_ / 2 ? stored - period_ : stored;
  }

 private:
  bool single_ = false;
  bool unsigned_ = false;
  double period_ = 0;
};

// Where nothing was written, netCDF leaves one of these, and no attribute says so.
Numbers default_fill(const hdf5::Id& dataset) {
  constexpr std::array defaults{9.9692099683868690e+36, -32767.0, 65535.0, -2147483647.0,
                                4294967295.0,           -0x1p63,  0x1p64};
  const hdf5::Id properties(H5Dget_create_plist(dataset), "read a dataset");
  double fill = 0;
  const bool defined = H5Pget_fill_value(properties, H5T_NATIVE_DOUBLE, &fill) >= 0;
  if (!defined || std::find(defaults.begin(), defaults.end(), fill) == defaults.end()) return {};
  return {fill};
}

// The values from `low` to `high` stand for missing ones, for this reason.
struct Gap {
  double low, high;
  std::string reason;
};

std::vector<Gap> gaps_of(const hdf5::Id& dataset, const Attributes& attributes,
                         const StoredType& type) {
  std::vector<Gap> gaps;
  for (const std::string& name : attributes.names()) {
    if (!is_spelling_of(name, std::array{"fillvalue", "missingvalue", "nodata", "nodatavalue"}))
      continue;
    for (const double mark : attributes.numbers(name))
      gaps.push_back({type.meant(mark), type.meant(mark), "the attribute " + excerpt(name)});
  }
  if (!attributes.has("_FillValue")) {
    for (const double mark : default_fill(dataset))
      gaps.push_back({type.meant(mark), type.meant(mark), "netCDF's default fill value"});
  }
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const auto beyond = [&](double bound, double end, const char* name) {
    const double first = std::nextafter(type.meant(bound), end);
    gaps.push_back({std::min(first, end), std::max(first, end), "the attribute " + excerpt(name)});
  };
  for (const double low : attributes.numbers("valid_min", 1)) beyond(low, -infinity, "valid_min");
  for (const double high : attributes.numbers("valid_max", 1)) beyond(high, infinity, "valid_max");
  if (const Numbers range = attributes.numbers("valid_range", 2); !range.empty()) {
    beyond(range[0], -infinity, "valid_range");
    beyond(range[1], infinity, "valid_range");
  }
  return gaps;
}

}  // namespace

std::string apply_attributes(const hdf5::Id& dataset, SquareMatrix& matrix) {
  const Attributes attributes(dataset);
  refuse_other_packing(attributes);
  const StoredType type(dataset, attributes);
  const std::vector<Gap> gaps = gaps_of(dataset, attributes, type);
  const double scale = attributes.number("scale_factor", 1);
  const double offset = attributes.number("add_offset", 0);

  for (Index row = 0; row < matrix.order; ++row) {
    for (Index column = 0; column < matrix.order; ++column) {
      const double value = type.meant(matrix(row, column));
      for (const Gap& gap : gaps) {
        if (!(gap.low <= value && value <= gap.high)) continue;
        throw InputError(fmt::format("row {}, column {}: {} is a missing value, according to {}",
                                     row + 1, column + 1, value, gap.reason));
      }
      matrix(row, column) = value * scale + offset;
    }
  }

  std::vector<std::string> applied;
  if (type.changes_sign()) applied.emplace_back("_Unsigned");
  if (scale != 1) applied.push_back(fmt::format("scale_factor {}", scale));
  if (offset != 0) applied.push_back(fmt::format("add_offset {}", offset));
  return join(applied, " and ");
}

}  // namespace oxbench
