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
#include <thread>
#include <utility>

#include "model/errors.hpp"
#include "model/stopwatch.hpp"
#include "parallel/job.hpp"
#include "parallel/mpi.hpp"

namespace oxbench {
namespace {

// Texts of the given lengths, one after another, as MPI gathers them.
struct JoinedTexts {
  explicit JoinedTexts(std::vector<int> of) : lengths(std::move(of)), starts(lengths.size() + 1) {
    std::partial_sum(lengths.begin(), lengths.end(), starts.begin() + 1);
    joined.resize(starts.back());
  }

  std::vector<std::string> split() const {
    std::vector<std::string> texts(lengths.size());
    for (std::size_t i = 0; i < texts.size(); ++i) texts[i] = joined.substr(starts[i], lengths[i]);
    return texts;
  }

  std::vector<int> lengths, starts;
  std::string joined;
};

}  // namespace

MpiSession::MpiSession(bool threaded) {
  // Started without a launcher, Open MPI would otherwise fork a daemon, which needs ssh.
  setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
  int provided = 0;
  // Open MPI 4 takes its locks at every level but the lowest. At the highest it would drop a UCX
  // that was built without threads, and fall back to TCP.
  MPI_Init_thread(nullptr, nullptr, threaded ? MPI_THREAD_FUNNELED : MPI_THREAD_SINGLE, &provided);
  if (mpi_is_simulated()) Stopwatch::simulated_clock = [] { return MPI_Wtime(); };
}

MpiSession::~MpiSession() { MPI_Finalize(); }

void abort_all_ranks(int exit_code) {
  // MPICH's launcher drops the output that it has not yet read, and with it the cause.
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  MPI_Abort(MPI_COMM_WORLD, exit_code);
  std::_Exit(exit_code);
}

std::string mpi_library() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  std::string version = text.data();
  std::replace(version.begin(), version.end(), '\t', ' ');  // MPICH's has a tab
  return version.substr(0, version.find_first_of(",\n"));
}

bool mpi_takes_memory_of([[maybe_unused]] Backend backend) {
  int supported = 0;
#if defined(MPIX_CUDA_AWARE_SUPPORT) && MPIX_CUDA_AWARE_SUPPORT
  if (backend == Backend::cuda) supported = MPIX_Query_cuda_support();
#endif
#if defined(MPIX_ROCM_AWARE_SUPPORT) && MPIX_ROCM_AWARE_SUPPORT
  if (backend == Backend::hip) supported = MPIX_Query_rocm_support();
#endif
#ifdef MPIX_GPU_SUPPORT_CUDA
  if (backend == Backend::cuda) MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &supported);
  if (backend == Backend::sycl) MPIX_GPU_query_support(MPIX_GPU_SUPPORT_ZE, &supported);
#endif
#ifdef MPIX_GPU_SUPPORT_HIP
  if (backend == Backend::hip) MPIX_GPU_query_support(MPIX_GPU_SUPPORT_HIP, &supported);
#endif
  return supported != 0;
}

bool mpi_is_simulated() {
#ifdef OXBENCH_SIMGRID
  return true;
#else
  return false;
#endif
}

std::string host_name() {
  std::array<char, MPI_MAX_PROCESSOR_NAME + 256> name{};
  if (int length = 0; mpi_is_simulated()) {
    MPI_Get_processor_name(name.data(), &length);
  } else {
    gethostname(name.data(), name.size() - 1);
  }
  return name.data();
}

struct PendingBroadcast::Requests {
  std::vector<MPI_Request> pieces;
  std::function<void(std::vector<MPI_Request>&)> pass_on;  // once the pieces have arrived
};

bool PendingBroadcast::finished() {
  if (!requests_) return true;
  std::vector<MPI_Request>& pieces = requests_->pieces;
  int done = 0;
  MPI_Testall(int(pieces.size()), pieces.data(), &done, MPI_STATUSES_IGNORE);
  if (done == 0 || !requests_->pass_on) return done != 0;
  std::exchange(requests_->pass_on, {})(pieces);
  return false;
}

void PendingBroadcast::wait() {
  if (!requests_) return;
  const WaitForRanks waiting;
  MPI_Waitall(int(requests_->pieces.size()), requests_->pieces.data(), MPI_STATUSES_IGNORE);
  if (!requests_->pass_on) return;
  std::exchange(requests_->pass_on, {})(requests_->pieces);
  wait();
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
  const WaitForRanks waiting;
  MPI_Comm_split(handle_->comm, group, rank_, &part->comm);
  return Communicator(part);
}

Communicator Communicator::same_node() const {
  auto part = std::make_shared<Handle>();
  const WaitForRanks waiting;
  MPI_Comm_split_type(handle_->comm, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &part->comm);
  return Communicator(part);
}

void Communicator::barrier() const {
  const WaitForRanks waiting;
  MPI_Barrier(handle_->comm);
}

void Communicator::sleeping_barrier() const {
  if (mpi_is_simulated()) return barrier();
  const WaitForRanks waiting;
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
  const WaitForRanks waiting;
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, handle_->comm);
  return value;
}

double Communicator::sum(double value) const {
  const WaitForRanks waiting;
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, handle_->comm);
  return value;
}

std::string Communicator::broadcast(std::string text, int root) const {
  const WaitForRanks waiting;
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

// A binomial tree: counted from the root, a rank's parent is itself less its lowest set bit.
PendingBroadcast Communicator::start_sending_to_all(void* data, std::size_t bytes, int root,
                                                    std::size_t piece_bytes) const {
  const auto in_pieces = [=, comm = handle_->comm, size = size_](
                             auto start, int place, std::vector<MPI_Request>& requests) {
    for (std::size_t sent = 0; sent < bytes; sent += piece_bytes) {
      start(static_cast<char*>(data) + sent, int(std::min(piece_bytes, bytes - sent)), MPI_BYTE,
            (root + place) % size, 0, comm, &requests.emplace_back());
    }
  };
  const int me = (rank_ - root + size_) % size_;
  int reach = 1;
  while (reach < size_ && me % (2 * reach) == 0) reach *= 2;
  const auto pass_on = [=, size = size_](std::vector<MPI_Request>& requests) {
    for (int step = reach / 2; step > 0; step /= 2) {
      if (me + step < size) in_pieces(MPI_Isend, me + step, requests);
    }
  };

  PendingBroadcast pending;
  pending.requests_ = std::make_shared<PendingBroadcast::Requests>();
  if (me == 0) {
    pass_on(pending.requests_->pieces);
  } else {
    in_pieces(MPI_Irecv, me - reach, pending.requests_->pieces);
    pending.requests_->pass_on = pass_on;
  }
  return pending;
}

void Communicator::gather_bytes(const void* mine, int bytes, void* all) const {
  const WaitForRanks waiting;
  MPI_Gather(mine, bytes, MPI_BYTE, all, bytes, MPI_BYTE, 0, handle_->comm);
}

std::vector<std::string> Communicator::gather(const std::string& text) const {
  JoinedTexts all(gather(int(text.size())));
  const WaitForRanks waiting;
  MPI_Gatherv(text.data(), int(text.size()), MPI_CHAR, all.joined.data(), all.lengths.data(),
              all.starts.data(), MPI_CHAR, 0, handle_->comm);
  return all.split();
}

void Communicator::all_gather_bytes(const void* mine, int bytes, void* all) const {
  const WaitForRanks waiting;
  MPI_Allgather(mine, bytes, MPI_BYTE, all, bytes, MPI_BYTE, handle_->comm);
}

std::vector<std::string> Communicator::all_gather(const std::string& text) const {
  JoinedTexts all(all_gather(int(text.size())));
  const WaitForRanks waiting;
  MPI_Allgatherv(text.data(), int(text.size()), MPI_CHAR, all.joined.data(), all.lengths.data(),
                 all.starts.data(), MPI_CHAR, handle_->comm);
  return all.split();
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

  const auto first = int(min(outcome == Outcome::fine ? size_ : rank_));
  if (first == size_) return;
  if (size_ > 1) message = fmt::format("rank {} on {}: {}", world().rank(), host_name(), message);
  message = broadcast(message, first);
  MPI_Bcast(&outcome, sizeof(outcome), MPI_BYTE, first, handle_->comm);
  if (outcome == Outcome::wrong_input) throw InputError(message);
  if (outcome == Outcome::cannot_run) throw CannotRun(message);
  throw RunError(message);
}

}  // namespace oxbench
