#include "benchmarks/invert/files/text.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>
#include <sstream>

#include "benchmarks/invert/files/lines.hpp"

namespace oxbench {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;
using Values = std::vector<double>;

Values read(const std::string& text, const ReadOptions& options = {}) {
  std::istringstream in(text);
  return read_text(in, options).matrix.values;
}

std::string refusal(const std::string& text, const ReadOptions& options = {}) {
  try {
    read(text, options);
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

std::string market(const std::string& kind, const std::string& body) {
  return "%%MatrixMarket matrix " + kind + "\n" + body;
}

std::string utf16(const std::string& ascii) {
  std::string wide = "\xff\xfe";
  for (const char c : ascii) (wide += c) += '\0';
  return wide;
}

const Values sample = {1.5, -2, 3000.25, 0.04};

const std::vector<std::string> forms_of_sample = {
    "1.5,-2\n3000.25,0.04\n",
    "1.5,-2\r\n3000.25,0.04\r\n\r\n",
    "1.5,-2\r3000.25,0.04",
    "\xef\xbb\xbf 1.5 , -2\n\n +3000.25 , .04 \n",
    utf16("1.5\t-2\r\n3000.25\t0.04\r\n"),
    "# NumPy, 2 by 2\n1.500000000000000000e+00 -2.0e+00\n3.00025e+03 4e-02  # last\n",
    "   1.5000000e+00\t  -2.0000000e+00\t\n   3.0002500e+03\t   4.0000000e-02\t\n",
    "% Fortran\n 0.15D+01 -0.2d+01\n 0.300025D+04 0.4D-01\n",
    "1,5;-2\n3.000,25;0,04\n",
    "sep=;\n1,5;\u22122\n3\u00a0000,25;4,00E-02\n",
    "1,5 -2\n3000,25 0,04\n",
    "1,5 \u22122,0\n3000,25 +0,04\n",
    "\"1,5\",\"-2\"\n\"3000,25\",\"0,04\"\n",
    "1.5,-2\n\"3,000.25\",0.04\n",
    "1.5|-2\n3_000.25|0.04\n",
    "Stiffness in 2024,,\n,,\nx,y,\n1.5,-2,\n3000.25,0.04,\n,,\n",
    "Stiffness matrix of 3 May\n1.5 -2\n3000.25 0.04\n",
    ",,\n,1.5,-2\n,3000.25,0.04\n",
    ",x,y\nx,1.5,-2\ny,3000.25,0.04\n",
    ",0,1\n0,1.5,-2\n1,3000.25,0.04\n",
    "\"\",\"V1\",\"V2\"\n\"1\",1.5,-2\n\"2\",3000.25,0.04\n",
    "\"V1\" \"V2\"\n\"1\" 1.5 -2\n\"2\" 3000.25 0.04\n",
    "V1;V2\n1;1,5;-2\n2;3000,25;0,04\n",
    "row,col1,col2\na,1.5,-2\nb,3000.25,0.04\n",
    ",NA,EU\nNA,1.5,-2\nEU,3000.25,0.04\n",
    "# name: A\n# type: matrix\n# rows: 2\n# columns: 2\n 1.5 -2\n 3000.25 0.04\n",
    "name,x,y\n,-,-\nx,1.5,-2\ny,3000.25,0.04\n",
    market("array real general", "% a remark\n2 2\n1.5\n3000.25\n-2\n0.04\n"),
    ("\xef\xbb\xbf%%matrixmarket MATRIX Array Real General\r\n\r\n 2\t2 "
     "\r\n1.5\r\n3000.25\r\n-2\r\n4E-2"),
    market("coordinate real general", "2 2 5\n2 2 0.04\n1 1 1\n2 1 3000.25\n1 2 -2\n1 1 0.5\n"),
};

TEST(MatrixText, EveryFormGivesTheSameMatrix) {
  for (const std::string& text : forms_of_sample) {
    ASSERT_EQ(refusal(text), "accepted") << text;
    EXPECT_EQ(read(text), sample) << text;
  }
}

TEST(MatrixText, ItSaysWhatItRead) {
  const std::vector<std::pair<std::string, std::string>> origins = {
      {"# c\n1 2\n\n3 4\n# c\n", "lines 2 to 4 and columns 1 to 2; nothing taken for names"},
      {"Title\n,,x,y\n,a,1,2\n,b,3,4\n",
       "lines 3 to 4 and columns 3 to 4; lines 1 to 2 and column 2 taken for names"},
      {"V1 V2\n1 2 1\n2 0 4\n",
       "lines 2 to 3 and columns 2 to 3; line 1 and column 1 taken for names"},
      {"Short title\n1 2 1\n2 0 4\n3 1 1\n",
       "lines 2 to 4 and columns 1 to 3; line 1 taken for names"},
      {market("array real symmetric", "2 2\n1\n2\n3\n"),
       "3 Matrix Market entries, column by column, of one triangle"},
  };
  for (const auto& [text, origin] : origins) {
    std::istringstream in(text);
    EXPECT_EQ(read_text(in, {}).origin, origin);
  }
}

TEST(MatrixText, OneTriangleGivesTheOther) {
  EXPECT_EQ(read(market("array integer symmetric", "3 3\n1\n2\n3\n4\n5\n6\n")),
            (Values{1, 2, 3, 2, 4, 5, 3, 5, 6}));
  EXPECT_EQ(read(market("array real skew-symmetric", "3 3\n1\n2\n3\n")),
            (Values{0, -1, -2, 1, 0, -3, 2, 3, 0}));
  EXPECT_EQ(read(market("coordinate real symmetric", "2 2 2\n1 1 5\n2 1 7\n")),
            (Values{5, 7, 7, 0}));
  EXPECT_EQ(read(market("coordinate real skew-symmetric", "2 2 1\n1 2 7\n")),
            (Values{0, 7, -7, 0}));
  EXPECT_EQ(read(market("coordinate pattern general", "2 2 2\n1 2\n2 1\n")), (Values{0, 1, 1, 0}));
}

TEST(MatrixText, OtherNumbersOrAnOptionSettleTheDecimalMark) {
  EXPECT_EQ(read("1,234;2\n3;0,5"), (Values{1.234, 2, 3, 0.5}));
  EXPECT_EQ(read("1,234\t2\n3\t0.5"), (Values{1234, 2, 3, 0.5}));
  EXPECT_EQ(read("1.234,2\n3,4"), (Values{1.234, 2, 3, 4}));
  EXPECT_THAT(refusal("1,234\t2\n3\t4"), HasSubstr("line 1, column 1: \"1,234\" is ambiguous"));
  EXPECT_THAT(refusal("1;2\n3;1.234"), HasSubstr("--decimal"));
  ReadOptions options;
  options.decimal = DecimalMark::comma;
  EXPECT_EQ(read("1,234;2\n3;1.234", options), (Values{1.234, 2, 3, 1234}));
}

TEST(MatrixText, ARefusalNamesItsCause) {
  const std::vector<std::pair<std::string, std::string>> faults = {
      {"", "holds no numbers"},
      {"a,b\n# c\n", "holds no numbers"},
      {"1,2\n\n3\n", "line 3: the matrix is ragged: this row has 1 cell, and line 1 has 2"},
      {"1,2\r\n3,4,5\r\n", "line 2: the matrix is ragged"},
      {"1,2,3\n4,5,6\n", "not square: it has 2 rows and 3 columns"},
      {"0,1\n2,3\n4,5\n", "If line 1 is a heading"},
      {"x,y\n1,2\n", "Line 1 was taken for a heading"},
      {"1,2\n3,NaN\n", "line 2, column 2: \"NaN\" is not a finite number"},
      {"-Inf 2\n3 4\n", "line 1, column 1: \"-Inf\" is not a finite"},
      {"1 1e999\n3 4\n", "\"1e999\" is not a finite"},
      {"1,2\n#N/A,4\n", "line 2, column 1: \"#N/A\" is not a number"},
      {"NA,NA,NA\nNA,1,0.5\nNA,0.5,1\n", "line 1, column 1: \"NA\" is not a number"},
      {"k.A.;k.A.;k.A.\nk.A.;1;0,5\nk.A.;0,5;1\n", "line 2, column 1: \"k.A.\" is not a number"},
      {"-,-,-\n-,1,0.5\n-,0.5,1\n", "line 2, column 1: \"-\" is not a number"},
      {"#DIV/0!,#DIV/0!\n#DIV/0!,1\n", "line 1, column 1: \"#DIV/0!\" is not a number"},
      {"x,y\nnull,null\n1,2\n3,4\n", "line 2, column 1: \"null\" is not a number"},
      {"name,a,b\nr1,n/a,1.25\nr2,1.5,3\n", "line 2, column 2: \"n/a\" is not a number"},
      {"name,a,b\nr1,l.5,1.25\nr2,1.5,3\n", "line 2, column 2: \"l.5\" is not a number"},
      {"name,a,b\nr1,NA,NA\nr2,1.5,3\n", "line 2, column 2: \"NA\" is not a number"},
      {"a,b,c\n,,\n,1,0.5\n,0.5,1\n", "line 3, column 1: the cell is empty"},
      {"V1 V2\n3 2 1\n7 0 4\n", "Line 1 was taken for a heading, and column 1 for numbers"},
      {"# name: S\n# type: sparse matrix\n2 1 4\n1 2 5\n3 3 7\n",
       "line 2: this is Octave's \"sparse matrix\""},
      {"# name: a\n# type: matrix\n1 2\n\n# name: b\n# type: matrix\n3 4\n",
       "line 6: this is a second variable"},
      {"% c\n" + market("coordinate real general", "2 2 2\n1 1 5\n2 2 7\n"),
       "line 2: a Matrix Market"},
      {"row,col,value\n2,1,4\n1,2,5\n3,3,7\n", "line 1: this heads a sparse matrix"},
      {"1.O,2\n3,4\n", "line 1, column 1: \"1.O\" is not a number"},
      {"1,2+3i\n3,4\n", "line 1, column 2: \"2+3i\" is not a number"},
      {"1,+-2\n3,4\n", "\"+-2\" is not a number"},
      {"1,\x1b[2J\n3,4\n", "\"\\x1b[2J\" is not a number"},
      {"1\t\t3\n4\t5\t6\n7\t8\t9\n", "line 1, column 2: the cell is empty"},
      {",2\n3,4\n", "line 1, column 1: the cell is empty"},
      {",0,1\n3,4,5\n6,7,8\n", "line 1, column 1: the cell is empty"},
      {"0,5;1\n0.5;1\n",
       "line 2, column 1: \"0.5\" is not a number in a file with a decimal comma"},
      {"PK\x03\x04\x14\0\0"s, "neither text nor HDF5"},
      {"\xff\xfe\x00\xdc\x31\x00"s, "UTF-16"},
      {market("array complex general", "1 1\n1 0\n"), "line 1: cannot read"},
      {market("array real", "1 1\n1\n"), "starts with a line like"},
      {market("array real general", "2 3\n"), "line 2: the matrix is not square"},
      {market("array real general", "0 0\n"), "empty"},
      {market("array real general", "-2 -2\n"), "not a count"},
      {market("array real general", "2 2\n1\n2\n3\n"), "ends after 3 of its 4 entries"},
      {market("array real general", "1 1\n1\n2\n"), "line 4: the file goes on"},
      {market("array real general", "1 1\n1,234\n"), "has a comma"},
      {market("coordinate real general", "1 1 1\n0 0 1\n"),
       "line 3: the index 0 is not from 1 to 1"},
      {market("coordinate real general", "1 1 1\n1 1 inf\n"), "not a finite"},
      {market("coordinate real general", "1 1 2\n1 1 1e308\n1 1 1e308\n"), "add up"},
      {market("coordinate real general", "900 900 1\n1 1 1\n"), "singular"},
      {market("coordinate real symmetric", "2 2 2\n1 2 1\n2 1 1\n"), "entries in both"},
      {market("coordinate real skew-symmetric", "1 1 1\n1 1 1\n"), "zeros on its diagonal"},
  };
  for (const auto& [text, cause] : faults) EXPECT_THAT(refusal(text), HasSubstr(cause)) << text;
}

// Only the first row and column have `cell`, so without them a smaller matrix is left.
std::string bordered(const std::string& cell, const std::string& margin = "") {
  const std::string first = margin + cell;
  return first + ";" + cell + ";" + cell + "\n" + first + ";4;1\n" + first + ";1;5\n";
}

TEST(MatrixText, ANumberInAnotherNotationIsNoName) {
  EXPECT_THAT(refusal("1/2,1/3,1/4\n1/3,4,1\n1/4,1,5\n"),
              HasSubstr("line 1, column 1: \"1/2\" is not a number that oxbench reads"));
  EXPECT_THAT(refusal("1/2 1/3\n1/3 1/4\n"), HasSubstr("column 1: \"1/2\" is not"));
  EXPECT_THAT(refusal("a,b,c\n1/3,4,1\n1/4,1,5\n"), HasSubstr("line 2, column 1: \"1/3\""));
  EXPECT_THAT(refusal("pi,e,1/4\ne,4,1\n1/4,1,5\n"), HasSubstr("\"e\" is not a number"));
  for (const std::string cell :
       {"-1/2",      "1 1/2",   "1//2",       "½",      "1⁄2",         "50%",      "12,5 %",
        "3‰",        "$1.50",   "-$1,200.50", "1,50 €", "1,50\u00a0€", "£3",       "USD 5",
        "CHF 1'200", "(1.5)",   "1.5-",       "1+2i",   "1.5e-3-2j",   "(1+2j)",   "2i",
        "1 + 2im",   "1+2*I",   "(1.0,2.0)",  "2^10",   "1.5x10^3",    "1.5×10⁻³", "1.5±0.1",
        "1.5+100",   "sqrt(2)", "1/√2",       "pi/2",   "2*pi",        "=A1/3",    "0x1.8p1"}) {
    EXPECT_THAT(refusal(bordered(cell)), HasSubstr("line 1, column 1: " + excerpt(cell)));
    EXPECT_THAT(refusal(bordered(cell, ";")), HasSubstr("line 1, column 2: " + excerpt(cell)));
  }
}

TEST(MatrixText, NamesMayHoldDigits) {
  const auto named = [](const std::string& corner, const std::string& name) {
    return corner + ";" + name + ";" + name + "\n" + name + ";4;1\nlast;1;5\n";
  };
  for (const std::string name : {"x1", "i1", "e2", "2x2", "1st", "exp1", "2024-05-31", "31/5/2024",
                                 "31.5.2024", "12:30", "15-19", "65+", "10 Hz", "EUR"}) {
    EXPECT_EQ(read(named("name", name)), (Values{4, 1, 1, 5})) << name;
  }
  for (const std::string label : {"25%", "2023/24", "(0, 1)"}) {
    EXPECT_EQ(read(named("", label)), (Values{4, 1, 1, 5})) << label;
  }
}

TEST(MatrixText, LimitsApplyBeforeMemoryIsTaken) {
  EXPECT_THAT(refusal(market("array real general", "4294967296 4294967296\n")),
              HasSubstr("the limit is 131072"));
  EXPECT_THAT(refusal(std::string(longest_line + 1, '1')), HasSubstr("longer than the limit"));
  ReadOptions options;
  options.admit = [](Index order) { throw InputError("no room for " + std::to_string(order)); };
  EXPECT_EQ(refusal("# title\n1 2 3\nnever read", options), "line 2: no room for 3");
}

TEST(MatrixText, WhatIsWrittenReadsBackExactly) {
  std::mt19937_64 random(1);
  // Large enough to span several of the reader's chunks.
  SquareMatrix doubles{80, {5e-324, -2.2250738585072014e-308, 1.7976931348623157e308, 0, 1.234}};
  SquareMatrix floats{80, {}};
  const auto any = [&](int exponents) {
    return std::ldexp(std::normal_distribution<>()(random),
                      int(random() % exponents) - exponents / 2);
  };
  while (doubles.values.size() < 6400) doubles.values.push_back(any(2000));
  while (floats.values.size() < 6400) floats.values.push_back(float(any(200)));
  for (const TextFormat format :
       {TextFormat::matrix_market, TextFormat::commas, TextFormat::tabs, TextFormat::spaces}) {
    const auto written = [&](const SquareMatrix& matrix, Type type) {
      return to_text(matrix, type, format);
    };
    EXPECT_EQ(read(written(doubles, Type::f64)), doubles.values);
    EXPECT_EQ(read(utf16(written(doubles, Type::f64))), doubles.values);
    Values rounded = read(written(floats, Type::f32));
    for (double& value : rounded) value = float(value);
    EXPECT_EQ(rounded, floats.values);
  }
}

TEST(MatrixText, DamagedFilesAreRefusedOrGiveAFiniteSquareMatrix) {
  std::mt19937 random(1);
  const std::string alphabet = "0123456789.,;\t \n\r\"#%-+eDx|\0\xff"s;
  ReadOptions options;
  options.admit = [](Index order) {
    if (order > 100) throw InputError("too large");
  };
  int accepted = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    std::string text = forms_of_sample[random() % forms_of_sample.size()];
    for (auto edits = 1 + random() % 3; edits > 0; --edits) {
      const std::size_t place = random() % text.size();
      const std::size_t removed = random() % 3;
      const std::size_t added = random() % 2;
      text.replace(place, removed, added, alphabet[random() % alphabet.size()]);
    }
    std::istringstream in(text);
    try {
      const SquareMatrix matrix = read_text(in, options).matrix;
      ASSERT_EQ(Index(matrix.values.size()), matrix.order * matrix.order) << text;
      for (const double value : matrix.values) ASSERT_TRUE(std::isfinite(value)) << text;
      ++accepted;
    } catch (const InputError& error) {
      ASSERT_GT(std::strlen(error.what()), 10U) << text;
    }
  }
  EXPECT_GT(accepted, 500);
}

}  // namespace
}  // namespace oxbench
