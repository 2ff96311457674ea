// The element types.
#pragma once

#include <cstddef>
#include <cstdint>

// A line for each: its word, its C++ type, its bytes, the type that its products are summed in, and
// its epsilon, which is zero for an integer.
#define OXBENCH_TYPES(TYPE)                  \
  TYPE(f64, double, 8, f64, 0x1p-52)         \
  TYPE(f32, float, 4, f32, 0x1p-23)          \
  TYPE(i32, std::int32_t, 4, i32, 0)         \
  TYPE(f16, kernels::f16, 2, f32, 0x1p-10)   \
  TYPE(bf16, kernels::bf16, 2, f32, 0x1p-7)  \
  TYPE(tf32, kernels::tf32, 4, f32, 0x1p-10) \
  TYPE(f8, kernels::f8, 1, f32, 0x1p-3)      \
  TYPE(i8, std::int8_t, 1, i32, 0)

namespace oxbench {
namespace kernels {
struct f16;
struct bf16;
struct tf32;
struct f8;
}  // namespace kernels

#define OXBENCH_ENUMERATOR(name, ...) name,
enum class Type { OXBENCH_TYPES(OXBENCH_ENUMERATOR) };
#undef OXBENCH_ENUMERATOR

struct TypeTraits {
  const char* name;
  int bytes;
  Type accumulator;
  double epsilon;

  constexpr bool is_integer() const { return epsilon == 0; }
};

#define OXBENCH_TRAITS(name, T, bytes, sum, epsilon) {#name, bytes, Type::sum, epsilon},
inline constexpr TypeTraits type_table[] = {OXBENCH_TYPES(OXBENCH_TRAITS)};
#undef OXBENCH_TRAITS

constexpr const TypeTraits& traits(Type type) { return type_table[static_cast<std::size_t>(type)]; }
constexpr int element_bytes(Type type) { return traits(type).bytes; }

namespace detail {

template <class T>
struct Tag {
  using type = T;
};

#define OXBENCH_TYPE_OF(name, T, ...) \
  constexpr Type type_of(Tag<T> /*element*/) { return Type::name; }
OXBENCH_TYPES(OXBENCH_TYPE_OF)
#undef OXBENCH_TYPE_OF

// Calls `action` with the Tag of the element type.
template <class Action>
void with_type(Type type, const Action& action) {
#define OXBENCH_CALL(name, T, ...) \
  if (type == Type::name) action(Tag<T>{});
  OXBENCH_TYPES(OXBENCH_CALL)
#undef OXBENCH_CALL
}

}  // namespace detail
}  // namespace oxbench
