#include "benchmarks/invert/files/text.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>

namespace oxbench {
namespace {

bool starts_as_matrix_market(Lines& lines) {
  while (!lines.peek(0).empty() && trimmed(lines.peek(0).front()).empty()) lines.advance();
  return !lines.peek(0).empty() && is_matrix_market_banner(lines.peek(0).front());
}

}  // namespace

LoadedMatrix read_text(std::istream& in, const ReadOptions& options, bool matrix_market) {
  Lines lines(in);
  if (matrix_market || starts_as_matrix_market(lines)) return read_matrix_market(lines, options);
  return read_delimited(lines, options);
}

std::string to_text(const SquareMatrix& matrix, Type type, TextFormat format) {
  const Index n = matrix.order;
  const bool by_columns = format == TextFormat::matrix_market;
  const char delimiter = std::array{'\n', ',', '\t', ' '}[static_cast<int>(format)];
  std::string text;
  if (by_columns) text = fmt::format("%%MatrixMarket matrix array real general\n{0} {0}\n", n);
  text.reserve(text.size() + n * n * most_bytes_per_number);
  std::array<char, most_bytes_per_number> digits{};
  const auto append = [&](auto value) {
    text.append(digits.data(), std::to_chars(digits.data(), &digits.back(), value).ptr);
  };
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < n; ++j) {
      const double value = (by_columns ? matrix(j, i) : matrix(i, j)) + 0.0;  // never -0
      type == Type::f32 ? append(float(value)) : append(value);
      text += j + 1 < n ? delimiter : '\n';
    }
  }
  return text;
}

}  // namespace oxbench
