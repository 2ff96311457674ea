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

  // The buffer that MPI gets for `data`: itself, or a pinned copy. Call `arrived` after a receive.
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

  // After the next round trip with `partner`, the array `received` holds the message on both sides.
  void load(int partner) {
    current_ = setup.array("received").data();
    spare_ = setup.array("sent").data();
    backend_.poison(current_, bytes_);
    backend_.fence(0);
    if (setup.ranks.rank() > partner) return;
    std::swap(current_, spare_);
    write(current_, message(partner).data(), bytes_);
  }

  void round_trip(int partner, std::size_t bytes) {
    const bool starts = setup.ranks.rank() < partner;
    if (starts) {
      MPI_Send(to_send(current_, bytes), int(bytes), MPI_BYTE, partner, 0, comm_);
      std::swap(current_, spare_);
    }
    MPI_Recv(to_receive(current_), int(bytes), MPI_BYTE, partner, 0, comm_, MPI_STATUS_IGNORE);
    arrived(current_, bytes);
    if (!starts) MPI_Send(to_send(current_, bytes), int(bytes), MPI_BYTE, partner, 0, comm_);
  }

  Verdict judge(int partner) const {
    const auto received = read<unsigned char>(setup.array("received").data());
    Verdict verdict{0, 0};
    if (received != message(partner)) {
      verdict = {
          HUGE_VAL, 0,
          "a message to or from the case's rank " + std::to_string(partner) + " was changed"};
    }
    for (std::size_t i = 0; setup.ranks.rank() < partner && i < bytes_; ++i) {
      verdict.checksum += checksum_weight(Index(i)) * received[i];
    }
    return verdict;
  }

 private:
  // Each pair has its own message. No byte of it is 0xff, which marks unwritten memory.
  std::vector<unsigned char> message(int partner) const {
    const Input<double> random(setup.c.seed, setup.ranks.rank() + partner);
    std::vector<unsigned char> bytes(bytes_);
    for (std::size_t i = 0; i < bytes_; ++i)
      bytes[i] = static_cast<unsigned char>(random.bits(Index(i)) % 255);
    return bytes;
  }

  void* current_ = nullptr;
  void* spare_ = nullptr;
};

}  // namespace oxbench::benchmarks
