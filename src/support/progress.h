#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

namespace hardtack {

/// Prints a line on stderr, terminal or not, without disturbing the line of progress.
void note(std::string_view message);

/// Shows what is going on, and for how long, on one line of stderr that is erased at the end. It
/// shows nothing unless stderr is a terminal. Of several at once, the newest is shown.
class Progress {
 public:
  explicit Progress(std::string_view activity);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// Moves on to another activity. The clock keeps running.
  void step(std::string_view activity);

 private:
  void tick();

  std::string activity_;
  bool finished_ = false;
  std::condition_variable changed_;
  std::thread ticker_;
};

}  // namespace hardtack
