// What a device backend has with or without its vendor's BLAS.
#pragma once

#include <string>

#include "kokkos_executor.hpp"

namespace oxbench {

template <class Space>
class DeviceBlas : public Blas {
 public:
  void copy(int stream, const void* from, void* to, std::size_t bytes) override {
    copy_bytes<Space, Space>(instance<Space>(stream), to, from, bytes);
  }

  Inversion inversion(const Case& /*c*/) override {
    throw CannotRun("oxbench calls no vendor's LAPACK on this backend");
  }
};

template <class Space>
class AbsentBlas : public DeviceBlas<Space> {
 public:
  explicit AbsentBlas(const std::string& library) : reason_("this build has no " + library) {}

  Blas::Describe prepare(Blas::Routine, Type) override { throw CannotRun(reason_); }
  void axpy(int, Type, int, double, const void*, void*) override { throw CannotRun(reason_); }
  void dot(int, Type, int, const void*, const void*, void*) override { throw CannotRun(reason_); }
  void gemm(int, Type, const Shape&, const void*, const void*, double, void*) override {
    throw CannotRun(reason_);
  }

 private:
  std::string reason_;
};

}  // namespace oxbench
