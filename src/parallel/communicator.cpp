#include "parallel/communicator.hpp"

#include <fmt/format.h>
#include <mpi.h>
#include <unistd.h>
#if __has_include(<mpi-ext.h>) && defined(OPEN_MPI)
#include <mpi-ext.h>
#endif

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <numeric>
#include <string_view>
#include <thread>

#include "model/errors.hpp"
#include "parallel/mpi.hpp"

namespace oxbench {

MpiSession::MpiSession(bool threaded) {
  // Started without a launcher, Open MPI would otherwise fork a daemon, which needs ssh.
  setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
  int provided = 0;
  // Open MPI 4 takes its locks at every level but the lowest.
  MPI_Init_thread(nullptr, nullptr, threaded ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
}

MpiSession::~MpiSession() { MPI_Finalize(); }

void abort_all_ranks(int exit_code) {
  MPI_Abort(MPI_COMM_WORLD, exit_code);
  std::_Exit(exit_code);
}

std::string mpi_library() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  const std::string version = text.data();
  return version.substr(0, version.find_first_of(",\n"));
}

bool mpi_takes_gpu_buffers() {
#if defined(MPIX_CUDA_AWARE_SUPPORT) && MPIX_CUDA_AWARE_SUPPORT
  return MPIX_Query_cuda_support() == 1;
#elif defined(MPIX_GPU_SUPPORT_CUDA)
  int supported = 0;
  MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &supported);
  return supported != 0;
#else
  return false;
#endif
}

bool mpi_takes_threads() {
  int level = 0;
  MPI_Query_thread(&level);
  return level == MPI_THREAD_MULTIPLE;
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

struct PendingBroadcast::Requests {
  std::vector<MPI_Request> pieces;
};

bool PendingBroadcast::finished() {
  if (!requests_) return true;
  int done = 0;
  MPI_Testall(int(requests_->pieces.size()), requests_->pieces.data(), &done, MPI_STATUSES_IGNORE);
  return done != 0;
}

struct Communicator::Handle {
  MPI_Comm comm = MPI_COMM_NULL;

  Handle() = default;
  explicit Handle(MPI_Comm predefined) : comm(predefined) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() {
    if (comm != MPI_COMM_WORLD && comm != MPI_COMM_SELF) MPI_Comm_free(&comm);
  }
};

Communicator::Communicator(std::shared_ptr<Handle> handle) : handle_(std::move(handle)) {
  MPI_Comm_rank(handle_->comm, &rank_);
  MPI_Comm_size(handle_->comm, &size_);
}

MPI_Comm mpi_comm(const Communicator& ranks) { return ranks.handle().comm; }

Communicator Communicator::world() {
  return Communicator(std::make_shared<Handle>(MPI_COMM_WORLD));
}

Communicator Communicator::self() { return Communicator(std::make_shared<Handle>(MPI_COMM_SELF)); }

Communicator Communicator::split(int group) const {
  auto part = std::make_shared<Handle>();
  MPI_Comm_split(handle_->comm, group, rank_, &part->comm);
  return Communicator(part);
}

Communicator Communicator::same_node() const {
  auto part = std::make_shared<Handle>();
  MPI_Comm_split_type(handle_->comm, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &part->comm);
  return Communicator(part);
}

void Communicator::barrier() const { MPI_Barrier(handle_->comm); }

void Communicator::sleeping_barrier() const {
  MPI_Request request{};
  MPI_Ibarrier(handle_->comm, &request);
  constexpr std::chrono::microseconds longest_pause(10'000);
  for (std::chrono::microseconds pause(50);; pause = std::min(2 * pause, longest_pause)) {
    int done = 0;
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    if (done != 0) return;
    std::this_thread::sleep_for(pause);
  }
}

double Communicator::max(double value) const {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, handle_->comm);
  return value;
}

double Communicator::sum(double value) const {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, handle_->comm);
  return value;
}

std::string Communicator::broadcast(std::string text, int root) const {
  int length = int(text.size());
  MPI_Bcast(&length, 1, MPI_INT, root, handle_->comm);
  text.resize(length);
  MPI_Bcast(text.data(), length, MPI_CHAR, root, handle_->comm);
  return text;
}

PendingBroadcast Communicator::start_broadcast(void* data, std::size_t bytes, int root,
                                               std::size_t piece_bytes) const {
  PendingBroadcast pending;
  pending.requests_ = std::make_shared<PendingBroadcast::Requests>();
  for (std::size_t sent = 0; sent < bytes; sent += piece_bytes) {
    MPI_Ibcast(static_cast<char*>(data) + sent, int(std::min(piece_bytes, bytes - sent)), MPI_BYTE,
               root, handle_->comm, &pending.requests_->pieces.emplace_back());
  }
  return pending;
}

PendingBroadcast Communicator::start_sending_to_all(void* data, std::size_t bytes, int root,
                                                    std::size_t piece_bytes) const {
  PendingBroadcast pending;
  pending.requests_ = std::make_shared<PendingBroadcast::Requests>();
  std::vector<MPI_Request>& requests = pending.requests_->pieces;
  for (std::size_t sent = 0; sent < bytes; sent += piece_bytes) {
    char* const piece = static_cast<char*>(data) + sent;
    const int count = int(std::min(piece_bytes, bytes - sent));
    if (rank_ != root) {
      MPI_Irecv(piece, count, MPI_BYTE, root, 0, handle_->comm, &requests.emplace_back());
      continue;
    }
    for (int step = 1; step < size_; ++step) {
      MPI_Isend(piece, count, MPI_BYTE, (root + step) % size_, 0, handle_->comm,
                &requests.emplace_back());
    }
  }
  return pending;
}

void Communicator::all_gather_bytes(const void* mine, int bytes, void* all) const {
  MPI_Allgather(mine, bytes, MPI_BYTE, all, bytes, MPI_BYTE, handle_->comm);
}

std::vector<std::string> Communicator::all_gather(const std::string& text) const {
  const std::vector<int> lengths = all_gather(int(text.size()));
  std::vector<int> starts(size_ + 1);
  std::partial_sum(lengths.begin(), lengths.end(), starts.begin() + 1);
  std::string joined(starts.back(), '\0');
  MPI_Allgatherv(text.data(), int(text.size()), MPI_CHAR, joined.data(), lengths.data(),
                 starts.data(), MPI_CHAR, handle_->comm);
  std::vector<std::string> texts(size_);
  for (int rank = 0; rank < size_; ++rank) texts[rank] = joined.substr(starts[rank], lengths[rank]);
  return texts;
}

void Communicator::agree(const std::function<void()>& action) const {
  enum class Outcome { fine, wrong_input, cannot_run, broke };
  Outcome outcome = Outcome::fine;
  std::string message;
  try {
    action();
  } catch (const InputError& error) {
    outcome = Outcome::wrong_input;
    message = error.what();
  } catch (const CannotRun& error) {
    outcome = Outcome::cannot_run;
    message = error.what();
  } catch (const std::exception& error) {
    outcome = Outcome::broke;
    message = error.what();
  }

  const std::vector<Outcome> outcomes = all_gather(outcome);
  const auto first = std::find_if(outcomes.begin(), outcomes.end(),
                                  [](Outcome each) { return each != Outcome::fine; });
  if (first == outcomes.end()) return;
  if (size_ > 1) message = fmt::format("rank {} on {}: {}", world().rank(), host_name(), message);
  message = broadcast(message, int(first - outcomes.begin()));
  if (*first == Outcome::wrong_input) throw InputError(message);
  if (*first == Outcome::cannot_run) throw CannotRun(message);
  throw RunError(message);
}

}  // namespace oxbench
