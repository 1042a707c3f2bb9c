#include "plan/workspace.h"

#include <gtest/gtest.h>

#include <random>

#include "plan/lifetimes.h"

namespace hardtack::plan {
namespace {

BufferId add_buffer(Program& program, const Dim& bytes,
                    Buffer::Space space = Buffer::Space::planned) {
  program.buffers.push_back({space, bytes});
  return static_cast<BufferId>(program.buffers.size()) - 1;
}

void touch(Program& program, const std::vector<BufferId>& buffers) {
  Launch launch;
  for (const BufferId buffer : buffers) launch.pointers.push_back({buffer, 0});
  program.steps.push_back({launch});
}

std::int64_t typical(const Dim& dim) { return dim.typical(); }

/// Mostly a chain, with some buffers read again much later, as in a network with skips.
Program random_program(std::mt19937& random, const std::vector<Dim>& factors) {
  Program program;
  for (int i = 0; i < 60; ++i) {
    const Dim& factor = factors[random() % factors.size()];
    std::vector<BufferId> used = {
        add_buffer(program, factor * static_cast<std::int64_t>(1 + random() % 5000))};
    if (i > 0) used.push_back(i - 1);
    if (i > 8 && random() % 3 == 0) used.push_back(i - 2 - static_cast<int>(random() % 6));
    touch(program, used);
  }
  return program;
}

/// Most buffers are read again at any later time, so that very many are alive at once.
Program crowded_program(std::mt19937& random, const std::vector<Dim>& factors) {
  Program program;
  for (int i = 0; i < 2000; ++i) {
    const Dim& factor = factors[random() % factors.size()];
    const BufferId buffer =
        add_buffer(program, factor * static_cast<std::int64_t>(1 + random() % 5000));
    touch(program, {buffer, static_cast<BufferId>(random() % (i + 1)),
                    static_cast<BufferId>(random() % (i + 1))});
  }
  return program;
}

TEST(Workspace, AChainNeedsOnlyItsLargestPair) {
  Program program;
  for (const std::int64_t units : {1, 4, 2, 3, 3, 1}) {
    const BufferId buffer = add_buffer(program, units * 64);
    touch(program, {buffer, std::max(buffer - 1, 0)});
  }
  const Workspace workspace = plan_workspace(program);
  EXPECT_EQ(workspace.live_bytes, 6 * 64);
  EXPECT_EQ(measure(program, workspace, typical).planned, 6 * 64);
}

TEST(Workspace, FixedShapesGetConstantOffsetsNearTheLowerBound) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    const Program program = random_program(random, {1});
    const Workspace workspace = plan_workspace(program);
    for (const Slot& slot : workspace.slots) EXPECT_TRUE(slot.offset.has_value());
    EXPECT_LE(measure(program, workspace, typical).planned * 10, workspace.live_bytes * 12) << seed;
  }
}

TEST(Workspace, ACrowdIsPackedNearTheLowerBoundToo) {
  std::mt19937 random(0);
  const Program program = crowded_program(random, {1});
  const Workspace workspace = plan_workspace(program);
  const std::int64_t planned = measure(program, workspace, typical).planned;
  EXPECT_GE(planned, workspace.live_bytes);
  EXPECT_LE(planned * 10, workspace.live_bytes * 12);
}

TEST(Workspace, LiveBuffersStayApartAtEverySize) {
  const Dim a = Dim::symbol("a", {0, 1000}, 1);
  const Dim b = Dim::symbol("b", {0, 1000}, 0);
  for (unsigned seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    const Program program = (seed < 3 ? crowded_program : random_program)(random, {1, a, b, a * b});
    const Workspace workspace = plan_workspace(program);
    const std::int64_t sizes[] = {static_cast<std::int64_t>(random() % 50),
                                  static_cast<std::int64_t>(random() % 50)};
    const auto value_of = [&](const Dim& dim) {
      return dim.evaluate([&](const Dim& symbol) { return sizes[symbol == a ? 0 : 1]; });
    };
    std::vector<std::pair<std::int64_t, std::int64_t>> spans;
    for (const Slot& slot : workspace.slots) {
      std::int64_t start = 0;
      for (const int lower : slot.below) start = std::max(start, spans[lower].second);
      spans.emplace_back(start, start + value_of(slot.bytes));
    }
    const std::vector<Lifetime> lifetimes = find_lifetimes(program);
    for (const auto& [x, x_slot] : workspace.slot_of) {
      for (const auto& [y, y_slot] : workspace.slot_of) {
        if (x >= y || lifetimes[x].last < lifetimes[y].first) continue;
        EXPECT_TRUE(spans[x_slot].second <= spans[y_slot].first ||
                    spans[y_slot].second <= spans[x_slot].first)
            << seed;
      }
    }
  }
}

TEST(Lifetimes, WhatALoopReadsLivesUntilItEnds) {
  Program program;
  const BufferId flag = add_buffer(program, 1);
  const BufferId outer = add_buffer(program, 64);
  const BufferId inner = add_buffer(program, 64);
  touch(program, {flag, outer});
  program.steps.push_back({While{{flag, 0}}});
  touch(program, {outer, inner});
  touch(program, {inner});
  touch(program, {});
  program.steps.push_back({End{}});
  const std::vector<Lifetime> lifetimes = find_lifetimes(program);
  EXPECT_EQ(lifetimes[flag].last, 5);
  EXPECT_EQ(lifetimes[outer].last, 5);
  EXPECT_EQ(lifetimes[inner].last, 3);
}

TEST(Lifetimes, HeapBuffersAreReleasedUnlessTheCallerGetsThem) {
  Program program;
  const BufferId passing = add_buffer(program, 64, Buffer::Space::heap);
  const BufferId result = add_buffer(program, 64, Buffer::Space::heap);
  touch(program, {passing, result});
  program.steps.push_back({Publish{0, result}});
  release_heap_buffers(program);
  ASSERT_EQ(program.steps.size(), 3U);
  ASSERT_NE(program.steps[1].as<Release>(), nullptr);
  EXPECT_EQ(program.steps[1].as<Release>()->buffer, passing);
}

}  // namespace
}  // namespace hardtack::plan
