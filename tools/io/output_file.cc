#include "blockcrs/tools/io/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <format>
#include <random>
#include <utility>

#include "blockcrs/tools/io/file_error.h"

namespace blockcrs::tools {
namespace {

constexpr size_t kBufferBytes = size_t{256} << 10;

// The temporary files that exist, in a form that a signal handler may read.
// The command has at most three.
std::array<std::atomic<const char*>, 8> temporaries;

void ReplaceTemporary(const char* from, const char* to) {
  for (auto& slot : temporaries) {
    const char* expected = from;
    if (slot.compare_exchange_strong(expected, to)) return;
  }
}

void RemoveTemporariesAndEnd(int signal) {
  for (const auto& slot : temporaries) {
    if (const char* path = slot) unlink(path);
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void OutputFile::CleanUpOnSignals() {
  for (const int signal : {SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM}) {
    // A signal that the parent ignores, as nohup does, stays ignored.
    if (std::signal(signal, RemoveTemporariesAndEnd) == SIG_IGN) {
      std::signal(signal, SIG_IGN);
    }
  }
  std::signal(SIGXFSZ, SIG_IGN);
}

OutputFile::OutputFile(const std::string& path)
    : path_(path), destination_(path), buffer_(kBufferBytes) {
  struct stat old{};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists) {
    if (!S_ISREG(old.st_mode)) {
      throw FileError(path_, "cannot write: it is not a regular file");
    }
    if (access(path.c_str(), W_OK) != 0) FailWithErrno();
    destination_ = std::filesystem::canonical(path);
  } else if (errno != ENOENT) {
    FailWithErrno();
  }
  temporary_ = std::filesystem::path(destination_)
                   .replace_filename(std::format(".blockcrs-{:08x}.tmp",
                                                 std::random_device()()));
  descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0666);
  if (descriptor_ < 0) FailWithErrno();
  ReplaceTemporary(nullptr, temporary_.c_str());
  if (exists) fchmod(descriptor_, old.st_mode & 0777);
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  unlink(temporary_.c_str());  // Gone already, after a commit.
  ReplaceTemporary(temporary_.c_str(), nullptr);
}

void OutputFile::Write(std::string_view text) {
  while (!text.empty()) {
    if (size_ == buffer_.size()) Flush();
    const size_t count =
        text.copy(buffer_.data() + size_, buffer_.size() - size_);
    size_ += count;
    text.remove_prefix(count);
  }
}

void OutputFile::Flush() {
  for (size_t done = 0; done < size_;) {
    const ssize_t count =
        write(descriptor_, buffer_.data() + done, size_ - done);
    if (count < 0) FailWithErrno();
    done += count;
  }
  size_ = 0;
}

void OutputFile::Close() {
  if (descriptor_ < 0) return;
  Flush();
  if (close(std::exchange(descriptor_, -1)) != 0) FailWithErrno();
}

void OutputFile::Commit() {
  Close();
  if (std::rename(temporary_.c_str(), destination_.c_str()) != 0) {
    FailWithErrno();
  }
}

void OutputFile::FailWithErrno() const {
  throw FileError(path_, std::format("cannot write: {}", std::strerror(errno)));
}

}  // namespace blockcrs::tools
