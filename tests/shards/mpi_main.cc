// Runs the tests under mpirun with 3, 2 and 1 ranks, by starting this program
// again. The ranks are on this machine and talk through shared memory.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <mpi.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <iterator>
#include <sstream>
#include <string>
#include <vector>

namespace {

// A hang becomes a failure after the timeout.
#ifdef OPEN_MPI
// Containers run as root with few cores.
constexpr const char* kMpirun =
    "mpirun --allow-run-as-root --oversubscribe --bind-to none --timeout 120 "
    "--mca plm isolated --mca oob_tcp_if_include lo --mca pml ob1 "
    "--mca btl self,vader --mca btl_vader_single_copy_mechanism none "
    "--mca mpi_yield_when_idle 1 -n ";
#else
constexpr const char* kMpirun =
    "env MPIEXEC_TIMEOUT=120 mpirun -launcher fork -hosts 127.0.0.1 -n ";
#endif

constexpr const char* kIsRank = "BLOCKCRS_TEST_IS_RANK";

bool Launch(int ranks, char** first_argument, char** end_argument) {
  std::cout << "With " << ranks << " rank(s):\n" << std::flush;
  std::istringstream command(kMpirun + std::to_string(ranks));
  std::vector<std::string> words(std::istream_iterator<std::string>(command),
                                 {});
  words.insert(words.end(), first_argument, end_argument);
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);

  pid_t child = 0;
  if (posix_spawnp(&child, argv[0], nullptr, nullptr, argv.data(), environ) !=
      0) {
    std::cerr << "cannot start mpirun: is it on PATH?\n";
    return false;
  }
  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0;
}

int RunAsRank(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank != 0) {  // These report only their failures, and write no files.
    GTEST_FLAG_SET(brief, true);
    GTEST_FLAG_SET(output, "");
    unsetenv("TEST_PREMATURE_EXIT_FILE");
  }
  ::testing::InitGoogleMock(&argc, argv);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  if (std::getenv(kIsRank) != nullptr) return RunAsRank(argc, argv);
  // Ranks on this machine inherit these. MPI keeps memory at exit, which
  // LeakSanitizer would report.
  setenv(kIsRank, "1", 1);
  setenv("OMP_NUM_THREADS", "1", 1);
  setenv("LSAN_OPTIONS", "detect_leaks=0", 1);
  for (const int ranks : {3, 2, 1}) {
    if (!Launch(ranks, argv, argv + argc)) return EXIT_FAILURE;
  }
  return EXIT_SUCCESS;
}
