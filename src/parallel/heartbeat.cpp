#include "parallel/heartbeat.hpp"

#include <fmt/format.h>
#include <mpi.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <optional>
#include <thread>

#include "model/text.hpp"
#include "parallel/communicator.hpp"

namespace oxbench {

class Heartbeat::Ring {
 public:
  Ring(double timeout_s, LastWords last_words)
      : timeout_s_(timeout_s), last_words_(std::move(last_words)) {
    MPI_Comm_dup(MPI_COMM_WORLD, &comm_);
    // MPI connects on first use, and would drop a last message that still waits for its connection.
    const std::string host = host_name();
    MPI_Sendrecv(host.data(), int(host.size()), MPI_CHAR, next(), alive, host_before_.data(),
                 int(host_before_.size()) - 1, MPI_CHAR, before(world_.rank()), alive, comm_,
                 MPI_STATUS_IGNORE);
    thread_ = std::thread([this] { run(); });
  }

  void finish(bool wait_for_neighbour) {
    {
      const std::lock_guard lock(mutex_);
      state_ = wait_for_neighbour ? State::finishing : State::abandoned;
    }
    wake_.notify_one();
    thread_.join();
    if (wait_for_neighbour) MPI_Comm_free(&comm_);
  }

 private:
  // After the first, messages are empty, so their tags say it all.
  enum Message { alive, finished, neighbour_is_silent };
  enum class State { running, finishing, abandoned };

  int before(int rank) const { return (rank + world_.size() - 1) % world_.size(); }
  int next() const { return (world_.rank() + 1) % world_.size(); }

  // Never waits, since the receiver may be the one that has stopped.
  void send(int to, Message message) {
    MPI_Isend(nullptr, 0, MPI_BYTE, to, message, comm_, &sends_.emplace_back());
  }

  bool all_sent() {
    int done = 0;
    MPI_Testall(int(sends_.size()), sends_.data(), &done, MPI_STATUSES_IGNORE);
    if (done != 0) sends_.clear();
    return done != 0;
  }

  std::optional<MPI_Status> receive() const {
    int arrived = 0;
    MPI_Status status{};
    // A probe may look first and advance MPI only afterwards.
    for (int look = 0; look < 2 && arrived == 0; ++look)
      MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm_, &arrived, &status);
    if (arrived == 0) return std::nullopt;
    MPI_Recv(nullptr, 0, MPI_BYTE, status.MPI_SOURCE, status.MPI_TAG, comm_, MPI_STATUS_IGNORE);
    return status;
  }

  [[noreturn]] void end_job(int silent_rank) const {
    const std::string host = hosts_.empty() ? host_before_.data() : hosts_[silent_rank];
    last_words_(fmt::format("rank {} on {} has stopped: it has not answered for {} (--timeout)",
                            silent_rank, host, seconds_text(timeout_s_)));
    abort_all_ranks(1);
  }

  // Rank 0 has the rows, so it gets time to save them and end the job itself.
  [[noreturn]] void report_silence() {
    constexpr int patience_s = 30;
    const int silent_rank = before(world_.rank());
    if (world_.rank() != 0 && silent_rank != 0) {
      send(0, neighbour_is_silent);
      for (int tenths = 0; tenths < 10 * patience_s; ++tenths) {
        all_sent();  // advances the send
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
      }
    }
    end_job(silent_rank);
  }

  // Time is counted in naps, not read from a clock, so a job that is suspended whole goes on later.
  void run() {
    double since_heard = 0;
    double since_sent = 0;
    bool neighbour_finished = false;
    std::unique_lock lock(mutex_);
    for (State known = State::running; known != State::abandoned;) {
      while (const auto message = receive()) {
        if (message->MPI_TAG == neighbour_is_silent) end_job(before(message->MPI_SOURCE));
        neighbour_finished = neighbour_finished || message->MPI_TAG == finished;
        since_heard = 0;
      }
      if (all_sent() && known == State::finishing && neighbour_finished) return;
      if (since_heard > timeout_s_ && !neighbour_finished) report_silence();
      if (known == State::running && since_sent >= timeout_s_ / 10) {
        send(next(), alive);
        since_sent = 0;
      }
      const double nap = known == State::running ? std::min(1.0, timeout_s_ / 10) : 0.002;
      if (wake_.wait_for(lock, std::chrono::duration<double>(nap),
                         [&] { return state_ != known; })) {
        known = state_;
        send(next(), finished);
      }
      since_heard += nap;
      since_sent += nap;
    }
  }

  double timeout_s_;
  LastWords last_words_;
  Communicator world_ = Communicator::world();
  std::vector<std::string> hosts_ = world_.gather(host_name());
  std::array<char, 1024> host_before_{};
  MPI_Comm comm_ = MPI_COMM_NULL;
  std::vector<MPI_Request> sends_;
  std::mutex mutex_;
  std::condition_variable wake_;
  State state_ = State::running;
  std::thread thread_;
};

Heartbeat::Heartbeat(double timeout_s, LastWords last_words)
    : ring_(std::make_unique<Ring>(timeout_s, std::move(last_words))) {}

// After an error the neighbour may never finish.
Heartbeat::~Heartbeat() { ring_->finish(std::uncaught_exceptions() == 0); }

}  // namespace oxbench
