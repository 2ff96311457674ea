#include "workloads/executor.hpp"

#include <vector>

#include "kernels/fill.hpp"
#include "workloads/inputs.hpp"
#include "workloads/spaces.hpp"

namespace oxbench {
namespace {

#ifdef KOKKOS_ENABLE_CUDA
void require(cudaError_t result) {
  if (result != cudaSuccess) {
    throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(result));
  }
}

// None is the default stream, which cannot be recorded and would serialise the others.
std::vector<Kokkos::Cuda>& cuda_lanes() {
  static std::vector<Kokkos::Cuda> lanes;
  return lanes;
}

bool is_idle(const Kokkos::Cuda& space) {
  return cudaStreamQuery(space.cuda_stream()) != cudaErrorNotReady;
}

// Stream capture records the ordinary launches; Kokkos' Graph would need each kernel again.
std::function<void()> record_graph(const Kokkos::Cuda& space,
                                   const std::function<void()>& launches) {
  cudaStream_t stream = space.cuda_stream();
  cudaGraph_t graph = nullptr;
  require(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
  std::string failure;
  try {
    launches();
  } catch (const std::exception& error) {
    failure = error.what();
  }
  const cudaError_t ended = cudaStreamEndCapture(stream, &graph);
  const std::shared_ptr<CUgraph_st> recorded(graph, cudaGraphDestroy);
  if (ended != cudaSuccess || !failure.empty()) {
    cudaGetLastError();
    throw CannotRun("this call cannot be recorded in a graph: " +
                    (failure.empty() ? cudaGetErrorString(ended) : failure));
  }
  cudaGraphExec_t executable = nullptr;
  require(cudaGraphInstantiateWithFlags(&executable, graph, 0));
  const std::shared_ptr<CUgraphExec_st> replay(executable, cudaGraphExecDestroy);
  return [replay, stream] { require(cudaGraphLaunch(replay.get(), stream)); };
}
#endif

template <class Space>
bool is_idle(const Space& /*host*/) {
  return true;
}

template <class Space>
std::function<void()> record_graph(const Space& /*host*/, const std::function<void()>&) {
  throw CannotRun("only the cuda backend has graphs");
}

template <class Memory>
std::shared_ptr<void> allocate_bytes(std::size_t bytes) {
  const auto array =
      std::make_shared<Array<Memory, char>>(allocate<Memory, char>("oxbench::host", Index(bytes)));
  return {array, array->data()};
}

template <class Space>
class SpaceExecutor : public Executor {
  template <class Owner>
  using Bytes = kernels::Vector<Owner, unsigned char>;

  template <class To, class From>
  static void copy(int lane, void* to, const void* from, std::size_t bytes) {
    Kokkos::deep_copy(
        instance<Space>(lane), Bytes<To>(static_cast<unsigned char*>(to), bytes),
        typename Bytes<From>::const_type(static_cast<const unsigned char*>(from), bytes));
  }

 public:
  void fence(int lane) override { instance<Space>(lane).fence(); }
  bool idle(int lane) override { return is_idle(instance<Space>(lane)); }

  void upload(int lane, void* to, const void* from, std::size_t bytes) override {
    copy<Space, Kokkos::DefaultHostExecutionSpace>(lane, to, from, bytes);
  }
  void download(int lane, void* to, const void* from, std::size_t bytes) override {
    copy<Kokkos::DefaultHostExecutionSpace, Space>(lane, to, from, bytes);
  }
  void poison(void* data, std::size_t bytes) override {
    kernels::fill(instance<Space>(), kernels::Loop::textbook,
                  Bytes<Space>(static_cast<unsigned char*>(data), bytes),
                  Unwritten<unsigned char>{});
  }

  bool exports_memory() const override { return kernels::device_memory_is_exportable; }

  std::shared_ptr<void> allocate_on_host(std::size_t bytes, bool pinned) override {
    return pinned ? allocate_bytes<kernels::PinnedSpace<Space>>(bytes)
                  : allocate_bytes<Kokkos::HostSpace>(bytes);
  }

  std::function<void()> record(const std::function<void()>& launches) override {
    return record_graph(instance<Space>(), launches);
  }
};

}  // namespace

#ifdef KOKKOS_ENABLE_CUDA
template <>
const Kokkos::Cuda& instance<Kokkos::Cuda>(int lane) {
  return cuda_lanes()[lane];
}
#endif

std::unique_ptr<Executor> make_executor(Backend backend) {
  return with_space(backend, [](auto space) -> std::unique_ptr<Executor> {
    return std::make_unique<SpaceExecutor<typename decltype(space)::type>>();
  });
}

KokkosSession::KokkosSession(int threads, int gpu_index) {
  kernels::initialize_kokkos(threads, gpu_index);
#ifdef KOKKOS_ENABLE_CUDA
  for (int lane = 0; lane < lane_count; ++lane) {
    cudaStream_t stream = nullptr;
    require(cudaStreamCreate(&stream));
    cuda_lanes().emplace_back(stream);
  }
#endif
}

KokkosSession::~KokkosSession() {
#ifdef KOKKOS_ENABLE_CUDA
  cuda_lanes().clear();
#endif
  Kokkos::finalize();
}

void on_each_thread(const std::function<void(int)>& action) {
  using Host = Kokkos::DefaultHostExecutionSpace;
  const Host& host = instance<Host>();
  Kokkos::parallel_for("oxbench::on_each_thread",
                       Kokkos::RangePolicy<Host>(host, 0, host.concurrency(), Kokkos::ChunkSize(1)),
                       [&](int thread) { action(thread); });
}

}  // namespace oxbench
