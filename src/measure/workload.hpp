// A kernel on one backend and type, with its arrays. Only `launch` must be written.
#pragma once

#include <cmath>
#include <functional>

#include "../model/row.hpp"
#include "setup.hpp"

namespace oxbench {

inline constexpr int most_pieces = 32;

// A part of one call. Only a pipelined call of arrays `in_slices` has more than one piece.
struct Piece {
  Range slices;
  int index = 0;
  int stream = 0;
};

// What the check found in this rank's share of the output.
struct Verdict {
  double error = absent;  // the residual over its tolerance
  double checksum = 0;
  std::string reason{};     // what is wrong, where a residual does not say it
  bool independent = true;  // false if the kernel could only be compared with itself
  double relative_error = absent, moduli = absent;  // as in a row, where the kernel has them
};

// The moduli of several emulated products: none if any fell back, and otherwise the most.
inline double joint_moduli(double a, double b) { return a == 0 || b == 0 ? 0 : std::fmax(a, b); }

// An integer checksum must fit a double exactly.
inline constexpr std::uint64_t integer_checksum_modulus = std::uint64_t{1} << 53U;

class Workload {
 public:
  // May throw CannotRun, and must not communicate, since it may fail on one rank alone.
  explicit Workload(Setup given) : setup(std::move(given)) {}
  virtual ~Workload() = default;

  // Starts a piece of a call on `instance<Space>(piece.stream)`, and need not wait for it.
  virtual void launch(const Piece& piece) = 0;
  // Computes the same outputs in another way. It is called only on a workload of a host backend,
  // whose halos are filled already. By default it is the launch, of the kernel's first variant.
  virtual void reference();
  // Writes random inputs, and NaN everywhere else.
  virtual void reset();
  // Judges the output of exactly one finished call since reset: by default against `reference`.
  virtual Verdict check();
  // Adds what only the workload knows, such as `implementation`, to a row that has its times.
  virtual void describe(Row& /*row*/) const {}
  // Seconds spent so far on communication that no computing hid.
  virtual double communication_seconds() const { return communication_seconds_; }
  // Whether that variant is to give this one's outputs, so that it can stand in for a `reference`.
  virtual bool agrees_with(const std::string& /*variant*/) const { return true; }

  // All the slices of a call, as one piece.
  Piece whole() const;

  const Setup setup;

 protected:
  // Runs `exchange`, and counts its time as communication.
  void communicate(const std::function<void()>& exchange);

 private:
  double communication_seconds_ = 0;
  bool has_reference_ = true;
};

}  // namespace oxbench
