// The structure of kernels. What they compute is tested by the table of cases.
#include <gtest/gtest.h>

#include "kernel/index.h"
#include "kernel/transforms.h"
#include "kernels.h"
#include "ops/builder.h"

namespace hardtack::kernel {
namespace {

Kernel scheduled(Value value) {
  Kernel kernel = scalar_kernel(value);
  vectorize(kernel, 8);
  return kernel;
}

std::string outline(Value value) {
  const Kernel kernel = scheduled(value);
  return kernel::outline(kernel, kernel.body);
}

TEST(Kernel, DenseLoopsCollapseThroughReshapes) {
  Builder b;
  const Dim n = Dim::symbol("n", {0, 100}, 4);
  const Value x = b.reshape(b.input({DType::f32, {n, 6, 10}}), {n, 4, 15});
  EXPECT_EQ(outline(b.add(x, b.input({DType::f32, {n, 4, 15}}))), "60*nv");
}

TEST(Kernel, ABroadcastKeepsItsOwnLoop) {
  Builder b;
  EXPECT_EQ(outline(b.add(b.input({DType::f32, {2, 5, 16}}), b.input({DType::f32, {16}}))),
            "10(16v)");
}

TEST(Kernel, AReductionOfARowIsHoistedOutOfItsUser) {
  Builder b;
  const Value x = b.input({DType::f32, {3, 5, 40}});
  EXPECT_EQ(outline(b.sub(x, b.reduce(ScalarOp::max, x, {2}))), "15(40v 40v)");
}

TEST(Kernel, LanesRunAlongMemory) {
  Builder b;
  const Value x = b.input({DType::f32, {24, 40}});
  EXPECT_EQ(outline(b.reduce(ScalarOp::add, x, {0})), "40v(24)");
  EXPECT_EQ(outline(b.reduce(ScalarOp::add, x, {1})), "24(40v)");
}

TEST(Kernel, WhatHasNoVectorFormStaysScalar) {
  Builder b;
  const Value x = b.input({DType::i64, {64}});
  EXPECT_EQ(outline(b.add(x, x)), "64");
}

TEST(Kernel, TilesAreRowsOrRunsOfElements) {
  Builder b;
  const Value x = b.input({DType::f32, {7, 300, 16}});
  Kernel flat = scheduled(b.add(x, x));
  EXPECT_EQ(tile(flat, {.plain_turns = 1024}).count.value(), 33);
  Kernel rows = scheduled(b.transpose(x, {1, 0, 2}));
  EXPECT_EQ(tile(rows, {}).count.value(), 2100);
}

TEST(Index, UnflatteningAndFlatteningCancel) {
  const Dim h = Dim::symbol("h", {0, 1000}, 32);
  const Shape shape = {Dim::symbol("n", {0, 9}, 1), h - 2, floor_div(h + 1, 2), 24};
  const Dim position = Dim::index("i", element_count(shape));
  EXPECT_EQ(to_string(address_of(unflatten(position, shape), row_major_strides(shape))), "i");
}

int turns_written_out(DType dtype, std::int64_t count) {
  Builder b;
  Kernel kernel = scalar_kernel(b.add(b.input({dtype, {count}}), b.input({dtype, {count}})));
  unroll(kernel);
  const Tiling tiling = tile(kernel, {});
  const int turns = kernel[loops_in(kernel, kernel.body)[0]].as<Loop>()->written_out;
  EXPECT_EQ(tiling.count * turns, count);
  return turns;
}

TEST(Kernel, OnlyLongLoopsOfIntegersAreWrittenOutAndWithNoRemainder) {
  EXPECT_EQ(turns_written_out(DType::i64, 256), 8);
  EXPECT_EQ(turns_written_out(DType::i64, 250), 5);
  EXPECT_EQ(turns_written_out(DType::i64, 251), 1);
  EXPECT_EQ(turns_written_out(DType::i64, 16), 1);
  EXPECT_EQ(turns_written_out(DType::f32, 256), 1);
}

}  // namespace
}  // namespace hardtack::kernel
