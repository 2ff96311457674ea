// From the words of a case to Kokkos' types, instances and memory.
#pragma once

#include <memory>
#include <new>
#include <string>

#include "kernels/compat.hpp"
#include "kernels/numbers.hpp"
#include "kernels/views.hpp"
#include "machine/memory.hpp"
#include "model/errors.hpp"
#include "model/text.hpp"
#include "workloads/workload.hpp"

namespace oxbench {

template <class T>
struct Tag {
  using type = T;
};

// Calls `action` with the Tag of the backend's execution space.
template <class Action>
auto with_space(Backend backend, const Action& action) {
#ifdef KOKKOS_ENABLE_CUDA
  if (backend == Backend::cuda) return action(Tag<Kokkos::Cuda>{});
#endif
#ifdef KOKKOS_ENABLE_OPENMP
  if (backend == Backend::openmp) return action(Tag<Kokkos::OpenMP>{});
#endif
#ifdef KOKKOS_ENABLE_SERIAL
  if (backend == Backend::serial) return action(Tag<Kokkos::Serial>{});
#endif
  throw CannotRun("this build has no " + word(backend) + " backend");
}

// Calls `action` with the Tag of the element type, for kernels that are only f64 and f32.
template <class Action>
auto with_real_type(Type type, const Action& action) {
  return type == Type::f64 ? action(Tag<double>{}) : action(Tag<float>{});
}

template <class Action>
auto with_type(Type type, const Action& action) {
  if (type == Type::i32) return action(Tag<std::int32_t>{});
  if (type == Type::f16) return action(Tag<kernels::f16>{});
  if (type == Type::bf16) return action(Tag<kernels::bf16>{});
  return with_real_type(type, action);
}

// Makes a Concrete<Space, T> for the case's backend and its type, f64 or f32.
template <template <class, class> class Concrete>
std::unique_ptr<Workload> make_real(const Setup& setup) {
  return with_space(setup.c.backend, [&](auto space) {
    return with_real_type(setup.c.type, [&](auto element) -> std::unique_ptr<Workload> {
      using Made = Concrete<typename decltype(space)::type, typename decltype(element)::type>;
      return std::make_unique<Made>(setup);
    });
  });
}

// The instance behind a lane. On the host all lanes are the same.
template <class Space>
const Space& instance(int /*lane*/ = 0) {
  static const auto* const space = new Space;  // never destroyed, as Kokkos ends first
  return *space;
}
#ifdef KOKKOS_ENABLE_CUDA
template <>
const Kokkos::Cuda& instance<Kokkos::Cuda>(int lane);
#endif

template <class Memory, class T>
using Array = Kokkos::View<T*, Kokkos::LayoutLeft, Memory>;

// Leaves the memory untouched, so that its pages go to the threads that first write them.
template <class Memory, class T>
Array<Memory, T> allocate(const std::string& label, Index count) {
  try {
    Array<Memory, T> array(Kokkos::view_alloc(Kokkos::WithoutInitializing, label), count);
    if (std::is_same_v<Memory, Kokkos::HostSpace>) {
      prefer_huge_pages(array.data(), array.size() * sizeof(T));
    }
    return array;
  } catch (const std::exception&) {
#ifdef KOKKOS_ENABLE_CUDA
    cudaGetLastError();  // or the next case's launch would report this one's failure
#endif
    throw CannotRun("could not allocate " + bytes_text(double(count) * sizeof(T)) + " in " +
                    Memory::name() + " memory");
  }
}

template <class View>
Operand operand(const View& array, Access access, Index slice_elements = 0) {
  constexpr std::size_t bytes = sizeof(typename View::value_type);
  return {array.data(), array.size() * bytes, access, slice_elements * bytes};
}

}  // namespace oxbench
