#include "support/parallel.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <future>
#include <thread>
#include <vector>

namespace hardtack {

void run_in_parallel(std::size_t count, std::size_t max_threads,
                     const std::function<void(std::size_t)>& task) {
  std::vector<std::exception_ptr> errors(count);
  std::atomic<std::size_t> next = 0;
  const auto take_tasks = [&] {
    for (std::size_t i = next++; i < count; i = next++) {
      try {
        task(i);
      } catch (...) {
        errors[i] = std::current_exception();
        next = count;
      }
    }
  };
  const std::size_t cores = std::thread::hardware_concurrency();
  std::vector<std::future<void>> others;
  while (others.size() + 1 < std::min({count, max_threads, cores}))
    others.push_back(std::async(std::launch::async, take_tasks));
  take_tasks();
  for (const std::future<void>& other : others) other.wait();
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace hardtack
