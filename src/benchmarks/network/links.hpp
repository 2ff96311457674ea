// Round trips between many pairs of ranks, each timed by itself. A call is all the rounds.
#pragma once

#include <cstring>
#include <map>

#include "benchmarks/network/messages.hpp"
#include "benchmarks/network/rounds.hpp"
#include "measure/statistics.hpp"
#include "model/stopwatch.hpp"

namespace oxbench::benchmarks {

template <class Space, class T>
class Links : public RoundTrips {
 public:
  explicit Links(const Setup& given) : RoundTrips(given) {
    for (const int peer :
         peers_by_round(setup.nodes, setup.ranks.rank(), setup.c.on_device(), setup.c.seed)) {
      rounds_.push_back({peer});
    }
    if (rounds_.empty()) throw CannotRun("needs two nodes, or two ranks on GPUs");
  }

  void reset() override {
    checking_ = true;
    for (Round& round : rounds_) round.verdict = {HUGE_VAL, 0, "a link was not measured"};
  }

  void launch(const Piece& /*whole*/) override {
    // Enough of a short message to be long beside the clock's own cost.
    const int trips = int(std::clamp<std::size_t>((1U << 18U) / bytes_, 1, 16));
    for (Round& round : rounds_) {
      setup.ranks.barrier();
      if (round.peer == no_peer) continue;
      if (checking_) {
        load(round.peer);
        round_trip(round.peer, bytes_);
        round.verdict = judge(round.peer);
      }
      round_trip(round.peer, 0);  // so that both are ready
      const Stopwatch stopwatch;
      for (int trip = 0; trip < trips; ++trip) round_trip(round.peer, bytes_);
      round.seconds.push_back(stopwatch.seconds() / trips);
      last_ = &round;
    }
    checking_ = false;
  }

  Verdict check() override {
    if (last_ != nullptr && last_->verdict.error == 0) last_->verdict = judge(last_->peer);
    Verdict all{0, 0};
    std::vector<Measured> mine;
    for (const Round& round : rounds_) {
      if (round.peer == no_peer) continue;
      if (round.verdict.error > 0) all = {HUGE_VAL, all.checksum, round.verdict.reason};
      all.checksum += round.verdict.checksum;
      mine.push_back({round.peer, round.verdict.error == 0, summarize(round.seconds).median});
    }
    gather(mine);
    return all;
  }

  // The row stands for the median link, and its samples are the links.
  void describe(Row& row) const override {
    MessageWorkload::describe(row);
    row.implementation =
        "MPI_Send and MPI_Recv in " + std::to_string(rounds_.size()) + " rounds" + thread_level();
    std::vector<double> round_trips;
    for (const auto& [pair, link] : links_) {
      const double one_way = link.intact ? link.seconds / 2 : absent;
      row.link_times.push_back({pair.first, pair.second, link.intact ? "ok" : "failed", one_way,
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
    int peer;
    Verdict verdict{};
    std::vector<double> seconds{};
  };
  struct Measured {
    int peer;
    bool intact;
    double seconds;
  };

  // The lower rank has the time, and either may have seen a fault.
  void gather(const std::vector<Measured>& mine) {
    const auto all = setup.ranks.all_gather(
        std::string(reinterpret_cast<const char*>(mine.data()), mine.size() * sizeof(Measured)));
    for (int rank = 0; rank < int(all.size()); ++rank) {
      for (std::size_t at = 0; at < all[rank].size(); at += sizeof(Measured)) {
        Measured end{};
        std::memcpy(&end, &all[rank][at], sizeof(Measured));
        links_.try_emplace(std::minmax(rank, end.peer), end).first->second.intact &= end.intact;
      }
    }
  }

  std::vector<Round> rounds_;
  Round* last_ = nullptr;
  bool checking_ = false;
  std::map<std::pair<int, int>, Measured> links_;
};

}  // namespace oxbench::benchmarks
