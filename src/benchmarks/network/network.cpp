// The network, from host or GPU memory. The size is in bytes.
#include "benchmarks/network/links.hpp"

namespace oxbench::benchmarks {
namespace {

template <class Space, class T>
class PingPong : public RoundTrips {
 public:
  explicit PingPong(const Setup& given) : RoundTrips(given) {}

  void reset() override { load(peer_); }
  void launch(const Piece& /*whole*/) override { round_trip(peer_, bytes_); }
  Verdict check() override { return judge(peer_); }

  void describe(Row& row) const override {
    MessageWorkload::describe(row);
    row.implementation = "MPI_Send and MPI_Recv";
    row.latency_s = row.time_median_s / 2;
  }

 private:
  int peer_ = 1 - setup.ranks.rank();
};

// The terms are whole numbers, so that every order of adding them gives the same sum.
template <class Space, class T>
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

const char* not_plain(const Case& c) {
  const bool plain =
      c.data == Data::resident && c.launch == Launch::fenced && c.scaling == Scaling::strong;
  return plain ? nullptr : "a network kernel is resident, fenced and strong";
}

Kernel network_kernel(const char* name, const char* operation) {
  Kernel k;
  k.name = name;
  k.operation = operation;
  k.kind = Kind::network;
  k.ranks = Ranks::communicating;
  k.fence = Fence::none;
  k.wants_unlocked_mpi = true;
  k.auto_size = [](const Case&, double) { return Index{1} << 22; };
  k.flops = [](const Case&) { return 0.0; };
  k.objection = not_plain;
  k.require = [](const Case& c) {
    if (c.ranks < 2) throw CannotRun("needs two ranks or more");
    if (c.shape.n > Index{largest_message}) throw CannotRun("a message can have up to 2^30 bytes");
  };
  // The copies for staging and for the check.
  k.own_memory = [](const Case& c) { return Footprint{0, 3 * double(c.shape.n)}; };
  return k;
}

Kernel round_trips(const char* name, const char* operation, Ranks ranks,
                   const Workloads& workloads) {
  Kernel k = network_kernel(name, operation);
  k.ranks = ranks;
  k.bytes = [](const Case& c) { return 2 * double(c.shape.n); };
  k.arrays = [](const Case& c, int /*rank*/) -> std::vector<Array> {
    return {Array{"received", Access::write, {c.shape.n}}.of_bytes(1),
            Array{"sent", Access::scratch, {c.shape.n}}.of_bytes(1)};
  };
  k.objection = [](const Case& c) {
    return c.is_burn_in() ? "of the network kernels, only allreduce has a burn-in" : not_plain(c);
  };
  k.workloads = workloads;
  return k;
}

Kernel allreduce() {
  const auto count = [](const Case& c) {
    return kernels::detail::ceil_div(c.shape.n, sizeof(double));
  };
  Kernel k = network_kernel("allreduce", "a sum over all ranks");
  k.bytes = [=](const Case& c) { return double(count(c) * sizeof(double)); };
  k.arrays = [=](const Case& c, int /*rank*/) -> std::vector<Array> {
    return {{"terms", Access::read, {count(c)}}, {"sums", Access::write, {count(c)}}};
  };
  k.workloads = workloads_of<AllReduce, double>();
  return k;
}

}  // namespace

std::vector<Kernel> network() {
  return {round_trips("pingpong", "a round trip between two ranks", Ranks::pair,
                      workloads_of<PingPong, double>()),
          allreduce(),
          round_trips("links", "pingpong on every link", Ranks::communicating,
                      workloads_of<Links, double>())};
}

}  // namespace oxbench::benchmarks
