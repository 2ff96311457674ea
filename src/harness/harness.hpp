// Describe a kernel, and get the whole program around it. docs/your-kernel.md shows how.
#pragma once

#include <Kokkos_Core.hpp>
#include <numeric>
#include <stdexcept>

#include "../backends/spaces.hpp"
#include "../measure/workload.hpp"
#include "../model/errors.hpp"
#include "../parallel/mpi.hpp"
#include "program.hpp"

namespace oxbench {

// The memory of an array that is `Access::reduce`.
using kernels::detail::PinnedSpace;

// This rank's block of an array, as a View of any rank and layout. For LayoutStride, `order` lists
// the dimensions from the fastest in memory to the slowest.
template <class View>
View view(const Setup& setup, const std::string& name, std::vector<int> order = {}) {
  constexpr int rank = int(View::rank);
  Buffer& array = setup.array(name);
  const auto require = [&](bool holds, const char* otherwise) {
    if (!holds) throw std::logic_error("the View of '" + name + "' " + otherwise);
  };
  using Element = typename View::non_const_value_type;
  bool has_the_type = !array.type && sizeof(Element) == std::size_t(array.element_size());
  if (array.type) {
    detail::with_type(*array.type, [&](auto tag) {
      has_the_type = std::is_same_v<decltype(tag), detail::Tag<Element>>;
    });
  }
  require(has_the_type, "has another type of element than the array");
  require(rank == int(array.extents.size()), "has another rank than the array");
  require(Kokkos::SpaceAccessibility<Kokkos::HostSpace, typename View::memory_space>::accessible ==
              (!setup.c.on_device() || array.access == Access::reduce),
          "is in another memory space than the array");

  typename View::array_layout layout;
  std::vector<Index> extents(rank);
  for (int d = 0; d < rank; ++d) layout.dimension[d] = extents[d] = array.range(d).size();
  if constexpr (std::is_same_v<decltype(layout), Kokkos::LayoutStride>) {
    std::vector<int> each(rank);
    std::iota(each.begin(), each.end(), 0);
    require(std::is_permutation(order.begin(), order.end(), each.begin(), each.end()),
            "is LayoutStride, and needs the order of its dimensions");
    layout = Kokkos::LayoutStride::order_dimensions(rank, order.data(), extents.data());
  }
  for (int d = int(View::rank_dynamic); d < rank; ++d) {
    require(Index(View::static_extent(d)) == extents[d],
            "has a fixed extent that the array has not");
  }
  const View made(static_cast<Element*>(array.data()), layout);

  std::vector<Index> strides(rank);
  if constexpr (rank > 0) {
    for (int d = 0; d < rank; ++d) strides[d] = Index(made.stride(d));
    require(!array.sliced || array.size() == 0 || strides.back() * extents.back() == array.size(),
            "is cut into slices, so its last dimension must be the slowest");
  }
  require(!array.strides || array.strides == strides, "has another layout than an earlier one");
  array.strides = strides;
  return made;
}

namespace detail {

template <template <class, class> class Made, class T, class... Arguments>
void make_if_asked(std::unique_ptr<Workload>& made, const Setup& setup,
                   const Arguments&... arguments) {
  for_each_backend([&](Backend backend, auto space) {
    if (backend != setup.c.backend || type_of(Tag<T>{}) != setup.c.type) return;
    made = std::make_unique<Made<typename decltype(space)::type, T>>(setup, arguments...);
  });
}

// Made<Space, T> for the case's backend and type, which is one of `Types`.
template <template <class, class> class Made, class... Types, class... Arguments>
std::unique_ptr<Workload> make_workload(const Setup& setup, const Arguments&... arguments) {
  std::unique_ptr<Workload> made;
  (make_if_asked<Made, Types>(made, setup, arguments...), ...);
  if (!made) throw std::logic_error("the workload is not compiled for " + word(setup.c.type));
  return made;
}

}  // namespace detail

// Compiles Made<Space, T> for every backend of the build and each of `Types`. Its constructor gets
// the Setup, and then `arguments`.
template <template <class, class> class Made, class... Types, class... Arguments>
Workloads workloads_of(Arguments... arguments) {
  using First =
      Made<Kokkos::DefaultHostExecutionSpace, std::tuple_element_t<0, std::tuple<Types...>>>;
  static_assert(std::is_base_of_v<Workload, First>,
                "a kernel's class must derive from oxbench::Workload");
  Workloads all{{detail::type_of(detail::Tag<Types>{})...}, {}};
  all.checked_on_host = std::is_same_v<decltype(&First::check), decltype(&Workload::check)>;
  all.optimised = detail::is_optimised;
  all.make = [=](const Setup& setup) {
    return detail::make_workload<Made, Types...>(setup, arguments...);
  };
  return all;
}

}  // namespace oxbench
