#include "benchmarks/invert/files/lines.hpp"

#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <utility>

namespace oxbench {
namespace {

constexpr std::size_t chunk_bytes = 1 << 16;

// Converts as much of `bytes` as is whole characters, and leaves the rest there.
std::string to_utf8(void* converter, std::string& bytes) {
  std::string text(2 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  if (iconv(converter, &from, &unread, &to, &room) == SIZE_MAX && errno != EINVAL) {
    throw InputError("the file starts with a UTF-16 byte-order mark, but is not valid UTF-16");
  }
  bytes.erase(0, bytes.size() - unread);
  text.resize(text.size() - room);
  return text;
}

}  // namespace

Lines::Lines(std::istream& in) : in_(in) {
  refill();
  if (chunk_.rfind("\xef\xbb\xbf", 0) == 0) position_ = 3;
  // A spreadsheet's "Unicode text", and what PowerShell's > writes.
  if (chunk_.rfind("\xff\xfe", 0) == 0 || chunk_.rfind("\xfe\xff", 0) == 0) {
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (reinterpret_cast<std::intptr_t>(converter) == -1) {
      throw InputError("this system cannot read UTF-16: save the file as UTF-8");
    }
    utf16_.reset(converter, iconv_close);
    undecoded_ = std::move(chunk_);
    chunk_ = to_utf8(converter, undecoded_);
  }
}

bool Lines::refill() {
  chunk_.resize(chunk_bytes);
  in_.read(chunk_.data(), chunk_bytes);
  if (in_.bad()) throw InputError("the file could not be read");
  chunk_.resize(in_.gcount());
  if (utf16_) chunk_ = to_utf8(utf16_.get(), undecoded_ += chunk_);
  position_ = 0;
  return !chunk_.empty();
}

bool Lines::read_line(std::string& line) {
  line.clear();
  while (position_ < chunk_.size() || refill()) {
    if (std::exchange(after_carriage_return_, false) && chunk_[position_] == '\n') ++position_;
    const auto begin = chunk_.begin() + std::ptrdiff_t(position_);
    const auto end =
        std::find_if(begin, chunk_.end(), [](char c) { return c == '\n' || c == '\r' || c == 0; });
    line.append(begin, end);
    position_ = end - chunk_.begin() + 1;
    if (line.size() > longest_line) {
      throw InputError(fmt::format("line {} is longer than the limit of {} MiB",
                                   number_ + ahead_.size() + 1, longest_line >> 20U));
    }
    if (end == chunk_.end()) continue;
    if (*end == 0) {
      throw InputError(
          "this is neither text nor HDF5. Unpack a compressed file, and save a workbook or a "
          "binary array as CSV");
    }
    after_carriage_return_ = *end == '\r';
    return true;
  }
  return !line.empty();
}

bool Lines::advance() {
  if (!ahead_.empty()) {
    text_ = std::move(ahead_.front());
    ahead_.pop_front();
  } else if (!read_line(text_)) {
    return false;
  }
  ++number_;
  return true;
}

const std::deque<std::string>& Lines::peek(std::size_t bytes) {
  std::size_t held = 0;
  for (const std::string& line : ahead_) held += line.size() + 1;
  for (std::string line; held <= bytes && read_line(line);) {
    held += line.size() + 1;
    ahead_.push_back(line);
  }
  return ahead_;
}

InputError at_line(Index line, const std::exception& error) {
  return InputError{fmt::format("line {}: {}", line, error.what())};
}

std::string_view trimmed(std::string_view text) {
  const auto blank = [](char c) { return c == ' ' || c == '\t'; };
  while (!text.empty() && blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t most = 40;
  return fmt::format("{:?}{}", text.substr(0, most), text.size() > most ? "..." : "");
}

}  // namespace oxbench
