// How kernels are dealt out on a GPU. What they then compute is tested on the stand-in.
#include "kernel/threads.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "kernels.h"
#include "ops/builder.h"

namespace hardtack::kernel {
namespace {

struct Dealt {
  explicit Dealt(Value value)
      : kernel(scalar_kernel(value)),
        deal(choose_deal(kernel, {.multiprocessors = 16})),
        grid(deal_to_threads(kernel, deal)) {}

  /// Blocks, threads in each and in a team, and then the loops of one thread.
  std::string text() const {
    return fmt::format("{}x{}/{} [{}]", grid.blocks, deal.threads, deal.team.size,
                       outline(kernel, kernel.body));
  }

  /// A letter for each statement of the body that matters to the order: loop, share or leave.
  std::string order() const {
    std::string letters;
    for (const Ref ref : kernel.body) {
      if (kernel[ref].as<Loop>()) letters += 'L';
      if (kernel[ref].as<Share>()) letters += 'S';
      if (kernel[ref].as<Leave>()) letters += 'x';
    }
    return letters;
  }

  template <typename T>
  std::ptrdiff_t count() const {
    return std::ranges::count_if(flatten(kernel, kernel.body),
                                 [&](Ref ref) { return kernel[ref].template as<T>() != nullptr; });
  }

  Kernel kernel;
  Deal deal;
  Grid grid;
};

class Threads : public testing::Test {
 protected:
  Value floats(Shape shape) { return b.input({DType::f32, std::move(shape)}); }
  Value sum(Value x, std::vector<int> axes) { return b.reduce(ScalarOp::add, x, std::move(axes)); }
  Value centred(Value x) { return b.sub(x, sum(x, {x.rank() - 1})); }

  Builder b;
};

TEST_F(Threads, EachElementHasAThread) {
  const Dealt even(b.add(floats({8, 4, 32}), floats({32})));
  EXPECT_EQ(even.text(), "4x256/1 []");
  EXPECT_EQ(even.order(), "");
  EXPECT_EQ(Dealt(b.add(floats({1025}), floats({}))).order(), "x");
}

TEST_F(Threads, ARowHasAWarpOrABlock) {
  const Dealt row(centred(floats({64, 384})));
  EXPECT_EQ(row.text(), "16x128/32 [12 12]");
  EXPECT_EQ(row.order(), "LSL");
  EXPECT_EQ(Dealt(centred(floats({512, 4096}))).text(), "512x256/256 [16 16]");
}

TEST_F(Threads, AShortRowIsLoadedOnce) {
  Dealt row(b.mul(centred(floats({64, 384})), floats({384})));
  preload_rows(row.kernel, row.deal);
  EXPECT_EQ(row.count<Load>(), 0);
  EXPECT_EQ(row.count<Preload>(), 2);
  EXPECT_EQ(row.count<Preloaded>(), 3);
}

TEST_F(Threads, SpareTeamsWithinAWarpLeaveOnlyAfterItsShuffles) {
  EXPECT_EQ(Dealt(centred(floats({101, 16}))).order(), "LSxL");
  EXPECT_EQ(Dealt(centred(floats({101, 64}))).order(), "xLSL");
}

TEST_F(Threads, OneThreadOfATeamStoresItsTotal) {
  const Dealt all(sum(floats({256, 1024}), {0, 1}));
  EXPECT_EQ(all.text(), "1x1024/1024 [256]");
  EXPECT_EQ(all.order(), "LSx");
}

TEST_F(Threads, ALengthThatIsTypicallyOneStillHasATeam) {
  EXPECT_EQ(Dealt(sum(floats({Dim::symbol("n", {0, 1 << 30}, 1)}), {0})).deal.team.size, 1024);
}

TEST_F(Threads, NeighboursReduceNeighbouringColumns) {
  EXPECT_EQ(Dealt(sum(floats({64, 65536}), {0})).text(), "256x256/1 [64]");
  const Dealt few(sum(floats({4096, 32}), {0}));
  EXPECT_EQ(few.text(), "4x1024/128 [32]");
  EXPECT_EQ(few.deal.team.spacing, 8);
}

TEST_F(Threads, AShortReductionDoesNotConfineManyResultsToOneBlock) {
  EXPECT_EQ(Dealt(b.add(floats({1 << 20}), sum(floats({1024}), {0}))).text(),
            "16x1024/1024 [1 64]");
}

TEST_F(Threads, TheLongerOfTwoNestedReductionsIsShared) {
  const Value peaks = b.reduce(ScalarOp::max, floats({3, 8192}), {1});
  const Dealt nested(sum(peaks, {0}));
  EXPECT_EQ(nested.text(), "1x512/512 [3(16)]");
  EXPECT_EQ(nested.count<Share>(), 1);
  // The outer total is gathered in a shared loop too, and is joined once, at the end.
  const Dealt chained(sum(centred(floats({3, 8192})), {0, 1}));
  EXPECT_EQ(chained.count<Share>(), 2);
  EXPECT_EQ(chained.order(), "LSx");
}

TEST_F(Threads, FewLongScansAndScattersHaveTeams) {
  EXPECT_EQ(Dealt(b.prefix_scan(ScalarOp::add, floats({5000}), 0)).count<Scan>(), 1);
  EXPECT_EQ(Dealt(b.prefix_scan(ScalarOp::add, floats({100, 4096}), 0)).count<Scan>(), 0);
  const Value rows = b.input({DType::i64, {1000}});
  EXPECT_EQ(Dealt(b.scatter(floats({9}), rows, floats({1000}))).count<StoreInOrder>(), 1);
  EXPECT_EQ(Dealt(b.scatter(floats({9, 4096}), rows, floats({1000, 4096}))).count<StoreInOrder>(),
            0);
}

TEST_F(Threads, NothingIsLaunchedToGatherFromAnEmptyTable) {
  const Dealt gather(
      b.gather(floats({Dim::symbol("n", {0, 9}, 4)}), b.input({DType::i64, {5}}), 0));
  EXPECT_EQ(gather.grid.blocks.evaluate([](const Dim&) { return 0; }), 0);
  EXPECT_EQ(gather.grid.blocks.evaluate([](const Dim&) { return 7; }), 1);
}

TEST_F(Threads, IndicesAreNarrowOnlyWhereThatIsProved) {
  const auto is_narrow = [&](std::int64_t most) {
    return has_narrow_indices(
        Dealt(centred(floats({Dim::symbol("n", {0, most}, 1), 1024}))).kernel);
  };
  EXPECT_TRUE(is_narrow(1 << 20));
  EXPECT_FALSE(is_narrow((1 << 21) + 1));
}

}  // namespace
}  // namespace hardtack::kernel
