// out(i) = expression(s, inputs(i)...), for the expressions of expressions.hpp or one's own.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include "for_each.hpp"
#include "pack_loop.hpp"

namespace oxbench::kernels {
namespace detail {

template <class Space, class T, class Expression, std::size_t... Input>
struct Transform {
  T s;
  T* out;  // not Views, since a short call would spend much of its time on copying them
  const T* inputs[sizeof...(Input)];

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i) const {
    out[i] = Expression{}(s, inputs[Input][i]...);
  }
};

template <class Space, class T, class Expression, bool Streaming, std::size_t... Input>
struct PackedTransform {
  using Packs = PackLoop<Space, T>;
  using Pack = typename Packs::Pack;
  static constexpr int in_flight = runs_on_host<Space> ? 4 : 1;

  Transform<Space, T, Expression, Input...> element;
  Packs loop;

  using Register = typename Pack::Register;

  template <class... Loaded>
  KOKKOS_FORCEINLINE_FUNCTION static Pack apply(Register s, const Loaded&... packs) {
    Pack result;
    for (int r = 0; r < Pack::registers; ++r) result.part[r] = Expression{}(s, packs.part[r]...);
    return result;
  }

  KOKKOS_FUNCTION void operator()(const typename Packs::Worker& worker) const {
    const Register s = Register{} + element.s;
    Pack* const out = Packs::packs_of(element.out);
    const Pack* const inputs[] = {Packs::packs_of(element.inputs[Input])...};
    const auto on_packs = [&](auto count, Index first, Index stride) {
      // Every load comes before the first store, since the output may be an input.
      Pack results[decltype(count)::value];
      for (int j = 0; j < count.value; ++j)
        results[j] = apply(s, load(inputs[Input][first + j * stride])...);
      for (int j = 0; j < count.value; ++j) store<Streaming>(out[first + j * stride], results[j]);
    };
    loop.template walk<in_flight>(worker, on_packs, element);
    if constexpr (Streaming) finish_streaming();
  }
};

template <class Space, class T, class Expression, std::size_t... Input>
void launch(const Space& space, Loop loop, Index n,
            const Transform<Space, T, Expression, Input...>& each) {
  static const std::string label = std::string("oxbench::") + Expression::name;
  using Packs = PackLoop<Space, T>;
  const auto in_packs = [&](auto streaming) {
    using Kernel = PackedTransform<Space, T, Expression, decltype(streaming)::value, Input...>;
    const Packs packs(space, n, Kernel::in_flight);
    const bool in_order = ((each.inputs[Input] == each.out) || ...) && prefers_updates_in_order();
    const auto lock = lock_for_range(space);  // only a device gets teams
    Kokkos::parallel_for(label, packs.policy(space),
                         Kernel{each, in_order ? packs.in_order() : packs});
  };
  const bool aligned = (Packs::aligned(each.out) && ... && Packs::aligned(each.inputs[Input]));
  if (loop == Loop::textbook || !aligned) {
    for_each_index(space, label, n, each);
  } else if (loop == Loop::streaming) {
    in_packs(std::bool_constant<runs_on_host<Space>>{});
  } else {
    in_packs(std::false_type{});
  }
}

template <class Space, class T, class Expression, std::size_t... Input>
Transform<Space, T, Expression, Input...> transform_of(std::index_sequence<Input...>);

}  // namespace detail

// The output may be one of the inputs. Does not wait for the kernel.
template <class Space, class Expression, class Out, class... Inputs>
void transform(const Space& space, Loop loop, Expression /*expression*/, typename Out::value_type s,
               const Out& out, const Inputs&... inputs) {
  using Each = decltype(detail::transform_of<Space, typename Out::value_type, Expression>(
      std::index_sequence_for<Inputs...>{}));
  using T = typename Out::value_type;
  if (((inputs.extent(0) != out.extent(0)) || ...)) {
    throw std::invalid_argument(std::string("oxbench::") + Expression::name +
                                ": the vectors differ in length");
  }
  detail::launch(
      space, loop, Index(out.extent(0)),
      Each{s, detail::data_of<Space, T>(out), {detail::data_of<Space, const T>(inputs)...}});
}

}  // namespace oxbench::kernels
