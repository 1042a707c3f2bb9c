// The passes that shape a convolutional network.
#include "ops/composites.h"
#include "passes/fold_affine.h"
#include "passes/optimize.h"
#include "passes/sink_transposes.h"
#include "tests/unit/ops/graph_testing.h"

namespace hardtack {
namespace {

/// A convolution of [n, c, h, w], as an importer writes it.
Value conv_nchw(Builder& b, Value x, std::int64_t filters, std::int64_t size,
                std::int64_t padding = 0) {
  const Value weights =
      b.constant(random_tensor({filters, x.dim(1).value(), size, size}, filters + size));
  const Window window{.size = size, .padding = padding};
  const std::int64_t growth = 2 * padding - size + 1;
  const Value y = b.conv(b.move_axis(x, 1, 3), weights, {window, window}, 1,
                         {x.dim(2) + growth, x.dim(3) + growth});
  return b.move_axis(y, 3, 1);
}

Value per_channel(Builder& b, Value x, unsigned seed) {
  return b.constant(random_tensor({x.dim(1).value(), 1, 1}, seed));
}

Value relu(Builder& b, Value x) { return b.max(x, b.like(x, 0)); }

Value batch_norm(Builder& b, Value x) {
  const Value centred = b.sub(x, per_channel(b, x, 1));
  const Value scaled = b.div(centred, b.add(per_channel(b, x, 2), b.like(x, 2)));
  return b.add(b.mul(per_channel(b, x, 3), scaled), per_channel(b, x, 4));
}

Value squeeze_excite(Builder& b, Value x) {
  const Value pooled = b.mul(b.reduce(ScalarOp::add, x, {2, 3}), b.like(x, 0.0625));
  const Value narrow = conv_nchw(b, pooled, 2, 1);
  const Value wide = conv_nchw(b, relu(b, b.add(narrow, per_channel(b, narrow, 5))), 4, 1);
  return b.mul(b.apply(ScalarOp::sigmoid, {wide}), x);
}

Value upsample(Builder& b, Value x) {
  const Shape& s = x.shape();
  const Value repeated = b.broadcast_to(b.unsqueeze(x, {3, 5}), {s[0], s[1], s[2], 2, s[3], 2});
  return b.reshape(repeated, {s[0], s[1], s[2] * 2, s[3] * 2});
}

Value in_groups(Builder& b, Value x) { return b.reshape(x, {x.dim(0), 2, 2, x.dim(2), x.dim(3)}); }

/// A group norm as PyTorch exports it.
Value joined_group_norm(Builder& b, Value x, double bias) {
  const Value joined = b.reshape(x, {x.dim(0), 2, 2 * x.dim(2) * x.dim(3)});
  return b.reshape(b.add(normalize(b, joined, {2}, 0.1), b.like(x, bias)), x.shape());
}

struct Block {
  const char* name;
  Value (*build)(Builder&, Value);
  int transposes = 0;  ///< That it cannot do without.
};

const Block blocks[] = {
    {"batch norm", batch_norm},
    {"squeeze-excite", squeeze_excite},
    {"upsampling", upsample},
    {"residual", [](Builder& b, Value x) { return b.add(conv_nchw(b, relu(b, x), 4, 3, 1), x); }},
    {"concat",
     [](Builder& b, Value x) {
       return b.concat({x, conv_nchw(b, x, 1, 1)}, 1);
     }},
    {"slice", [](Builder& b, Value x) { return b.slice(x, 1, 1, 2); }},
    {"gelu", [](Builder& b, Value x) { return gelu(b, x, false); }},
    {"gather",
     [](Builder& b, Value x) {
       return b.gather(x, b.constant(integers({0, 0, 2})), 2);
     }},
    {"pad",
     [](Builder& b, Value x) {
       return b.pad(x, {0, 1, 1, 0}, {0, 0, 0, 2}, b.like(x, 3));
     }},
    {"pooling",
     [](Builder& b, Value x) {
       const Window window{.size = 2, .padding = 1};
       return b.window_reduce(ScalarOp::max, x, {{}, {}, window, window}, x.shape());
     }},
    {"group norm",
     [](Builder& b, Value x) {
       return b.reshape(normalize(b, in_groups(b, x), {2, 3, 4}, 0.1), x.shape());
     }},
    {"joined group norm", [](Builder& b, Value x) { return joined_group_norm(b, x, 0); }},
    {"joined group norm with a bias",
     [](Builder& b, Value x) { return joined_group_norm(b, x, 1); }, 2},
    {"channel shuffle",
     [](Builder& b, Value x) { return b.reshape(b.move_axis(in_groups(b, x), 1, 2), x.shape()); },
     1},
};

TEST(SinkTransposes, LeavesNoneBetweenConvolutions) {
  const auto keeps_gelu = [](const Node& node) { return name_of(node.op) == "gelu"; };
  const Shape shapes[] = {
      {1, 3, 4, 5}, {2, 3, 4, 5}, {size_symbol("n"), 3, size_symbol("h"), size_symbol("w")}};
  for (const Block& block : blocks) {
    for (const Shape& shape : shapes) {
      SCOPED_TRACE(fmt::format("{} of {}", block.name, shape));
      Builder b;
      const Value inside = block.build(b, conv_nchw(b, float_input(b, shape), 4, 1));
      const Graph graph = finished(b, {b.move_axis(conv_nchw(b, inside, 2, 1), 1, 3)});
      const Graph result = optimize(graph, {keeps_gelu});
      EXPECT_EQ(count_nodes(result, "transpose"), 1 + block.transposes) << to_string(result);
      expect_same_results(result, graph, {{shape[0] == 1 ? 1 : 2, 3, 4, 5}});
    }
  }
}

TEST(SinkTransposes, StaysWhereNothingIsGained) {
  Builder b;
  const Value heads = b.transpose(float_input(b, {3, 2, 4}), {1, 0, 2});
  const Graph graph = finished(b, {b.matmul(relu(b, heads), float_input(b, {2, 4, 5}))});
  EXPECT_EQ(to_string(sink_transposes(graph)), to_string(graph));
}

TEST(SinkTransposes, DoesNotScatterJoinedHeads) {
  Builder b;
  const Value joined = b.reshape(b.transpose(float_input(b, {2, 3, 4}), {1, 0, 2}), {3, 8});
  const Graph graph = finished(b, {b.transpose(relu(b, joined), {1, 0})});
  EXPECT_EQ(to_string(sink_transposes(graph)), to_string(graph));
}

TEST(SinkTransposes, CancelsAPairWithoutAnyConvolution) {
  Builder b;
  const Value turned = b.transpose(float_input(b, {2, 3}), {1, 0});
  const Graph graph = finished(b, {b.transpose(relu(b, turned), {1, 0})});
  EXPECT_EQ(count_nodes(sink_transposes(graph), "transpose"), 0);
}

TEST(FoldAffine, LeavesOneAdditionAfterAConvolution) {
  Builder b;
  const Graph graph =
      finished(b, {batch_norm(b, conv_nchw(b, float_input(b, {1, 3, 4, 4}), 4, 3))});
  const Graph result = optimize(graph, {});
  for (const char* name : {"mul", "div", "sub"}) EXPECT_EQ(count_nodes(result, name), 0) << name;
  EXPECT_EQ(count_nodes(result, "add"), 1);
  expect_same_results(result, graph);
}

TEST(FoldAffine, ScalesLargeWeightsLazily) {
  Builder b;
  const Value y = b.matmul(float_input(b, {2, 3, 40}), b.constant(random_tensor({40, 40})));
  const Graph graph = finished(b, {b.sub(b.like(y, 1), b.mul(y, b.constant(random_tensor({40}))))});
  const Graph result = fold_affine(graph);
  const Value product = result.outputs()[0].operand(0);
  ASSERT_TRUE(product.as<op::MatMul>());
  EXPECT_TRUE(product.operand(1).operand(0).as<op::Elementwise>());
  expect_same_results(result, graph);
}

TEST(FoldAffine, DoesNotRepeatAConvolutionThatHasAnotherUser) {
  Builder b;
  const Value y = conv_nchw(b, float_input(b, {1, 3, 4, 4}), 4, 3);
  const Graph graph = finished(b, {batch_norm(b, y), y});
  const Graph result = optimize(graph, {});
  for (const char* name : {"conv", "mul", "add"}) EXPECT_EQ(count_nodes(result, name), 1) << name;
  expect_same_results(result, graph);
}

TEST(FoldAffine, KeepsWhatRoundsOrIsNotFinite) {
  Builder b;
  const Value x = float_input(b, {2, 2});
  const Value rounded = b.sub(b.add(x, b.like(x, 0x1.8p23)), b.like(x, 0x1.8p23));
  const Value product = b.matmul(x, b.constant(random_tensor({2, 2})));
  const Graph graph = finished(b, {rounded, b.div(product, b.constant(floats({2}, {1, 0})))});
  EXPECT_EQ(to_string(fold_affine(graph)), to_string(graph));
}

int pads_left(const std::vector<Dim>& before, double fill) {
  Builder b;
  const Value x = float_input(b, {1, 2, 4, 5});
  const Graph graph =
      finished(b, {conv_nchw(b, b.pad(x, before, {0, 0, 1, 2}, b.like(x, fill)), 2, 3, 1)});
  const Graph result = optimize(graph, {});
  expect_same_results(result, graph);
  return count_nodes(result, "pad");
}

TEST(FoldPadding, TakesOnlyZerosAroundSpace) {
  EXPECT_EQ(pads_left({0, 0, 2, 0}, 0), 0);
  EXPECT_EQ(pads_left({0, 0, 2, 0}, 1), 1);
  EXPECT_EQ(pads_left({0, 1, 2, 0}, 0), 1);
}

TEST(FoldFlatten, ReordersTheWeightsInsteadOfTheData) {
  Builder b;
  const Value y = conv_nchw(b, float_input(b, {size_symbol("n"), 3, 2, 3}), 4, 1);
  const Value flat = b.reshape(relu(b, y), {y.dim(0), 24});
  const Graph graph = finished(b, {b.matmul(flat, b.constant(random_tensor({24, 5})))});
  const Graph result = optimize(graph, {});
  EXPECT_EQ(count_nodes(result, "transpose"), 1);
  expect_same_results(result, graph, {{2, 3, 2, 3}});
}

}  // namespace
}  // namespace hardtack
