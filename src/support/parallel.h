#pragma once

#include <cstddef>
#include <functional>

namespace hardtack {

/// Calls `task` with each number below `count`, on at most `max_threads` threads and no more than
/// there are cores. Once one throws no more begin, and the error of the lowest number is rethrown.
void run_in_parallel(std::size_t count, std::size_t max_threads,
                     const std::function<void(std::size_t)>& task);

}  // namespace hardtack
