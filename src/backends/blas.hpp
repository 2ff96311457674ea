// A backend's vendor library. Arrays are in the backend's memory, and matrices are column-major
// without gaps. No call waits for a GPU.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <utility>

#include "../model/row.hpp"

namespace oxbench {

class Blas {
 public:
  enum class Routine { vector, gemm };
  // Adds the `implementation` that really runs, and the notes on it.
  using Describe = std::function<void(Row&)>;

  struct Inversion {
    // On stream 0. A zero pivot leaves numbers that are not finite.
    std::function<void(const void* matrix, void* inverse)> run;
    Describe describe;
  };

  // BLAS counts in int, so a vector goes in pieces of at most this many elements.
  static constexpr Index longest_vector = Index{1} << 30U;

  // Tensor cores read 8-bit types only along k, so `gemm` takes such an A as k by m.
  static constexpr bool wants_a_transposed(Type type) { return element_bytes(type) == 1; }

  virtual ~Blas() = default;

  // Comes before the first call. Throws CannotRun if this build lacks the routine, or if the
  // environment would change its arithmetic.
  virtual Describe prepare(Routine routine, Type type) = 0;
  virtual void axpy(int stream, Type type, int n, double alpha, const void* x, void* y) = 0;
  // `sum` is in pinned memory.
  virtual void dot(int stream, Type type, int n, const void* a, const void* b, void* sum) = 0;
  virtual void gemm(int stream, Type type, const Shape& shape, const void* a, const void* b,
                    double beta, void* c) = 0;
  // Whether `gemm` may run the narrow types on units that truncate their sums.
  virtual bool has_matrix_units() const { return false; }

  virtual void copy(int stream, const void* from, void* to, std::size_t bytes) = 0;
  // What such a copy runs, found by trying it.
  virtual std::string copy_name(const void* /*from*/, void* /*to*/, std::size_t /*bytes*/) {
    return "Kokkos::deep_copy";
  }

  // The result owns its work space. Throws CannotRun if this build lacks the library.
  virtual Inversion inversion(const Case& c) = 0;
};

// Of a routine's two forms, the one for T.
template <class T, class ForDouble, class ForFloat>
constexpr auto for_type(ForDouble for_double, ForFloat for_float) {
  return std::get<int(std::is_same_v<T, float>)>(std::pair(for_double, for_float));
}

// Calls `action` with a value of the type, which is f64 or f32.
template <class Action>
auto with_real_type(Type type, const Action& action) {
  return type == Type::f64 ? action(0.0) : action(0.0F);
}

}  // namespace oxbench
