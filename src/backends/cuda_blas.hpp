// cuBLAS and cuSOLVER, for the CUDA backend.
#pragma once

#include <cublasLt.h>
#include <cublas_v2.h>
#ifdef OXBENCH_HAVE_CUSOLVER
#include <cusolverDn.h>
#endif

#include <array>
#include <map>
#include <tuple>

#include "../machine/vendor_variables.hpp"
#include "device_blas.hpp"

namespace oxbench::cublas {

using Kokkos::Cuda;

inline void require(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw std::runtime_error(std::string("cuBLAS: ") + cublasGetStatusString(status));
}

inline std::shared_ptr<void> work_space(std::size_t bytes, Memory where = Memory::backend) {
  return executor(Backend::cuda).allocate("oxbench::vendor::work", bytes, where);
}

#ifdef OXBENCH_HAVE_CUSOLVER
inline void require(cusolverStatus_t status) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  throw std::runtime_error("cuSOLVER failed with status " + std::to_string(status));
}

template <class T>
std::function<void(const void*, void*)> make_inversion(Index n) {
  static cusolverDnHandle_t solver = nullptr;
  static cusolverDnParams_t options = nullptr;
  if (solver == nullptr) {
    require(cusolverDnCreate(&solver));
    require(cusolverDnSetStream(solver, instance<Cuda>().cuda_stream()));
    require(cusolverDnCreateParams(&options));
  }
  const cudaDataType type = for_type<T>(CUDA_R_64F, CUDA_R_32F);
  const auto factors = work_space(n * n * sizeof(T));
  const auto pivots_and_info = work_space((n + 1) * sizeof(std::int64_t));
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  require(cusolverDnXgetrf_bufferSize(solver, options, n, n, type, factors.get(), n, type,
                                      &device_bytes, &host_bytes));
  return [=, work = work_space(device_bytes), host_work = work_space(host_bytes, Memory::host)](
             const void* matrix, void* inverse) {
    auto* const pivots = static_cast<std::int64_t*>(pivots_and_info.get());
    auto* const info = reinterpret_cast<int*>(pivots + n);
    prepare_to_solve<Cuda>(n, static_cast<const T*>(matrix), static_cast<T*>(factors.get()),
                           static_cast<T*>(inverse));
    require(cusolverDnXgetrf(solver, options, n, n, type, factors.get(), n, pivots, type,
                             work.get(), device_bytes, host_work.get(), host_bytes, info));
    require(cusolverDnXgetrs(solver, options, CUBLAS_OP_N, n, n, type, factors.get(), n, pivots,
                             type, inverse, n, info));
  };
}
#endif

inline constexpr std::size_t work_space_bytes = std::size_t{32}
                                                << 20U;  // NVIDIA's advice for Hopper

// One shape of 8-bit GEMM in cuBLASLt, with A transposed. Its "fast accumulation" for f8 stays off,
// since that does not sum in f32.
class EightBitGemm {
 public:
  EightBitGemm(cublasLtHandle_t library, Type type, const Shape& shape)
      : integer_(type == Type::i8) {
    const cudaDataType sum = integer_ ? CUDA_R_32I : CUDA_R_32F;
    // CUDA_R_8F_E4M3, which CUDA names only from 11.8 on.
    const cudaDataType factor = integer_ ? CUDA_R_8I : static_cast<cudaDataType>(28);
    const cublasOperation_t transposed = CUBLAS_OP_T;
    require(
        cublasLtMatmulDescInit(&product_, integer_ ? CUBLAS_COMPUTE_32I : CUBLAS_COMPUTE_32F, sum));
    require(cublasLtMatmulDescSetAttribute(&product_, CUBLASLT_MATMUL_DESC_TRANSA, &transposed,
                                           sizeof(transposed)));
    require(cublasLtMatrixLayoutInit(&a_, factor, shape.k, shape.m, shape.k));
    require(cublasLtMatrixLayoutInit(&b_, factor, shape.k, shape.n, shape.k));
    require(cublasLtMatrixLayoutInit(&c_, sum, shape.m, shape.n, shape.m));

    cublasLtMatmulPreferenceOpaque_t preference{};
    require(cublasLtMatmulPreferenceInit(&preference));
    require(cublasLtMatmulPreferenceSetAttribute(&preference,
                                                 CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                                 &work_space_bytes, sizeof(work_space_bytes)));
    const std::uint32_t alignment = 128;  // of Kokkos' arrays, and of the pieces of one
    for (const auto matrix :
         {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
          CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES})
      require(
          cublasLtMatmulPreferenceSetAttribute(&preference, matrix, &alignment, sizeof(alignment)));
    int found = 0;
    cublasLtMatmulAlgoGetHeuristic(library, &product_, &a_, &b_, &c_, &c_, &preference, 1, &chosen_,
                                   &found);
    if (found == 0) throw CannotRun("cuBLASLt has no kernel for this type and shape on this GPU");
  }

  void run(cublasLtHandle_t library, cudaStream_t stream, const void* a, const void* b, double beta,
           void* c, void* work) {
    const auto with = [&](auto one) {
      const auto old = decltype(one)(beta);
      return cublasLtMatmul(library, &product_, &one, a, &a_, b, &b_, &old, c, &c_, c, &c_,
                            &chosen_.algo, work, work_space_bytes, stream);
    };
    require(integer_ ? with(1) : with(1.0F));
  }

 private:
  bool integer_;
  cublasLtMatmulDescOpaque_t product_{};
  cublasLtMatrixLayoutOpaque_t a_{}, b_{}, c_{};
  cublasLtMatmulHeuristicResult_t chosen_{};
};

class CudaBlas : public DeviceBlas<Cuda> {
 public:
  // A handle for each stream, with a work space of its own. Otherwise streams would share one, and
  // a graph would allocate another for each call.
  Describe prepare(Routine routine, Type type) override {
    if (routine == Routine::gemm) require_unchanged_arithmetic("cuBLAS", type);
    for (int stream = 0; stream < stream_count; ++stream) {
      if (work_spaces_[stream]) continue;
      // Kokkos aligns it to 128 bytes. Without 256, cuBLAS takes slower kernels, and says nothing.
      std::size_t room = work_space_bytes + 256;
      const auto memory = work_space(room);
      void* aligned = memory.get();
      std::align(256, work_space_bytes, aligned, room);
      require(cublasCreate(&handles_[stream]));
      require(cublasSetStream(handles_[stream], instance<Cuda>(stream).cuda_stream()));
      require(cublasSetWorkspace(handles_[stream], aligned, work_space_bytes));
      work_spaces_[stream] = {memory, aligned};
    }
    return [type](Row& row) {
      row.implementation = wants_a_transposed(type) ? "cuBLASLt, A transposed" : "cuBLAS";
    };
  }

  void axpy(int stream, Type type, int n, double alpha, const void* x, void* y) override {
    require(with_real_type(type, [&](auto factor) {
      using T = decltype(factor);
      factor = T(alpha);
      return for_type<T>(cublasDaxpy, cublasSaxpy)(
          handles_[stream], n, &factor, static_cast<const T*>(x), 1, static_cast<T*>(y), 1);
    }));
  }

  // With a pointer that the device can write to, cuBLAS does not wait for its result.
  void dot(int stream, Type type, int n, const void* a, const void* b, void* sum) override {
    cublasSetPointerMode(handles_[stream], CUBLAS_POINTER_MODE_DEVICE);
    const cublasStatus_t status = with_real_type(type, [&](auto zero) {
      using T = decltype(zero);
      return for_type<T>(cublasDdot, cublasSdot)(handles_[stream], n, static_cast<const T*>(a), 1,
                                                 static_cast<const T*>(b), 1, static_cast<T*>(sum));
    });
    cublasSetPointerMode(handles_[stream], CUBLAS_POINTER_MODE_HOST);
    require(status);
  }

  void gemm(int stream, Type type, const Shape& shape, const void* a, const void* b, double beta,
            void* c) override {
    if (wants_a_transposed(type)) {
      auto* const library =
          reinterpret_cast<cublasLtHandle_t>(handles_[stream]);  // as NVIDIA allows
      const std::tuple key(type, shape.m, shape.n, shape.k);
      return eight_bit_gemms_.try_emplace(key, library, type, shape)
          .first->second.run(library, instance<Cuda>(stream).cuda_stream(), a, b, beta, c,
                             work_spaces_[stream].get());
    }
    const int m = int(shape.m), n = int(shape.n), k = int(shape.k);
    require(with_real_type(traits(type).accumulator, [&](auto zero) {
      using Sum = decltype(zero);
      const Sum factors[] = {1, Sum(beta)};
      if (type == traits(type).accumulator) {
        return for_type<Sum>(cublasDgemm, cublasSgemm)(
            handles_[stream], CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, &factors[0],
            static_cast<const Sum*>(a), m, static_cast<const Sum*>(b), k, &factors[1],
            static_cast<Sum*>(c), m);
      }
      const bool tf32 = type == Type::tf32;
      const cudaDataType factor =
          tf32 ? CUDA_R_32F : (type == Type::f16 ? CUDA_R_16F : CUDA_R_16BF);
      return cublasGemmEx(handles_[stream], CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, &factors[0], a,
                          factor, m, b, factor, k, &factors[1], c, CUDA_R_32F, m,
                          tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F,
                          CUBLAS_GEMM_DEFAULT);
    }));
  }

  bool has_matrix_units() const override { return true; }

  Inversion inversion([[maybe_unused]] const Case& c) override {
#ifdef OXBENCH_HAVE_CUSOLVER
    require_unchanged_arithmetic("cuBLAS", c.type);
    return {
        c.type == Type::f64 ? make_inversion<double>(c.shape.n) : make_inversion<float>(c.shape.n),
        [](Row& row) { row.implementation = "cuSOLVER getrf + getrs"; }};
#else
    throw CannotRun("this build has no cuSOLVER");
#endif
  }

  void release() { work_spaces_ = {}; }

 private:
  std::array<cublasHandle_t, stream_count> handles_{};
  std::array<std::shared_ptr<void>, stream_count> work_spaces_;
  std::map<std::tuple<Type, Index, Index, Index>, EightBitGemm> eight_bit_gemms_;
};

}  // namespace oxbench::cublas
