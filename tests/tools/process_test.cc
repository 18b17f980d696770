// What shows only when the command is a process: pipes, limits, terminals and
// the working directory. BLOCKCRS_COMMAND is the path of the program.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <pty.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <string>
#include <tuple>

#include "blockcrs/tests/tools/samples.h"
#include "blockcrs/tests/tools/scratch.h"

namespace blockcrs::tools {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class ProcessTest : public ::testing::Test {
 protected:
  void SetUp() override {
    const char* command = std::getenv("BLOCKCRS_COMMAND");
    ASSERT_NE(command, nullptr) << "set BLOCKCRS_COMMAND";
    command_ = std::filesystem::absolute(command);
    scratch_.Write("a.mtx", kMtxSample);
  }

  // A script for the scratch folder, in which `convert` runs on the CPU.
  std::string InScratch(const std::string& script) const {
    return "cd '" + scratch_.Path("") + "'; convert() { '" + command_ +
           "' convert --backend cpu \"$@\"; }; " + script;
  }

  // Returns the exit status, and leaves stderr in the file "errors".
  int Shell(const std::string& script) const {
    const std::string quiet = "exec >/dev/null 2>errors; " + script;
    // NOLINTNEXTLINE(bugprone-command-processor): users run it from a shell.
    const int status = std::system(InScratch(quiet).c_str());
    return WEXITSTATUS(status);
  }

  Scratch scratch_;
  std::string command_;
};

TEST_F(ProcessTest, ReadsStandardInputPlainOrCompressed) {
  ASSERT_EQ(Shell("convert a.mtx --out file && "
                  "cat a.mtx | convert - --format mtx --out pipe && "
                  "gzip <a.mtx | convert - --out gzip"),
            0);
  EXPECT_EQ(scratch_.Read("pipe.mtx"), scratch_.Read("file.mtx"));
  EXPECT_EQ(scratch_.Read("gzip.mtx"), scratch_.Read("file.mtx"));
  EXPECT_EQ(Shell("echo 1 1 x | convert -"), 1);
  EXPECT_THAT(scratch_.Read("errors"), HasSubstr("blockcrs: <stdin>:1: "));
}

TEST_F(ProcessTest, TellsTheFormatOfStandardInput) {
  scratch_.Write("graph", kG2oSample);
  EXPECT_EQ(Shell("cat graph | convert - --out b"), 0);
  EXPECT_THAT(scratch_.Read("b.mtx"), HasSubstr("pattern general\n8 10 37\n"));
  EXPECT_EQ(Shell("tar cz a.mtx | convert -"), 1);
  EXPECT_THAT(scratch_.Read("errors"),
              HasSubstr("<stdin>: this seems to be a tar archive"));
}

TEST_F(ProcessTest, DoesNotOverwriteRedirectedInput) {
  EXPECT_EQ(Shell("convert - --format mtx --out a <a.mtx"), 1);
  EXPECT_EQ(scratch_.Read("a.mtx"), kMtxSample);
}

TEST_F(ProcessTest, RelativePathsStartWhereBazelWasRun) {
  EXPECT_EQ(Shell("export BUILD_WORKING_DIRECTORY=\"$PWD\"; mkdir runfiles; "
                  "cd runfiles; convert a.mtx --out b"),
            0);
  EXPECT_THAT(scratch_.Read("b.mtx"), HasSubstr("3 4 5\n"));
}

TEST_F(ProcessTest, AWriteThatFailsInFLeavesBothOldFiles) {
  scratch_.Write("s.E.mtx", "old E");
  scratch_.Write("s.F.mtx", "old F");
  EXPECT_EQ(Shell("ulimit -f 1000; convert --split 1 --out s"), 1);
  EXPECT_THAT(scratch_.Read("errors"), HasSubstr("s.F.mtx: cannot write"));
  EXPECT_EQ(scratch_.Read("s.E.mtx"), "old E");
  EXPECT_EQ(scratch_.Read("s.F.mtx"), "old F");
  EXPECT_THAT(scratch_.Names(),
              ElementsAre("a.mtx", "errors", "s.E.mtx", "s.F.mtx"));
}

TEST_F(ProcessTest, AClosedOrFullOutputLeavesTheOldFile) {
  scratch_.Write("b.mtx", "old");
  for (const std::string redirection : {">&-", ">/dev/full", ">&- 2>&-"}) {
    EXPECT_EQ(Shell("convert a.mtx --out b " + redirection), 1) << redirection;
    EXPECT_EQ(scratch_.Read("b.mtx"), "old");
  }
}

TEST_F(ProcessTest, ANanDoesNotHideAnOverflow) {
  const std::string banner = "%%MatrixMarket matrix coordinate real general\n";
  scratch_.Write("b.mtx", "old");
  scratch_.Write("a.mtx", banner + "2 2 2\n1 1 nan\n2 2 1e300\n");
  EXPECT_EQ(Shell("convert a.mtx --scalar f32 --out b"), 1);
  EXPECT_THAT(scratch_.Read("errors"), HasSubstr("too large for f32"));
  EXPECT_EQ(Shell("convert a.mtx --matrix normal --out b"), 1);
  EXPECT_EQ(Shell("convert a.mtx --out kept"), 0);
  EXPECT_THAT(scratch_.Read("kept.mtx"), HasSubstr("1 1 nan\n2 2 1e+300\n"));

  scratch_.Write("a.mtx", banner + "1 1 2\n1 1 1e308\n1 1 1e308\n");
  EXPECT_EQ(Shell("convert a.mtx --out b"), 1);
  EXPECT_THAT(scratch_.Read("errors"), HasSubstr("at (1, 1) add up to more"));
  EXPECT_EQ(scratch_.Read("b.mtx"), "old");
}

// AddressSanitizer's shadow memory alone is beyond any such cap.
#ifndef __SANITIZE_ADDRESS__
TEST_F(ProcessTest, HugeHeadersGetTheirMessageUnderAOneGibCap) {
  const std::string mtx = "%%MatrixMarket matrix coordinate real general\n";
  for (const auto& [name, text, options, message] : {
           std::tuple("b.txt",
                      std::string("900000000 900000000 2000000000\n0 0 1 1"),
                      "", "b.txt:2: the file ends after 1 of"),
           {"b.mtx", mtx + "2000000000 2000000000 4000000000000\n1 1 1", "",
            "b.mtx:3: the file ends after 1 of"},
           {"b.mtx", mtx + "100000000 100000000 1\n1 1 1", "",
            "b.mtx:2: the matrix is too large"},
           {"b.mtx", mtx + "46341 46341 1\n1 1 1",
            " --row-blocks 46341 --col-blocks 46341",
            "b.mtx:2: the matrix is too large"},
       }) {
    scratch_.Write(name, text);
    EXPECT_EQ(
        Shell(std::string("ulimit -v 1048576; convert ") + name + options), 1);
    EXPECT_THAT(scratch_.Read("errors"), HasSubstr(message));
  }
}

TEST_F(ProcessTest, AResultBeyondItsIndexOrTheMemoryIsRefused) {
  scratch_.Write(
      "wide.mtx",
      "%%MatrixMarket matrix coordinate real general\n1 70000 1\n1 1 1");
  const std::string normal =
      "ulimit -v 1048576; export OMP_NUM_THREADS=2; convert wide.mtx "
      "--col-blocks 70000 --matrix normal";
  EXPECT_EQ(Shell(normal), 1);
  EXPECT_THAT(scratch_.Read("errors"), HasSubstr("--index 64"));
  EXPECT_EQ(Shell(normal + " --index 64"), 1);
  EXPECT_THAT(scratch_.Read("errors"), HasSubstr("limit of 536870912 bytes"));
}
#endif

TEST_F(ProcessTest, ShowsProgressOnATerminal) {
  // The input arrives only once the command has said that it is waiting.
  const std::string script = InScratch(
      "{ read -r _; cat a.mtx; } | convert - --format mtx --out b >/dev/null");
  int terminal = -1;
  const pid_t child = forkpty(&terminal, nullptr, nullptr, nullptr);
  ASSERT_GE(child, 0);
  if (child == 0) {
    execl("/bin/sh", "sh", "-c", script.c_str(), nullptr);
    _exit(127);
  }
  std::string shown;
  for (char c = 0; !shown.contains(" s") && read(terminal, &c, 1) == 1;) {
    shown += c;
  }
  EXPECT_EQ(shown, "\r\x1b[Kreading: 1 s");
  EXPECT_EQ(write(terminal, "\n", 1), 1);
  int status = -1;
  waitpid(child, &status, 0);
  close(terminal);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace blockcrs::tools
