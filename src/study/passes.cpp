#include "study/passes.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "model/row.hpp"

namespace oxbench {
namespace {

using Groups = std::vector<std::vector<const Case*>>;

Groups group_variants(const std::vector<Case>& cases) {
  Groups groups;
  std::string last;
  for (const Case& c : cases) {
    Row row = planned_row(c);
    row.variant.clear();
    if (row.identity() != last) groups.emplace_back();
    last = row.identity();
    groups.back().push_back(&c);
  }
  return groups;
}

void reorder(Groups& groups, std::mt19937_64& random) {
  for (const Groups before = groups; groups == before;) {
    std::shuffle(groups.begin(), groups.end(), random);
    for (auto& variants : groups) std::shuffle(variants.begin(), variants.end(), random);
  }
}

}  // namespace

std::vector<Case> in_passes(const std::vector<Case>& cases, int passes, std::uint64_t seed) {
  Groups groups = group_variants(cases);
  std::mt19937_64 random(seed);
  std::vector<Case> all;
  for (int pass = 0; pass < passes; ++pass) {
    if (pass > 0 && cases.size() > 1) reorder(groups, random);
    for (const auto& variants : groups) {
      for (const Case* c : variants) all.emplace_back(*c).repeat = pass;
    }
  }
  return all;
}

std::vector<Case> in_turns(const std::vector<Case>& cases, double duration) {
  std::vector<Case> all;
  for (const bool on_device : {false, true}) {
    std::vector<Case> side;
    std::copy_if(cases.begin(), cases.end(), std::back_inserter(side),
                 [&](const Case& c) { return c.on_device() == on_device; });
    if (side.empty()) continue;
    const std::size_t turns =
        std::max({side.size(), std::size_t{10}, std::size_t(std::ceil(duration / 120))});
    for (std::size_t turn = 0; turn < turns; ++turn) {
      Case& c = all.emplace_back(side[turn % side.size()]);
      c.repeat = int(turn / side.size());
      c.duration = duration / double(turns);
    }
  }
  return all;
}

}  // namespace oxbench
