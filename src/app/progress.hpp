// Tells the user what is running, what is left, and when to expect a long wait.
#pragma once

#include <map>
#include <string>

#include "../model/row.hpp"
#include "../model/stopwatch.hpp"

namespace oxbench {

class Progress {
 public:
  explicit Progress(std::size_t cases) : cases_(cases) {}

  void starting(const Case& c, const Row& planned);
  void finished(const Row& row);

 private:
  std::size_t cases_;
  std::size_t done_ = 0;
  Stopwatch elapsed_;
  std::map<std::string, double> last_rate_;  // of rows that differ only in size
};

}  // namespace oxbench
