#include <bzlib.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <zlib.h>

#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "blockcrs/tests/tools/reading.h"
#include "blockcrs/tests/tools/samples.h"
#include "blockcrs/tools/io/file_error.h"
#include "blockcrs/tools/problems/problem.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

namespace blockcrs::tools {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

const std::vector<std::pair<std::string, std::string>>& Samples() {
  static const std::vector<std::pair<std::string, std::string>> samples = {
      {"a.txt", kBalSample}, {"a.g2o", kG2oSample}, {"a.mtx", kMtxSample}};
  return samples;
}

std::string Mtx(const std::string& rest) {
  return "%%MatrixMarket matrix " + rest;
}

class ReaderTest : public ReadingTest {
 protected:
  // The values of a matrix read as a single cell.
  std::vector<double> Dense(const std::string& rest) {
    options_.row_blocks = options_.col_blocks = "100";
    return Read("a.mtx", Mtx(rest)).values;
  }

  std::string Gzip(const std::string& text) const {
    gzFile file = gzopen(scratch_.Path("gzip").c_str(), "wb1");
    gzwrite(file, text.data(), static_cast<unsigned>(text.size()));
    gzclose(file);
    return scratch_.Read("gzip");
  }

  static std::string Bzip2(std::string text) {
    std::string bytes(2 * text.size() + 1000, '\0');
    auto size = static_cast<unsigned>(bytes.size());
    BZ2_bzBuffToBuffCompress(bytes.data(), &size, text.data(),
                             static_cast<unsigned>(text.size()), 1, 0, 0);
    return bytes.substr(0, size);
  }
};

TEST_F(ReaderTest, TheFormatFollowsTheContentWhateverTheName) {
  for (const auto& [name, clean] : Samples()) {
    const auto expected = Contents(Read(name, clean));
    for (const char* other : {"b", "b.txt", "b.g2o", "b.mtx.gz"}) {
      EXPECT_EQ(Contents(Read(other, clean)), expected) << other;
      EXPECT_EQ(Contents(Read(other, Bzip2(clean))), expected) << other;
    }
  }
}

TEST_F(ReaderTest, AGivenFormatOverridesTheContent) {
  const std::string graph = Mtx("\n") + kG2oSample;
  EXPECT_THAT(Refusal("a", graph), StartsWith("a:1: expected coordinate"));
  options_.format = Format::kG2o;
  EXPECT_TRUE(Read("a", graph).is_pattern);
  options_.format = Format::kBal;
  EXPECT_THAT(Refusal("a", kG2oSample),
              StartsWith("a:1: expected the number of cameras"));
}

TEST_F(ReaderTest, SaysWhatAForeignFileSeemsToBe) {
  std::string tar = "a.g2o";
  tar.resize(257);
  tar += "ustar";
  tar.resize(512);
  tar += kG2oSample;
  tar.resize(10240);
  const std::string dump =
      "         0          0          0.500000\n"
      "         1          0          0.250000\n"
      "         1          1          2.000000\n";
  for (const auto& [bytes, format] : {
           std::pair<std::string, std::string>(tar, "a tar archive"),
           {Gzip(tar), "a tar archive"},
           {std::string(tar).replace(262, 2, "  "), "a tar archive"},
           {Gzip(Bzip2(kBalSample)), "compressed twice"},
           {"PK\3\4\x14", "a zip"},
           {"\xFD\x37zXZ", "xz data"},
           {std::string("\x2a\0\0\0\x01", 5), "binary data"},
           {dump, "a list of rows, columns and values"},
           {Repeat(dump, 500), "a list of rows, columns and values"},
           {"0 3 0.000000\r\n" + Repeat("1 0 2.0\r\n", 9), "a list of rows"},
           {"# Bundle file v0.3\n2 1\n400 0 0\n1 0 0\n", "a Bundler"},
           {"NVM_V3\n\n2\n", "a VisualSFM"},
           {"# 3D point list with one line of data per point:\n1 0 0 5",
            "part of a COLMAP"},
           {"# t x y z q\n" + Repeat("1.5 0 0 0 0 0 0 1\n", 2),
            "a table of numbers, 8 a line"},
           {"0.1 2 3\n0.2 2 3\n", "a table of numbers, 3 a line"},
           {"1,1,0.5\n2,1,3\n", "comma-separated"},
           {"A title    KEY\n3 1 1 1 0\nRUA 2 2 2 0\n(16I5) (16I5) (5E16.8)\n",
            "a Harwell-Boeing"},
           {"version https://git-lfs.github.com/spec/v1\n",
            "a Git LFS pointer"},
           {"\n<!DOCTYPE html>\n", "a web page"},
           {"{\"views\": []}", "JSON"},
       }) {
    for (const std::optional<Format> given :
         {std::optional<Format>(), {Format::kMatrixMarket}}) {
      options_.format = given;
      EXPECT_THAT(Refusal("a", bytes),
                  StartsWith("a: this seems to be " + format));
    }
  }
}

TEST_F(ReaderTest, AGoodFileThatLooksForeignIsRead) {
  EXPECT_EQ(
      Contents(Read("a", std::string("# Bundle file v0.3\n") + kBalSample)),
      Contents(Read("a", kBalSample)));
  EXPECT_THAT(Read("a", "0 2 0\n1 2 3\n4 5 6").col_block_sizes,
              ElementsAre(3, 3));
}

TEST_F(ReaderTest, BalKeepsFileOrderWithPointsBeforeCameras) {
  const Problem p = Read("a.txt", kBalSample);
  EXPECT_THAT(p.row_block_sizes, ElementsAre(2, 2, 2));
  EXPECT_THAT(p.col_block_sizes, ElementsAre(3, 3, 9, 9));
  EXPECT_THAT(p.first_cell, ElementsAre(0, 2, 4, 6));
  EXPECT_THAT(p.cell_col_blocks, ElementsAre(1, 3, 0, 2, 0, 3));
  EXPECT_THAT(p.cell_positions, ElementsAre(0, 18, 6, 36, 12, 54));
  EXPECT_EQ(p.auto_split, 2);
  // The second observation: no rotation, f = 100 and P = (1, 2, -2).
  ASSERT_EQ(p.values.size(), 72);
  EXPECT_THAT(std::vector(&p.values[6], &p.values[12]),
              ElementsAre(50, 0, 25, 0, 50, 50));
  EXPECT_THAT(std::vector(&p.values[36], &p.values[45]),
              ElementsAre(50, 75, -100, 50, 0, 25, 0.5, 62.5, 78.125));
}

TEST_F(ReaderTest, MtxHasACellForEachEntryByDefault) {
  const Problem p = Read("a.mtx", kMtxSample);
  EXPECT_THAT(p.first_cell, ElementsAre(0, 2, 2, 5));
  EXPECT_THAT(p.cell_col_blocks, ElementsAre(0, 3, 1, 2, 3));
  EXPECT_THAT(p.values, ElementsAre(1500, 2, 3, 0, 4));
  EXPECT_FALSE(p.auto_split);
}

TEST_F(ReaderTest, MtxIsCutByASizeOrByAFileOfSizes) {
  options_.row_blocks = "2";
  options_.col_blocks = scratch_.Write("sizes", "1 0\r\n# the rest\r\n2\t1");
  const Problem p = Read("a.mtx", kMtxSample);
  EXPECT_THAT(p.row_block_sizes, ElementsAre(2, 1));
  EXPECT_THAT(p.col_block_sizes, ElementsAre(1, 0, 2, 1));
  EXPECT_THAT(p.cell_col_blocks, ElementsAre(0, 3, 2, 3));
  EXPECT_THAT(p.values, ElementsAre(1500, 0, 2, 0, 3, 0, 4));
}

TEST_F(ReaderTest, MtxRefusesBadBlockSizes) {
  for (const auto& [spec, message] : {
           std::pair<std::string, std::string>("0", "must be from 1 to"),
           {"-2", "must be from 1 to"},
           {"9999999999", "must be from 1 to"},
           {scratch_.Path("absent"), "absent: No such file"},
           {scratch_.Write("few", "1 1"),
            "add up to 2, but the matrix has 3 rows"},
           {scratch_.Write("many", "1\n3\n1"), "many:2: the sizes up to here"},
       }) {
    options_.row_blocks = spec;
    EXPECT_THAT(Refusal("a.mtx", kMtxSample), HasSubstr(message));
  }
}

TEST_F(ReaderTest, MtxExpandsEveryKindOfStorage) {
  EXPECT_THAT(Dense("coordinate integer general\n1 2 3\n1 2 5\n1 1 1\n1 2 -2"),
              ElementsAre(1, 3));
  EXPECT_THAT(Dense("coordinate pattern general\n2 2 2\n1 2\n2 2"),
              ElementsAre(0, 1, 0, 1));
  EXPECT_THAT(Dense("coordinate pattern general\n2 2 2\n1 2 5\n2 1 7"),
              ElementsAre(0, 1, 1, 0));
  EXPECT_THAT(Dense("coordinate unsigned-integer general\n2 2 2\n1 1 3\n2 2 7"),
              ElementsAre(3, 0, 0, 7));
  EXPECT_THAT(Dense("coordinate real symmetric\n3 3 3\n1 1 7\n2 1 5\n2 3 6"),
              ElementsAre(7, 5, 0, 5, 0, 6, 0, 6, 0));
  EXPECT_THAT(Dense("coordinate real skew-symmetric\n2 2 1\n2 1 5"),
              ElementsAre(0, -5, 5, 0));
  EXPECT_THAT(Dense("array real general\n2 3\n1\n2\n3\n4\n5\n6"),
              ElementsAre(1, 3, 5, 2, 4, 6));
  EXPECT_THAT(Dense("array real symmetric\n3 3\n1\n2\n3\n4\n5\n6"),
              ElementsAre(1, 2, 3, 2, 4, 5, 3, 5, 6));
  EXPECT_THAT(Dense("array real skew-symmetric\n3 3\n1\n2\n3"),
              ElementsAre(0, -1, -2, 1, 0, -3, 2, 3, 0));
  EXPECT_THAT(Dense("coordinate real general\n0 0 0"), IsEmpty());
  EXPECT_THAT(Dense("array real general\n0 5"), IsEmpty());
}

TEST_F(ReaderTest, MtxKeepsSpecialValues) {
  using Limits = std::numeric_limits<double>;
  const std::vector<double> values =
      Dense("array real general\n5 1\n-0\nNaN\n-Inf\n5e-324\n1e-999");
  EXPECT_THAT(values, ElementsAre(0, ::testing::IsNan(), -Limits::infinity(),
                                  Limits::denorm_min(), 0));
  EXPECT_TRUE(std::signbit(values.at(0)));
}

TEST_F(ReaderTest, FilesAsPeopleSaveThemReadLikeCleanOnes) {
  // Each of these is longer than the reader's buffer.
  const std::string long_comment = "# " + std::string(300000, 'x') + "\n";
  const std::string long_gap(300000, ' ');
  for (const auto& [name, clean] : Samples()) {
    const auto expected = Contents(Read(name, clean));
    for (const std::string& saved : {
             Replace(clean, "\n", "\r\n"),
             Replace(clean, "\n", "\r"),
             "\xEF\xBB\xBF" + clean,
             Replace(clean, " ", "\t"),
             Replace(clean, "\n", " \t \n  "),
             "\n" + Replace(clean, "\n", "\n\n \n"),
             "# title\n" + Replace(clean, "\n", "\n% one\n#two\n"),
             Replace(clean, "\n", " # caf\xE9\n"),
             clean.substr(0, clean.size() - 1),
             Replace(clean, "1500", "+1.5E+03"),
             Replace(clean, "1500", ".15D4"),
             Replace(Replace(clean, " 1 ", " +01 "), " 5", " 5.000e+00"),
             Replace(clean, "MatrixMarket matrix coordinate real general",
                     "matrixMARKET Matrix COORDINATE Real General"),
             Replace(clean, "%%", "%"),
             long_comment + Replace(clean, "1500", long_gap + "1500"),
         }) {
      EXPECT_EQ(Contents(Read(name, saved)), expected) << saved.substr(0, 300);
    }
  }
}

TEST_F(ReaderTest, CountsLinesWhereverTheBufferEnds) {
  const std::string body = Repeat("1 1 0.25\r\n", 30000);
  for (size_t shift = 0; shift < 10; ++shift) {
    const std::string head = Mtx(std::string(shift, ' ')) +
                             "coordinate real general\r\n1 1 30000\r\n";
    EXPECT_THAT(Read("a.mtx", head + body).values, ElementsAre(7500));
    EXPECT_THAT(Refusal("a.mtx", head + body + "1"),
                StartsWith("a.mtx:30003:"));
  }
}

TEST_F(ReaderTest, ReadsCompressedStreamsOneAfterAnother) {
  for (const auto& [name, clean] : Samples()) {
    const auto expected = Contents(Read(name, clean));
    const std::string a = clean.substr(0, 21);
    const std::string b = clean.substr(21) + std::string(600000, '\n');
    for (const std::string& bytes :
         {Gzip(clean), Gzip(a) + Gzip("") + Gzip(b), Bzip2(clean),
          Bzip2(a) + Bzip2("") + Bzip2(b),
          Gzip(clean) + std::string(70000, '\0'),
          Bzip2(clean) + std::string(512, '\0')}) {
      EXPECT_EQ(Contents(Read(name + ".gz", bytes)), expected);
    }
  }
}

// A graph has no header, so only the decompressor can tell that it was cut.
TEST_F(ReaderTest, RefusesCompressedDataCutAnywhereOrDamaged) {
  for (std::string bytes : {Gzip(kG2oSample), Bzip2(kG2oSample)}) {
    for (size_t size = 3; size < bytes.size(); ++size) {
      EXPECT_THAT(Refusal("a.g2o", bytes.substr(0, size)),
                  StartsWith("a.g2o:1: the compressed data is truncated"))
          << size;
    }
    for (const size_t size : {1, 2, 20}) {
      EXPECT_THAT(Refusal("a.g2o", bytes + bytes.substr(0, size)),
                  HasSubstr("truncated"));
    }
    EXPECT_THAT(Refusal("a.g2o", bytes + "?" + bytes.substr(1)),
                HasSubstr("damaged"));
    bytes[bytes.size() - 3] ^= 1;  // In the checksums.
    EXPECT_THAT(Refusal("a.g2o", bytes), HasSubstr("damaged"));
  }
}

TEST_F(ReaderTest, BadBalGetsTheLineAndTheCause) {
  const std::string good = kBalSample;
  for (const auto& [bytes, message] : {
           std::pair<std::string, std::string>("", "1: the file is empty"),
           {"2 2\n",
            "1: expected the number of observations, but the line ends"},
           {"-1 2 3", "1: expected the number of cameras, found \"-1\""},
           {"1 1 99999999999", "1: 99999999999 is out of range for the number"},
           {"9 9 2000000000\n0 0 1 1\n\n",
            "2: the file ends after 1 of the 2000000000 observations"},
           {"2000000000 0 0\n1",
            "2: the file ends after 0 of the 2000000000 cameras"},
           {good.substr(0, good.size() - 2),
            "8: the file ends after 1 of the 2 points"},
           {good + "1", "9: the file holds more numbers"},
           {Replace(good, "1 0 -7", "2 0 -7"),
            "4: 2 is out of range for an observation's camera index (0 to 1)"},
           {Replace(good, "1 0 -7", "1 2 -7"),
            "4: 2 is out of range for an observation's point index"},
           {Replace(good, "4.5", "4,5"),
            "3: expected an observation's y, found \"4,5\""},
           {Replace(good, "4.5", "4 5"),
            "3: expected the end of the line, found \"5\""},
           {Replace(good, "200", "nan"),
            "6: expected a camera parameter, found \"nan\""},
           {Replace(good, "-4 100", "-2 100"),
            " observation 1 has no finite Jacobian: point 0 is at depth 0 in "
            "camera 0"},
           {"\x1b[2J",
            R"(1: expected BAL, g2o or Matrix Market text, found "\x1b[2J")"},
           {"\xFF\xFE"
            "2",
            "1: this is UTF-16"},
       }) {
    EXPECT_THAT(Refusal("a.txt", bytes), StartsWith("a.txt:" + message));
  }
}

TEST_F(ReaderTest, BadMtxGetsTheLineAndTheCause) {
  options_.format = Format::kMatrixMarket;
  const std::string real = Mtx("coordinate real general\n");
  for (const auto& [bytes, message] : {
           std::pair<std::string, std::string>("% note\n2 2 0",
                                               "2: expected the banner"),
           {Mtx("coordinate complex general"), "1: complex matrices are not"},
           {Mtx("coordinate real upper"), "1: expected general, symmetric or"},
           {Mtx("array pattern general"), "1: an array cannot be a pattern"},
           {Mtx("coordinate pattern general\n1 1 1\n1 1 x"),
            "3: expected a value"},
           {real, "1: the file ends before the matrix's size"},
           {real + "3000000000 1 0", "2: 3000000000 is out of range"},
           {real + "2 2 900000000000\n1 1 1",
            "3: the file ends after 1 of the 900000000000 entries"},
           {real + "2 2 1\n1 1 1\n2 2 1", "4: the file holds more than the 1"},
           {real + "2 2 1\n0 1 1",
            "3: 0 is out of range for a row index (1 to 2)"},
           {real + "2 2 1\n1 3 1", "3: 3 is out of range for a column index"},
           {real + "2 2 1\n1 1", "3: expected a value, but the file ends"},
           {real + "2 2 1\n1 1 1.5e", "3: expected a value, found \"1.5e\""},
           {real + "2 2 1\n1 1 +-1", "3: expected a value, found \"+-1\""},
           {real + "2 2 1\n1 1 1e999", "3: 1e999 is too large for a double"},
           {real + "2 2 1\n1 1 0." + std::string(3000, '1'),
            "3: expected a value"},
           {Mtx("array real general\n2000000000 2000000000\n1"),
            "3: the file ends after 1 of"},
           {Mtx("array real general\n2 2\n1 2\n3 4"),
            "3: expected the end of the line"},
           {Mtx("array real symmetric\n2 3"),
            "2: a symmetric matrix must be square"},
           {Mtx("coordinate real skew-symmetric\n2 2 1\n1 1 3"),
            "3: a skew-symmetric matrix must have a zero diagonal"},
           {Mtx("coordinate real symmetric\n2 2 2\n1 2 3\n2 1 3"),
            "1: the banner says that one triangle is stored, but both (2, 1) "
            "and (1, 2)"},
       }) {
    EXPECT_THAT(Refusal("a.mtx", bytes), StartsWith("a.mtx:" + message));
  }
}

TEST_F(ReaderTest, MtxTooLargeForMemoryIsRefusedBeforeItIsAllocated) {
  const std::string huge =
      Mtx("coordinate real general\n2147483647 2147483647 1\n1 1 1");
  options_.max_bytes = 1 << 30;
  for (const char* size : {"1", "2147483647"}) {
    options_.row_blocks = options_.col_blocks = size;
    EXPECT_THAT(Refusal("a.mtx", huge),
                StartsWith("a.mtx:2: the matrix is too large"));
  }
}

TEST_F(ReaderTest, NamesAFileThatCannotBeOpened) {
  for (const auto& [name, cause] : {std::pair("absent", "absent: No such file"),
                                    {".", ".: Is a directory"}}) {
    EXPECT_THAT([path = scratch_.Path(name)] { ReadProblem(path); },
                ::testing::ThrowsMessage<FileError>(HasSubstr(cause)));
  }
}

void Fuzz(const std::string& bytes) {
  EXPECT_NO_THROW(LLVMFuzzerTestOneInput(
      reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()))
      << bytes;
}

TEST(Fuzzer, EditedSamplesAreReadOrRefused) {
  const std::string alphabet = "0123456789 \n\r-+.e#";
  std::mt19937 random(1);
  for (const std::string clean :
       {kBalSample, kG2oSample, kMixedGraphSample, kMtxSample}) {
    for (size_t at = 0; at < clean.size(); ++at) {
      std::string edited = clean;
      edited[at] = alphabet[random() % alphabet.size()];
      Fuzz(edited);
      Fuzz(clean.substr(0, at));
    }
  }
}

}  // namespace
}  // namespace blockcrs::tools
