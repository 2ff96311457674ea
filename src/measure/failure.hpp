// A fault that one rank has found, and that cannot wait for its case to end.
#pragma once

#include <string>

#include "../machine/machine.hpp"
#include "../model/row.hpp"

namespace oxbench {

struct Failure {
  enum class Blame { nobody, host, gpu };

  std::string identity;  // of the case's row; empty for whichever case is running
  int rank = 0;
  Blame blame{};
  bool ends_job = false;
  std::string time, message;

  // A failure of this rank, at the present time.
  static Failure here(const Case& c, const Machine& machine, int rank, const std::string& what);

  // As one line of text, and back.
  std::string line() const;
  static Failure from_line(const std::string& line);

  // On rank 0, which knows where every rank is.
  Row row(Row planned, const Machine& machine) const;
};

}  // namespace oxbench
