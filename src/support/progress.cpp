#include "support/progress.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <utility>
#include <vector>

#include "support/environment.h"
#include "support/text.h"

namespace hardtack {
namespace {

using namespace std::chrono_literals;

constexpr auto tick_interval = 100ms;

struct Terminal {
  std::mutex mutex;
  std::vector<const Progress*> active;
  bool line_shown = false;

  void erase_line() {
    if (std::exchange(line_shown, false)) std::fputs("\r\033[K", stderr);
  }

  // A line that wrapped could not be erased, so it is cut to fit.
  void show_line(std::string line) {
    winsize size{};
    const bool known = ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    const std::size_t columns = known ? size.ws_col : 80;
    if (line.size() >= columns) line.resize(columns - 1);
    std::fputs(fmt::format("\r{}\033[K", line).c_str(), stderr);
    line_shown = true;
  }
};

Terminal terminal;

}  // namespace

void note(std::string_view message) {
  const std::lock_guard lock(terminal.mutex);
  terminal.erase_line();
  std::fputs(fmt::format("{}\n", message).c_str(), stderr);
}

Progress::Progress(std::string_view activity) : activity_(printable(activity)) {
  if (::isatty(STDERR_FILENO) == 0 || environment_variable("TERM") == "dumb") return;
  const std::lock_guard lock(terminal.mutex);
  terminal.active.push_back(this);
  ticker_ = std::thread(&Progress::tick, this);
}

Progress::~Progress() {
  if (!ticker_.joinable()) return;
  {
    const std::lock_guard lock(terminal.mutex);
    finished_ = true;
    std::erase(terminal.active, this);
    terminal.erase_line();
  }
  changed_.notify_one();
  ticker_.join();
}

void Progress::step(std::string_view activity) {
  const std::lock_guard lock(terminal.mutex);
  activity_ = printable(activity);
}

void Progress::tick() {
  const auto start = std::chrono::steady_clock::now();
  std::unique_lock lock(terminal.mutex);
  while (!changed_.wait_for(lock, tick_interval, [this] { return finished_; })) {
    if (terminal.active.back() != this) continue;
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    terminal.show_line(fmt::format("{:5.1f} s  {}", elapsed.count(), activity_));
  }
}

}  // namespace hardtack
