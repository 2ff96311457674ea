#include "study/plan.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>

#include "model/fields.hpp"
#include "model/registry.hpp"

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

bool loads_both_sides(const std::vector<Case>& cases) {
  const auto any = [&](const auto& holds) {
    return std::any_of(cases.begin(), cases.end(), holds);
  };
  // A user's kernel may call MPI even on a single rank.
  const auto needs_main_thread = [](const Case& c) {
    const bool may_call = c.kernel->is_users && c.kernel->ranks > Ranks::independent;
    return c.on_device() && (ranks_communicate(c) || may_call);
  };
  return any(std::mem_fn(&Case::on_device)) && any(std::not_fn(&Case::on_device)) &&
         !any(needs_main_thread);
}

std::vector<Case> in_turns(const std::vector<Case>& cases, double duration) {
  const bool both = loads_both_sides(cases);
  std::vector<Case> sides[2];
  for (const Case& c : cases) sides[int(both && c.on_device())].push_back(c);
  const std::size_t turns = std::max(
      {sides[0].size(), sides[1].size(), std::size_t{10}, std::size_t(std::ceil(duration / 120))});
  std::vector<Case> all;
  for (const std::vector<Case>& side : sides) {
    for (std::size_t turn = 0; turn < turns && !side.empty(); ++turn) {
      Case& c = all.emplace_back(side[turn % side.size()]);
      c.repeat = int(turn / side.size());
      c.duration = duration / double(turns);
    }
  }
  return all;
}

}  // namespace oxbench
