// The command from its arguments to its files, inside the test's process.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "blockcrs/context/device.h"
#include "blockcrs/tests/support/backends.h"
#include "blockcrs/tests/tools/samples.h"
#include "blockcrs/tests/tools/scratch.h"
#include "blockcrs/tools/command/command_line.h"

namespace blockcrs::tools {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

// Runs in a scratch folder that holds the samples.
class CommandTest : public ::testing::Test {
 protected:
  CommandTest() {
    std::filesystem::current_path(scratch_.Path(""));
    scratch_.Write("a.txt", kBalSample);
    scratch_.Write("a.g2o", kG2oSample);
    scratch_.Write("a.mtx", kMtxSample);
  }
  ~CommandTest() override { std::filesystem::current_path(home_); }

  // Splits `line` at spaces, and returns the exit status.
  int Blockcrs(const std::string& line) {
    std::vector<std::string> arguments;
    std::istringstream words(line);
    for (std::string word; words >> word;) arguments.push_back(word);
    std::ostringstream out;
    std::ostringstream errors;
    const int status = RunCommandLine(arguments, out, errors);
    out_ = out.str();
    errors_ = errors.str();
    return status;
  }

  std::filesystem::path home_ = std::filesystem::current_path();
  Scratch scratch_;
  std::string out_;
  std::string errors_;
};

TEST_F(CommandTest, DescribesTheDevices) {
  EXPECT_EQ(Blockcrs("devices"), 0);
  EXPECT_THAT(out_, HasSubstr("CUDA runtime"));
}

TEST_F(CommandTest, HelpListsTheOptions) {
  EXPECT_EQ(Blockcrs("convert --help"), 0);
  EXPECT_THAT(out_, HasSubstr("--matrix j|transpose|normal|schur"));
}

TEST_F(CommandTest, WrongArgumentsAreNamed) {
  for (const auto& [line, message] : {
           std::pair("", "convert"),
           {"covert", "covert"},
           {"convert a.txt a.mtx", "a.mtx"},
           {"convert --matrix 1", "expected j|transpose|normal|schur, not 1"},
           {"convert --split=-1", "expected auto or a number"},
           {"convert --split 99999999999", "expected auto or a number"},
           {"convert --matrix schur", "needs --split"},
           {"convert --damping 1", "is for --matrix normal or schur"},
           {"convert --matrix normal --damping=-1", "0 or more"},
           {"convert --matrix normal --damping nan", "a finite number"},
           {"convert --format mtx", "FILE"},
           {"convert --out folder/", "must end in a file's name"},
           {"convert --row-blocks 2", "FILE"},
           {"convert a.txt --row-blocks 2", "are for Matrix Market files"},
           {"convert a.g2o --col-blocks 1", "are for Matrix Market files"},
       }) {
    EXPECT_EQ(Blockcrs(line), 2) << line;
    EXPECT_THAT(errors_, HasSubstr(message));
    EXPECT_EQ(out_, "");
  }
}

TEST_F(CommandTest, AFailureNamesItsCauseAndChangesNoFile) {
  scratch_.Write("old.E.mtx", "old");
  scratch_.Write("big.mtx",
                 "%%MatrixMarket matrix array real general\n1 2\n1\n1e200");
  std::filesystem::create_directory("folder.F.mtx");
  std::filesystem::create_symlink("a.mtx", "link.mtx");
  const auto names = scratch_.Names();
  for (const auto& [line, message] : {
           std::pair("absent.txt --split 1 --out old",
                     "absent.txt: No such file or directory\n"),
           {"a.mtx --split auto --out old", "as --split N"},
           {"a.mtx --split 5 --out old", "only 4 column blocks"},
           {"old.E.mtx --format g2o", "old.E.mtx:1: expected a known g2o"},
           {"big.mtx --split 1 --scalar f32 --out old", "too large for f32"},
           {"big.mtx --split 1 --matrix normal --out old", "too large for f64"},
           {"a.mtx --split 1 --out old --spy absent/a.svg",
            "absent/a.svg: cannot write"},
           {"a.mtx --split 1 --out folder", "folder.F.mtx: cannot write"},
           {"a.mtx --split 4 --matrix schur --out old", "a second cell in E"},
           {"a.txt --split auto --matrix schur --out old", "larger --damping"},
           {"a.mtx --out a", "a.mtx: this is an input"},
           {"a.mtx --out link", "link.mtx: this is an input"},
           {"a.mtx --row-blocks a.txt --spy ./a.txt", "this is an input"},
           {"a.mtx --out b --spy ./b.mtx", "two outputs"},
       }) {
    EXPECT_EQ(Blockcrs(std::string("convert --backend cpu ") + line), 1)
        << line;
    EXPECT_THAT(errors_, HasSubstr(message));
    EXPECT_EQ(scratch_.Names(), names);
    EXPECT_EQ(scratch_.Read("old.E.mtx"), "old");
    EXPECT_EQ(scratch_.Read("a.mtx"), kMtxSample);
  }
}

TEST_F(CommandTest, BlockSizesGoByTheContent) {
  scratch_.Write("matrix", kMtxSample);
  EXPECT_EQ(Blockcrs("convert matrix --backend cpu --row-blocks 2"), 0);
  EXPECT_THAT(out_, ContainsRegex("blocks: +2 x 4"));
  scratch_.Write("dump.txt", "0 0 0.5\n1 0 0.25\n");
  EXPECT_EQ(Blockcrs("convert dump.txt --row-blocks 2"), 1);
  EXPECT_THAT(errors_, HasSubstr("dump.txt: this seems to be a list of rows"));
}

TEST_F(CommandTest, OnlyAutoFallsBackToTheCpu) {
  EXPECT_EQ(Blockcrs("convert a.mtx"), 0) << errors_;
  EXPECT_EQ(Blockcrs("convert a.mtx --backend cuda"),
            CountDevices().count > 0 ? 0 : 1);
}

class ConvertTest : public CommandTest,
                    public ::testing::WithParamInterface<Backend> {
 protected:
  void SetUp() override {
    if (GetParam() == Backend::kCuda) RequireGpu();
  }

  void Convert(const std::string& line) {
    const std::string backend = ::testing::PrintToString(GetParam());
    ASSERT_EQ(Blockcrs("convert --backend " + backend + " " + line), 0)
        << line << ": " << errors_;
  }

  // A file of real values, less its banner.
  std::string Entries(const std::string& name) const {
    const std::string text = scratch_.Read(name);
    const size_t end = text.find('\n');
    EXPECT_EQ(text.substr(0, end),
              "%%MatrixMarket matrix coordinate real general");
    return text.substr(end + 1);
  }
};

INSTANTIATE_TEST_SUITE_P(, ConvertTest,
                         ::testing::Values(Backend::kCpu, Backend::kCuda),
                         ::testing::PrintToStringParamName());

TEST_P(ConvertTest, ConvertsAGeneratedSceneAndSaysSo) {
  Convert("--split auto");
  EXPECT_THAT(out_, AllOf(HasSubstr("generated scene"), HasSubstr("back end:"),
                          ContainsRegex("E: +63686 x 23328, 191058 non-zeros"),
                          ContainsRegex("F: +63686 x 441, 573174 non-zeros"),
                          ContainsRegex("structure: +[0-9.]+ ms"),
                          ContainsRegex("values: +[0-9.]+ ms")));
}

TEST_P(ConvertTest, WritesTheMatrixAndItsTranspose) {
  Convert("a.mtx --out j");
  EXPECT_EQ(Entries("j.mtx"), "3 4 5\n1 1 1500\n1 4 2\n3 2 3\n3 3 0\n3 4 4\n");
  Convert("a.mtx --matrix transpose --out t");
  EXPECT_EQ(Entries("t.mtx"), "4 3 5\n1 1 1500\n2 3 3\n3 3 0\n4 1 2\n4 3 4\n");
}

TEST_P(ConvertTest, WritesEAndFAndAPicture) {
  Convert("a.mtx --col-blocks 3 --split 1 --out s --spy s.svg");
  EXPECT_EQ(Entries("s.E.mtx"),
            "3 3 6\n1 1 1500\n1 2 0\n1 3 0\n3 1 0\n3 2 3\n3 3 0\n");
  EXPECT_EQ(Entries("s.F.mtx"), "3 1 2\n1 1 2\n3 1 4\n");
  EXPECT_THAT(scratch_.Read("s.svg"), HasSubstr("F: 3 x 1, 2 non-zeros"));
  EXPECT_THAT(scratch_.Names(), ElementsAre("a.g2o", "a.mtx", "a.txt",
                                            "s.E.mtx", "s.F.mtx", "s.svg"));
}

TEST_P(ConvertTest, WritesTheLowerTriangleOfTheNormalMatrix) {
  Convert("a.mtx --matrix normal --out n");
  EXPECT_EQ(Entries("n.mtx"),
            "4 4 8\n1 1 2250000\n2 2 9\n3 2 0\n3 3 0\n4 1 3000\n4 2 12\n"
            "4 3 0\n4 4 20\n");
}

TEST_P(ConvertTest, WritesAndDrawsTheSchurComplement) {
  // JᵀJ + 3I is [4 2 0; 2 7 0; 0 0 28].
  scratch_.Write("j.mtx",
                 "%%MatrixMarket matrix coordinate real general\n2 3 3\n1 1 "
                 "1\n1 2 2\n2 3 5\n");
  Convert(
      "j.mtx --split 1 --matrix schur --damping 3 --check --out s --spy s.svg "
      "--scalar f32");
  EXPECT_THAT(out_, ContainsRegex("S: +2 x 2, 2 non-zeros in the lower"));
  EXPECT_EQ(Entries("s.mtx"), "2 2 2\n1 1 6\n2 2 28\n");
  EXPECT_THAT(scratch_.Read("s.svg"), HasSubstr(">S"));
  for (const char* rest : {"a.txt --damping 1e-3", "a.g2o --index 64"}) {
    Convert(std::string("--check --split auto --matrix schur ") + rest);
    EXPECT_THAT(out_, ContainsRegex("check: +passed"));
  }
  Convert("j.mtx --split 1 --matrix normal --damping 4 --check --out n");
  EXPECT_EQ(Entries("n.F.mtx"), "2 2 2\n1 1 8\n2 2 29\n");
}

TEST_P(ConvertTest, ChecksWhatIsFiniteInASchurComplement) {
  for (const char* entry : {"nan", "1e160"}) {
    scratch_.Write("j.mtx",
                   std::string("%%MatrixMarket matrix coordinate real "
                               "general\n3 3 4\n1 1 1\n3 2 1\n3 3 0\n2 2 ") +
                       entry);
    Convert("j.mtx --split 1 --matrix schur --check");
    EXPECT_THAT(out_, ContainsRegex("check: +passed"));
  }
}

TEST_P(ConvertTest, WritesAPatternForAGraph) {
  Convert("a.g2o --split auto --out g");
  EXPECT_EQ(scratch_.Read("g.E.mtx"),
            "%%MatrixMarket matrix coordinate pattern general\n"
            "8 4 4\n4 1\n4 2\n5 1\n5 2\n");
}

TEST_P(ConvertTest, ItsOutputReadsBackToTheSameFile) {
  Convert("a.txt --out once");
  Convert("once.mtx --out twice");
  EXPECT_EQ(Entries("once.mtx"), Entries("twice.mtx"));
}

TEST_P(ConvertTest, EveryMatrixAndTypePassesTheCheck) {
  scratch_.Write("mixed", kMixedGraphSample);
  scratch_.Write("empty.mtx",
                 "%%MatrixMarket matrix coordinate real general\n0 0 0");
  for (const char* matrix : {"j", "transpose", "normal"}) {
    for (const char* rest :
         {"a.txt", "a.txt --split auto --scalar f32", "a.g2o --index 64",
          "a.g2o --split auto --scalar f32 --index 64", "mixed --split auto",
          "a.mtx --split 0", "a.mtx --row-blocks 2 --col-blocks 3 --split 2",
          "empty.mtx"}) {
      Convert(std::string("--check --matrix ") + matrix + " " + rest);
      EXPECT_THAT(out_, ContainsRegex("check: +passed"));
    }
  }
}

TEST_P(ConvertTest, LadybugEqualsEigenAndHasCeresNorm) {
  const auto path = DataFile("bal/problem-49-7776-pre.txt");
  if (!path) GTEST_SKIP() << "BLOCKCRS_DATA has no Ladybug problem";
  std::filesystem::create_symlink(*path, "ladybug.txt");
  Convert("ladybug.txt --split auto --check");
  EXPECT_THAT(out_, AllOf(ContainsRegex("norm: +4.405561411354e\\+05"),
                          ContainsRegex("check: +passed")));
  Convert("ladybug.txt --split auto --matrix schur --damping 1e-4 --check");
  EXPECT_THAT(out_, ContainsRegex("check: +passed"));
}

}  // namespace
}  // namespace blockcrs::tools
