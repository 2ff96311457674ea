#pragma once

#include <deque>
#include <istream>
#include <memory>
#include <string>
#include <string_view>

#include "../../../model/case.hpp"
#include "../../../model/errors.hpp"

namespace oxbench {

// Over a hundred characters for each number of the widest matrix.
inline constexpr std::size_t longest_line = 16 << 20;

// The lines of a text, whichever of LF, CRLF and CR ends them. It is read once, so a pipe will do.
class Lines {
 public:
  explicit Lines(std::istream& in);

  // Moves to the next line, if there is one. Throws InputError if it is too long, or not text.
  bool advance();
  std::string_view text() const { return text_; }
  Index number() const { return number_; }

  // The next lines, without moving: at least one, and then up to `bytes` of them.
  const std::deque<std::string>& peek(std::size_t bytes);

 private:
  bool read_line(std::string& line);
  bool refill();

  std::istream& in_;
  std::shared_ptr<void> utf16_;  // a converter, if a byte-order mark asks for one
  std::string undecoded_;
  std::string chunk_;
  std::size_t position_ = 0;
  bool after_carriage_return_ = false;
  std::deque<std::string> ahead_;
  std::string text_;
  Index number_ = 0;
};

// `error`, with the line that it is about in front.
InputError at_line(Index line, const std::exception& error);

// Without the spaces and tabs around it.
std::string_view trimmed(std::string_view text);

// In quotes, short, and safe to print on a terminal.
std::string excerpt(std::string_view text);

}  // namespace oxbench
