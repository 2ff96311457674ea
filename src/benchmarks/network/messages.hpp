// What the network kernels share: MPI's view of a backend's memory, and the round trip.
#pragma once

#include "../../backends/executor.hpp"
#include "../../measure/checking.hpp"
#include "../../model/errors.hpp"
#include "../../parallel/mpi.hpp"

namespace oxbench::benchmarks {

class MessageWorkload : public Workload {
 public:
  void describe(Row& row) const override {
    row.mpi_buffers = setup.mpi_buffers();
    row.compute_s = row.communication_s = absent;
  }

 protected:
  explicit MessageWorkload(const Setup& given) : Workload(given) {
    if (setup.stages_messages())
      stage_ = backend_.allocate("oxbench::network::stage", bytes_, Memory::pinned);
  }

  // What MPI is to send for `data`, and where it is to receive for it. `arrived` completes that.
  void* to_send(void* data, std::size_t bytes) {
    if (!stage_) return data;
    backend_.download(0, stage_.get(), data, bytes);
    backend_.fence(0);
    return stage_.get();
  }
  void* to_receive(void* data) const { return stage_ ? stage_.get() : data; }
  void arrived(void* data, std::size_t bytes) {
    if (stage_) write(data, stage_.get(), bytes);
  }

  void write(void* data, const void* from_host, std::size_t bytes) {
    backend_.upload(0, data, from_host, bytes);
    backend_.fence(0);
  }
  template <class T>
  std::vector<T> read(const void* data) const {
    std::vector<T> values(bytes_ / sizeof(T));
    backend_.download(0, values.data(), data, bytes_);
    backend_.fence(0);
    return values;
  }

  Executor& backend_ = executor(setup.c.backend);
  MPI_Comm comm_ = mpi_comm(setup.ranks);
  std::size_t bytes_ = setup.arrays->front().size_bytes();

 private:
  std::shared_ptr<void> stage_;
};

// The lower of two ranks sends a message, and the other sends it back. As in an application, and in
// NetPIPE, what is sent has just been written.
class RoundTrips : public MessageWorkload {
 protected:
  using MessageWorkload::MessageWorkload;

  // After the next round trip with `peer`, the array `received` holds the message on both sides.
  void load(int peer) {
    current_ = setup.array("received").data();
    spare_ = setup.array("sent").data();
    backend_.poison(current_, bytes_);
    backend_.fence(0);
    if (setup.ranks.rank() > peer) return;
    std::swap(current_, spare_);
    write(current_, message(peer).data(), bytes_);
  }

  void round_trip(int peer, std::size_t bytes) {
    const bool starts = setup.ranks.rank() < peer;
    if (starts) {
      MPI_Send(to_send(current_, bytes), int(bytes), MPI_BYTE, peer, 0, comm_);
      std::swap(current_, spare_);
    }
    MPI_Recv(to_receive(current_), int(bytes), MPI_BYTE, peer, 0, comm_, MPI_STATUS_IGNORE);
    arrived(current_, bytes);
    if (!starts) MPI_Send(to_send(current_, bytes), int(bytes), MPI_BYTE, peer, 0, comm_);
  }

  Verdict judge(int peer) const {
    const auto received = read<unsigned char>(setup.array("received").data());
    Verdict verdict{0, 0};
    if (received != message(peer)) {
      verdict = {HUGE_VAL, 0,
                 "a message to or from the case's rank " + std::to_string(peer) + " was changed"};
    }
    for (std::size_t i = 0; setup.ranks.rank() < peer && i < bytes_; ++i) {
      verdict.checksum += checksum_weight(Index(i)) * received[i];
    }
    return verdict;
  }

 private:
  // Each pair has its own, and no byte of it looks unwritten.
  std::vector<unsigned char> message(int peer) const {
    const Input<double> random(setup.c.seed, setup.ranks.rank() + peer);
    std::vector<unsigned char> bytes(bytes_);
    for (std::size_t i = 0; i < bytes_; ++i)
      bytes[i] = static_cast<unsigned char>(random.bits(Index(i)) % 255);
    return bytes;
  }

  void* current_ = nullptr;
  void* spare_ = nullptr;
};

}  // namespace oxbench::benchmarks
