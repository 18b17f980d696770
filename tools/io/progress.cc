#include "blockcrs/tools/io/progress.h"

#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <format>
#include <utility>

namespace blockcrs::tools {

Progress::Progress(std::string activity, int64_t total)
    : activity_(std::move(activity)), total_(total) {
  if (isatty(STDERR_FILENO) != 0) {
    thread_ = std::thread(&Progress::Show, this, finished_.get_future());
  }
}

Progress::~Progress() {
  if (!thread_.joinable()) return;
  finished_.set_value();
  thread_.join();
}

void Progress::Show(const std::future<void>& finished) const {
  constexpr const char* kEraseLine = "\r\x1b[K";
  constexpr std::chrono::milliseconds kTick(250);
  std::chrono::milliseconds spent(1000);
  if (finished.wait_for(spent) == std::future_status::ready) return;
  do {
    std::string line =
        std::format("{}{}: {} s", kEraseLine, activity_, spent.count() / 1000);
    if (total_ > 0) line += std::format(", {}%", done_ * 100 / total_);
    std::fputs(line.c_str(), stderr);
    spent += kTick;
  } while (finished.wait_for(kTick) != std::future_status::ready);
  std::fputs(kEraseLine, stderr);
}

}  // namespace blockcrs::tools
