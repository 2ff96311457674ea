// Round trips between many pairs of ranks, each timed by itself. A call is all the rounds.
#pragma once

#include <array>
#include <map>
#include <numeric>

#include "../../measure/statistics.hpp"
#include "../../model/stopwatch.hpp"
#include "messages.hpp"
#include "rounds.hpp"

namespace oxbench::benchmarks {

class Links : public RoundTrips {
 public:
  explicit Links(const Setup& given) : RoundTrips(given) {
    for (const int partner :
         partners_by_round(setup.nodes, setup.ranks.rank(), setup.c.on_device(), setup.c.seed)) {
      rounds_.push_back({partner});
    }
    if (rounds_.empty()) throw CannotRun("needs two nodes, or two ranks on GPUs");
  }

  void reset() override {
    checking_ = true;
    for (Round& round : rounds_) round.verdict = {HUGE_VAL, 0, "a link was not measured"};
  }

  void launch(const Piece& /*whole*/) override {
    for (Round& round : rounds_) {
      setup.ranks.barrier();
      if (round.partner == no_partner) continue;
      if (checking_) {
        load(round.partner);
        round_trip(round.partner, bytes_);
        round.verdict = judge(round.partner);
      }
      round.seconds.push_back(time_round_trip(round.partner));
      last_ = &round;
    }
    checking_ = false;
  }

  Verdict check() override {
    if (last_ != nullptr && last_->verdict.error == 0) last_->verdict = judge(last_->partner);
    Verdict all{0, 0};
    std::vector<Measured> mine;
    for (const Round& round : rounds_) {
      if (round.partner == no_partner) continue;
      if (round.verdict.error > 0) all = {HUGE_VAL, all.checksum, round.verdict.reason};
      all.checksum += round.verdict.checksum;
      mine.push_back({round.partner, round.verdict.error == 0, summarize(round.seconds).median});
    }
    gather(mine);
    measure_slow_links_alone();
    return all;
  }

  // The row stands for the median link, and its samples are the links.
  void describe(Row& row) const override {
    MessageWorkload::describe(row);
    row.implementation = "MPI_Send and MPI_Recv in " + std::to_string(rounds_.size()) + " rounds";
    std::vector<double> round_trips;
    for (const auto& [pair, link] : links_) {
      const double one_way = link.intact ? link.seconds / 2 : absent;
      row.link_times.push_back({pair[0], pair[1], link.intact ? "ok" : "failed", one_way,
                                double(bytes_) / one_way / 1e9});
      round_trips.push_back(link.seconds);
    }
    if (!row.ok()) return;
    set_times(row, round_trips);
    row.latency_s = row.time_median_s / 2;
    row.energy_j = absent;
  }

 private:
  struct Round {
    int partner;
    Verdict verdict{};
    std::vector<double> seconds{};
  };
  struct Measured {
    int partner;
    bool intact;
    double seconds;
    bool was_alone = false;
  };

  using Pair = std::array<int, 2>;

  // The median of several trips, not their mean: other work on a core can interrupt the same round
  // of every call, and that link would look slow.
  double time_round_trip(int partner) {
    std::vector<double> trips(std::clamp<std::size_t>((1U << 18U) / bytes_, 1, 16));
    round_trip(partner, 0);  // so that both are ready
    const Stopwatch stopwatch;
    for (double& ended : trips) {
      round_trip(partner, bytes_);
      ended = stopwatch.seconds();
    }
    std::adjacent_difference(trips.begin(), trips.end(), trips.begin());
    return summarize(trips).median;
  }

  template <class Item>
  static std::string pack(const std::vector<Item>& items) {
    return {reinterpret_cast<const char*>(items.data()), items.size() * sizeof(Item)};
  }
  template <class Item>
  static std::vector<Item> unpack(const std::string& bytes) {
    std::vector<Item> items(bytes.size() / sizeof(Item));
    bytes.copy(reinterpret_cast<char*>(items.data()), bytes.size());
    return items;
  }

  // A link's time is that of its lower rank, and it fails if either rank saw a fault.
  void gather(const std::vector<Measured>& mine) {
    const std::vector<std::string> all = setup.ranks.gather(pack(mine));
    for (int rank = 0; rank < int(all.size()); ++rank) {
      for (const Measured& end : unpack<Measured>(all[rank])) {
        const Pair pair{std::min(rank, end.partner), std::max(rank, end.partner)};
        links_.try_emplace(pair, end).first->second.intact &= end.intact;
      }
    }
  }

  // Empty on every rank but 0.
  std::vector<Pair> slow_links() const {
    constexpr double slow = 1.2;
    std::vector<double> times;
    for (const auto& [pair, link] : links_) times.push_back(link.seconds);
    const double usual = summarize(times).median;
    std::vector<Pair> pairs;
    for (const auto& [pair, link] : links_) {
      if (link.seconds > slow * usual && !link.was_alone) pairs.push_back(pair);
    }
    return pairs;
  }

  // The pairs of a round share the cables between switches, so chance alone slows some of them.
  // As those turn out faster, others may come to look slow.
  void measure_slow_links_alone() {
    for (;;) {
      const std::vector<Pair> pairs = unpack<Pair>(setup.ranks.broadcast(pack(slow_links())));
      if (pairs.empty()) return;
      for (const auto [lower, upper] : pairs) measure_alone(lower, upper);
    }
  }

  // Rank 0 gives the pair its turn, and gets its time.
  void measure_alone(int lower, int upper) {
    constexpr int tag = 1;
    const int me = setup.ranks.rank();
    double alone = 0;
    const auto pass = [&](int from, int to) {
      if (me == from && me != to) MPI_Send(&alone, 1, MPI_DOUBLE, to, tag, comm_);
      if (me == to && me != from)
        MPI_Recv(&alone, 1, MPI_DOUBLE, from, tag, comm_, MPI_STATUS_IGNORE);
    };
    pass(0, lower);
    if (me == lower || me == upper) {
      const int partner = lower + upper - me;
      alone =
          summarize({time_round_trip(partner), time_round_trip(partner), time_round_trip(partner)})
              .median;
    }
    pass(lower, 0);
    if (me != 0) return;
    Measured& link = links_.at({lower, upper});
    link.seconds = std::min(link.seconds, alone);
    link.was_alone = true;
  }

  std::vector<Round> rounds_;
  Round* last_ = nullptr;
  bool checking_ = false;
  std::map<Pair, Measured> links_;
};

}  // namespace oxbench::benchmarks
