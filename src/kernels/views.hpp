#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>

namespace oxbench::kernels {

using Index = std::int64_t;

// Kernels own nothing, so their Views are unmanaged; a managed View converts to one.
template <class Space, class T>
using Vector = Kokkos::View<T*, Kokkos::LayoutLeft, typename Space::memory_space,
                            Kokkos::MemoryTraits<Kokkos::Unmanaged>>;

// Column-major, with any distance between columns: a block of a matrix is a Matrix too.
template <class Space, class T>
using Matrix = Kokkos::View<T**, Kokkos::LayoutLeft, typename Space::memory_space,
                            Kokkos::MemoryTraits<Kokkos::Unmanaged>>;

namespace detail {

// Compiles only for a View that converts to such a Vector.
template <class Space, class T>
T* data_of(const Vector<Space, T>& vector) {
  return vector.data();
}

// CUDA's default index type wraps at 2^32.
template <class Space, class... Traits>
using RangePolicy = Kokkos::RangePolicy<Space, Kokkos::IndexType<Index>, Traits...>;

template <class Space>
inline constexpr bool runs_on_host =
    Kokkos::SpaceAccessibility<Space, Kokkos::HostSpace>::accessible;

KOKKOS_INLINE_FUNCTION constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }

}  // namespace detail
}  // namespace oxbench::kernels
