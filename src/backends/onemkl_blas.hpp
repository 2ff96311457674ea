// oneMKL's BLAS, for the SYCL backend.
#pragma once

#include <oneapi/mkl/blas.hpp>

#include "../machine/vendor_variables.hpp"
#include "device_blas.hpp"

namespace oxbench {

class OneMklBlas : public DeviceBlas<Kokkos::DefaultExecutionSpace> {
 public:
  Describe prepare(Routine routine, Type type) override {
    if (!runs_on(queue(0).get_device())) throw CannotRun("oneMKL has no code for this device");
    if (routine == Routine::gemm) require_unchanged_arithmetic("oneMKL", type);
    if (type == Type::f8) throw CannotRun("oneMKL has no f8");
    if (type == Type::tf32 && !has_matrix_units()) throw CannotRun("oneMKL has tf32 only on GPUs");
    return [type](Row& row) {
      row.implementation = wants_a_transposed(type) ? "oneMKL, A transposed" : "oneMKL";
    };
  }

  bool has_matrix_units() const override { return queue(0).get_device().is_gpu(); }

  void axpy(int stream, Type type, int n, double alpha, const void* x, void* y) override {
    with_real_type(type, [&](auto zero) {
      using T = decltype(zero);
      oneapi::mkl::blas::column_major::axpy(queue(stream), n, T(alpha), static_cast<const T*>(x), 1,
                                            static_cast<T*>(y), 1);
    });
  }

  void dot(int stream, Type type, int n, const void* a, const void* b, void* sum) override {
    // On a CPU, oneMKL 2025.3's dot overtakes an earlier copy, although the queue is in order.
    if (queue(stream).get_device().is_cpu()) queue(stream).wait();
    with_real_type(type, [&](auto zero) {
      using T = decltype(zero);
      oneapi::mkl::blas::column_major::dot(queue(stream), n, static_cast<const T*>(a), 1,
                                           static_cast<const T*>(b), 1, static_cast<T*>(sum));
    });
  }

  void gemm(int stream, Type type, const Shape& shape, const void* a, const void* b, double beta,
            void* c) override {
    using oneapi::mkl::transpose;
    using oneapi::mkl::blas::compute_mode;
    const bool transposed = wants_a_transposed(type);
    // Unless it is forced, oneMKL may compute in f32 when asked for tf32.
    const compute_mode mode = type == Type::tf32
                                  ? compute_mode::float_to_tf32 | compute_mode::force_alternate
                                  : compute_mode::standard;
    const auto multiply = [&](auto factor, auto sum, auto one) {
      using Factor = decltype(factor);
      oneapi::mkl::blas::column_major::gemm(
          queue(stream), transposed ? transpose::trans : transpose::nontrans, transpose::nontrans,
          shape.m, shape.n, shape.k, one, static_cast<const Factor*>(a),
          transposed ? shape.k : shape.m, static_cast<const Factor*>(b), shape.k,
          decltype(one)(beta), static_cast<decltype(sum)*>(c), shape.m, mode);
    };
    try {
      if (type == Type::f64) return multiply(0.0, 0.0, 1.0);
      if (type == Type::f16) return multiply(sycl::half(), 0.0F, 1.0F);
      if (type == Type::bf16) return multiply(oneapi::mkl::bfloat16(), 0.0F, 1.0F);
      if (type == Type::i8) return multiply(std::int8_t(), std::int32_t(), 1.0F);
      multiply(0.0F, 0.0F, 1.0F);
    } catch (const oneapi::mkl::unimplemented& error) {
      throw CannotRun(error.what());
    } catch (const oneapi::mkl::unsupported_device& error) {
      throw CannotRun(error.what());
    }
  }

 private:
  static bool runs_on(const sycl::device& device) {
    constexpr unsigned intel = 0x8086;
    return device.is_cpu() ||
           (device.is_gpu() && device.get_info<sycl::info::device::vendor_id>() == intel);
  }

  static sycl::queue& queue(int stream) {
    return kernels::detail::sycl_queue(instance<Kokkos::DefaultExecutionSpace>(stream));
  }
};

}  // namespace oxbench
