// rocBLAS, for the HIP backend. It has been compiled, but has never run.
#pragma once

#include <rocblas/rocblas.h>

#include <array>

#include "../machine/vendor_variables.hpp"
#include "device_blas.hpp"

namespace oxbench {

class RocBlas : public DeviceBlas<Kokkos::DefaultExecutionSpace> {
 public:
  // A handle for each stream, since a handle has one work space.
  Describe prepare(Routine routine, Type type) override {
    if (routine == Routine::gemm) require_unchanged_arithmetic("rocBLAS", type);
    if (type == Type::f8) throw CannotRun("rocBLAS has no f8");
    if (type == Type::tf32) throw CannotRun("rocBLAS may answer a wish for tf32 with f32");
    for (int stream = 0; stream < stream_count; ++stream) {
      if (handles_[stream] == nullptr) handles_[stream] = make_handle(stream);
    }
    return [type](Row& row) {
      row.implementation = wants_a_transposed(type) ? "rocBLAS, A transposed" : "rocBLAS";
    };
  }

  bool has_matrix_units() const override { return true; }

  void axpy(int stream, Type type, int n, double alpha, const void* x, void* y) override {
    check(with_real_type(type, [&](auto factor) {
      using T = decltype(factor);
      factor = T(alpha);
      return for_type<T>(rocblas_daxpy, rocblas_saxpy)(
          handles_[stream], n, &factor, static_cast<const T*>(x), 1, static_cast<T*>(y), 1);
    }));
  }

  // With a pointer that the device can write to, rocBLAS does not wait for its result.
  void dot(int stream, Type type, int n, const void* a, const void* b, void* sum) override {
    check(rocblas_set_pointer_mode(handles_[stream], rocblas_pointer_mode_device));
    const rocblas_status status = with_real_type(type, [&](auto zero) {
      using T = decltype(zero);
      return for_type<T>(rocblas_ddot, rocblas_sdot)(handles_[stream], n, static_cast<const T*>(a),
                                                     1, static_cast<const T*>(b), 1,
                                                     static_cast<T*>(sum));
    });
    check(rocblas_set_pointer_mode(handles_[stream], rocblas_pointer_mode_host));
    check(status);
  }

  void gemm(int stream, Type type, const Shape& shape, const void* a, const void* b, double beta,
            void* c) override {
    const int m = int(shape.m), n = int(shape.n), k = int(shape.k);
    const bool transposed = wants_a_transposed(type);
    const rocblas_datatype factor = datatype(type), sum = datatype(traits(type).accumulator);
    const auto with = [&](auto one) {
      const auto old = decltype(one)(beta);
      // The function, and not the macro of the same name, which is for an older form.
      return (rocblas_gemm_ex)(handles_[stream],
                               transposed ? rocblas_operation_transpose : rocblas_operation_none,
                               rocblas_operation_none, m, n, k, &one, a, factor, transposed ? k : m,
                               b, factor, k, &old, c, sum, m, c, sum, m, sum,
                               rocblas_gemm_algo_standard, 0, rocblas_gemm_flags_none);
    };
    if (type == Type::f64) return check(with(1.0));
    check(type == Type::i8 ? with(std::int32_t{1}) : with(1.0F));
  }

 private:
  static void check(rocblas_status status) {
    if (status == rocblas_status_success) return;
    const std::string message = std::string("rocBLAS: ") + rocblas_status_to_string(status);
    if (status == rocblas_status_not_implemented) throw CannotRun(message);
    throw std::runtime_error(message);
  }

  static rocblas_handle make_handle(int stream) {
    rocblas_handle handle = nullptr;
    check(rocblas_create_handle(&handle));
    check(rocblas_set_stream(handle, instance<Kokkos::DefaultExecutionSpace>(stream).hip_stream()));
    // A burn-in expects the same bits from every call. Some releases mark this call as deprecated,
    // only to announce that it will become the default.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    check(rocblas_set_atomics_mode(handle, rocblas_atomics_not_allowed));
#pragma GCC diagnostic pop
    return handle;
  }

  static rocblas_datatype datatype(Type type) {
    switch (type) {
      case Type::f64:
        return rocblas_datatype_f64_r;
      case Type::i32:
        return rocblas_datatype_i32_r;
      case Type::f16:
        return rocblas_datatype_f16_r;
      case Type::bf16:
        return rocblas_datatype_bf16_r;
      case Type::i8:
        return rocblas_datatype_i8_r;
      default:
        return rocblas_datatype_f32_r;
    }
  }

  std::array<rocblas_handle, stream_count> handles_{};
};

}  // namespace oxbench
