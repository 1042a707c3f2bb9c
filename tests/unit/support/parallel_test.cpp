#include "support/parallel.h"

#include <gtest/gtest.h>

#include <vector>

#include "support/error.h"

namespace hardtack {
namespace {

TEST(Parallel, EachTaskRunsOnce) {
  std::vector<int> runs(1000);
  run_in_parallel(runs.size(), 8, [&](std::size_t i) { ++runs[i]; });
  EXPECT_EQ(runs, std::vector<int>(runs.size(), 1));
}

TEST(Parallel, TheFirstErrorComesOutAndStopsTheRest) {
  std::vector<int> runs(1000);
  try {
    run_in_parallel(runs.size(), 2, [&](std::size_t i) {
      ++runs[i];
      if (i >= 3) throw UserError("task {}", i);
    });
    FAIL();
  } catch (const UserError& error) {
    EXPECT_STREQ(error.what(), "task 3");
  }
  EXPECT_EQ(runs.back(), 0);
}

}  // namespace
}  // namespace hardtack
