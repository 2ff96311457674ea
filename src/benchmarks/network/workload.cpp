#include "benchmarks/benchmarks.hpp"
#include "benchmarks/network/links.hpp"

namespace oxbench::benchmarks {
namespace {

class PingPong : public RoundTrips {
 public:
  explicit PingPong(const Setup& given) : RoundTrips(given) {}

  void reset() override { load(partner_); }
  void launch(const Piece& /*whole*/) override { round_trip(partner_, bytes_); }
  Verdict check() override { return judge(partner_); }

  void describe(Row& row) const override {
    MessageWorkload::describe(row);
    row.implementation = "MPI_Send and MPI_Recv";
    row.latency_s = row.time_median_s / 2;
  }

 private:
  int partner_ = 1 - setup.ranks.rank();
};

// The terms are whole numbers, so that every order of adding them gives the same sum.
class AllReduce : public MessageWorkload {
 public:
  explicit AllReduce(const Setup& given) : MessageWorkload(given) {}

  void reset() override {
    std::vector<double> terms(bytes_ / sizeof(double));
    for (std::size_t i = 0; i < terms.size(); ++i) terms[i] = base(i) * (setup.ranks.rank() + 1);
    write(terms_, terms.data(), bytes_);
    backend_.poison(sums_, bytes_);
  }

  void launch(const Piece& /*whole*/) override {
    void* const terms = to_send(terms_, bytes_);
    void* const sums = to_receive(sums_);
    MPI_Allreduce(terms == sums ? MPI_IN_PLACE : terms, sums, int(bytes_ / sizeof(double)),
                  MPI_DOUBLE, MPI_SUM, comm_);
    arrived(sums_, bytes_);
  }

  Verdict check() override {
    const std::vector<double> sums = read<double>(sums_);
    const double ranks = setup.ranks.size();
    Verdict verdict{0, 0};
    for (std::size_t i = 0; i < sums.size(); ++i) {
      verdict.error =
          std::max(verdict.error, error_of(sums[i] - base(i) * ranks * (ranks + 1) / 2, 0.5));
      if (setup.ranks.rank() == 0) verdict.checksum += checksum_weight(Index(i)) * sums[i];
    }
    return verdict;
  }

  void describe(Row& row) const override {
    MessageWorkload::describe(row);
    row.implementation = "MPI_Allreduce";
    row.latency_s = row.time_median_s;
  }

 private:
  double base(std::size_t i) const { return 1 + Input<std::int32_t>(setup.c.seed, 0)(Index(i)); }

  void* terms_ = setup.array("terms").data();
  void* sums_ = setup.array("sums").data();
};

}  // namespace

std::unique_ptr<Workload> make_pingpong(const Setup& setup) {
  return std::make_unique<PingPong>(setup);
}

std::unique_ptr<Workload> make_allreduce(const Setup& setup) {
  return std::make_unique<AllReduce>(setup);
}

std::unique_ptr<Workload> make_links(const Setup& setup) { return std::make_unique<Links>(setup); }

}  // namespace oxbench::benchmarks
