// Compiles only with a C++ library that reads and writes floating-point numbers through <charconv>.
#include <charconv>

int main() {
  const char digit = '0';
  double value = 1;
  std::from_chars(&digit, &digit + 1, value);
  return static_cast<int>(value);
}
