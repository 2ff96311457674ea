#include "study/passes.hpp"

#include <algorithm>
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

}  // namespace oxbench
