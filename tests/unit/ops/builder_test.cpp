#include <numbers>

#include "ops/composites.h"
#include "tests/unit/ops/graph_testing.h"

namespace hardtack {
namespace {

Value flag_of(Builder& b, Value scalar) { return b.less(b.like(scalar, 0), scalar); }

Origin origin_named(std::string name) {
  return {std::make_shared<const SourceNode>(SourceNode{std::move(name), "Op"})};
}

TEST(Builder, BroadcastsUnprovenSizesWhicheverIsOne) {
  Builder b;
  const Value x = float_input(b, {size_symbol("n")});
  const Value y = float_input(b, {size_symbol("m")});
  const Graph graph = finished(b, {b.add(x, y)});
  const Tensor one = floats({1}, {10});
  const Tensor two = floats({2}, {1, 2});
  EXPECT_EQ(evaluate(graph, std::vector{one, two})[0], floats({2}, {11, 12}));
  EXPECT_EQ(evaluate(graph, std::vector{two, one})[0], floats({2}, {11, 12}));
  EXPECT_EQ(evaluate(graph, std::vector{two, two})[0], floats({2}, {2, 4}));
  EXPECT_EQ(run_on(graph, {{1}, {0}}).extents(), Extents{0});
  EXPECT_THROW(run_on(graph, {{2}, {3}}), UserError);
}

TEST(Builder, BroadcastsAgainstAConstantToThatConstant) {
  Builder b;
  EXPECT_EQ(b.broadcast_shapes({size_symbol("n"), 1}, {3, 5}), (Shape{3, 5}));
}

TEST(Builder, RefusesWhatCannotFit) {
  Builder b;
  const Value x = float_input(b, {2, 3});
  EXPECT_THROW(b.add(x, float_input(b, {4})), UserError);
  EXPECT_THROW(b.add(x, b.scalar(DType::i64, 1)), UserError);
  EXPECT_THROW(b.reshape(x, {7}), UserError);
  EXPECT_THROW(b.reshape(x, {-2, -3}), UserError);
  EXPECT_THROW(b.matmul(x, x), UserError);
  EXPECT_THROW(b.transpose(x, {0, 0}), UserError);
  EXPECT_THROW(b.squeeze(x, {0}), UserError);
  EXPECT_THROW(b.concat({x, float_input(b, {3, 2})}, 0), UserError);
  EXPECT_THROW(b.full(DType::f32, Shape(17, 1), 0), UserError);
  EXPECT_THROW(b.full(DType::f32, {1LL << 40, 1LL << 40}, 0), UserError);
}

TEST(Builder, GuardsEachConditionOnce) {
  Builder b;
  const Dim n = size_symbol("n");
  const Dim m = size_symbol("m");
  const Value x = float_input(b, {2, n});
  const Value product = b.matmul(x, float_input(b, {m, 2}));
  b.require_equal(n, m, "again");
  b.require_equal(m, n, "and mirrored");
  const Graph graph = finished(b, {product});
  EXPECT_EQ(count_nodes(graph, "guard"), 1);
  EXPECT_NO_THROW(run_on(graph, {{2, 3}, {3, 2}}));
  EXPECT_THROW(run_on(graph, {{2, 3}, {4, 2}}), UserError);
}

TEST(Builder, FailsInABranchOnlyIfItRuns) {
  Builder b;
  const auto fits = [](Builder& inner, const Values& in) {
    return Values{inner.reshape(in[0], {4})};
  };
  const auto does_not = [](Builder& inner, const Values& in) {
    return Values{inner.slice(inner.reshape(in[0], {9}), 0, 5, 4)};
  };
  const Value table = b.constant(floats({2, 2}, {1, 2, 3, 4}));
  const Value flag = flag_of(b, float_input(b, {}));
  const Graph graph = finished(b, b.branch(flag, {table}, fits, does_not));
  EXPECT_EQ(evaluate(graph, std::vector{floats({}, {1})})[0], floats({4}, {1, 2, 3, 4}));
  EXPECT_THROW(evaluate(graph, std::vector{floats({}, {-1})}), UserError);
}

TEST(Builder, GivesASymbolToASizeThatBranchesDisagreeOn) {
  Builder b;
  const auto prefix = [](int count) {
    return [count](Builder& inner, const Values& in) {
      return Values{inner.slice(in[0], 0, 0, count)};
    };
  };
  const Value x = float_input(b, {3});
  const Graph graph =
      finished(b, b.branch(flag_of(b, b.slice(x, 0, 0, 1)), {x}, prefix(1), prefix(2)));
  EXPECT_EQ(evaluate(graph, std::vector{floats({3}, {1, 2, 3})})[0], floats({1}, {1}));
  EXPECT_EQ(evaluate(graph, std::vector{floats({3}, {-1, 2, 3})})[0], floats({2}, {-1, 2}));
}

TEST(Builder, LetsALoopsStateGrow) {
  Builder b;
  const auto body = [](Builder& inner, const Values& in) {
    const Value longer = inner.concat({in[0], in[1]}, 0);
    return Values{inner.less(inner.symbolic(longer.dim(0)), inner.symbolic(3)), longer};
  };
  const Values results = b.loop(b.scalar(DType::boolean, 1), {float_input(b, {1})},
                                {b.constant(floats({1}, {7}))}, body);
  EXPECT_EQ(evaluate(finished(b, results), std::vector{floats({1}, {5})})[0],
            floats({3}, {5, 7, 7}));
}

TEST(Builder, MergesEqualNodesAndKeepsTheirOrigins) {
  Builder b;
  const Value x = float_input(b, {2, 3});
  b.set_origin(origin_named("first"));
  const Value first = b.apply(ScalarOp::exp, {x});
  const Value flat = b.reshape(x, {6});
  b.set_origin(origin_named("second"));
  EXPECT_EQ(b.apply(ScalarOp::exp, {x}), first);
  const Graph graph = finished(b, {first, b.reshape(flat, {3, 2})});
  EXPECT_EQ(graph.nodes().size(), 3);
  for (const Value output : graph.outputs()) EXPECT_EQ(output.node->origin.size(), 2);
}

TEST(Builder, BuildsADeepGraph) {
  Builder b;
  Value x = float_input(b, {});
  for (int i = 0; i < 100'000; ++i) x = b.add_value(op::Elementwise{ScalarOp::neg}, {x}, x.type());
  EXPECT_FALSE(known_tensor(x));
  EXPECT_EQ(std::move(b).finish({x}).nodes().size(), 100'001);
}

TEST(Folding, ComputesShapesAtOnce) {
  Builder b;
  const Dim n = size_symbol("n");
  const Value shape = b.symbolic({n, 6, 2 * n}, {3});
  const Value picked = b.gather(shape, b.constant(integers({2, 0, 1})), 0);
  const Value halved = b.div(picked, b.constant(integers({2, 1, 4})));
  const Value joined = b.concat({halved, b.constant(integers({-1}))}, 0);
  EXPECT_EQ(known_integers(joined), (Shape{n, n, 1, -1}));
  EXPECT_EQ(known_integers(b.reduce(ScalarOp::mul, shape, {0})), Shape{12 * n * n});

  // PyTorch spells the shape of an expand() like this.
  const Value ones = b.full(DType::i64, {4}, 1);
  const Value expanded = b.select(b.equal(joined, b.mul(ones, b.like(ones, -1))), ones, joined);
  EXPECT_EQ(known_integers(b.cast(expanded, DType::i32)), (Shape{n, n, 1, 1}));
  EXPECT_FALSE(known_integers(b.less(shape, b.like(shape, 7))));
}

TEST(Folding, DividesDimensionsAsIntegersDo) {
  Builder b;
  const Value x = float_input(b, {size_symbol("n")});
  const Value n = b.symbolic(x.dim(0));
  const Value offset = b.sub(n, b.like(n, 5));
  const Values results{b.div(offset, b.like(n, 2)), b.div(offset, b.like(n, -2)),
                       b.apply(ScalarOp::rem, {offset, b.like(n, 3)}), b.div(b.add(n, n), n)};
  for (const Value result : results) EXPECT_TRUE(known_integers(result));
  const Graph graph = finished(b, results);
  for (std::int64_t size = 0; size < 10; ++size) {
    Extents found;
    for (const Tensor& t : evaluate(graph, random_inputs({{size}})))
      found.push_back(t.integer_at(0));
    EXPECT_EQ(found, (Extents{(size - 5) / 2, (size - 5) / -2, (size - 5) % 3, size == 0 ? 0 : 2}));
  }
}

TEST(Folding, NeverMaterialisesASplat) {
  Builder b;
  const Value huge = b.full(DType::f32, {1 << 20, 1 << 10}, 3);
  const Value result = b.reshape(b.transpose(b.mul(huge, b.like(huge, 2)), {1, 0}), {1 << 30});
  EXPECT_EQ(known_splat(result), 6.0);
  EXPECT_EQ(finished(b, {result}).nodes().size(), 2);
}

TEST(Folding, LeavesLargeExpressionsAndDequantisingForLater) {
  Builder b;
  const Tensor weights = random_tensor({64, 64});
  const Value negated = b.apply(ScalarOp::neg, {b.constant(weights)});
  EXPECT_FALSE(negated.as<op::Constant>());
  EXPECT_EQ(known_tensor(negated).value_or(weights).double_at(5), -weights.double_at(5));

  const auto body = [](Builder& inner, const Values& in) {
    return Values{inner.cast(in[0], DType::f32)};
  };
  const Value small = b.constant(integers({1, 2}));
  EXPECT_TRUE(b.composite("dequantize", {}, {small}, body)[0].as<op::Composite>());
  EXPECT_TRUE(b.composite("other", {}, {small}, body)[0].as<op::Constant>());
}

TEST(Folding, UsesOnlyExactIdentities) {
  Builder b;
  const Value x = float_input(b, {3});
  const Value i = b.input({DType::i32, {3}});
  EXPECT_EQ(b.mul(b.like(x, 1), x), x);
  EXPECT_EQ(b.add(i, b.like(i, 0)), i);
  EXPECT_EQ(b.apply(ScalarOp::pow, {x, b.like(x, 2)}), b.mul(x, x));
  EXPECT_EQ(b.cast(b.cast(x, DType::f64), DType::f32), x);
  EXPECT_NE(b.add(x, b.like(x, 0)), x);
  EXPECT_NE(b.div(b.like(x, 1), x), x);
  EXPECT_FALSE(known_splat(b.mul(x, b.like(x, 0))));
  EXPECT_NE(b.cast(b.cast(x, DType::f16), DType::f32), x);
}

TEST(Folding, MakesSlicesOfEvenlySpacedGathers) {
  Builder b;
  const Value x = float_input(b, {8});
  EXPECT_EQ(b.gather(x, b.constant(integers({6, 4, 2})), 0), b.slice(x, 0, 6, 3, -2));
  EXPECT_EQ(b.gather(x, b.constant(integers({99})), 0), b.slice(x, 0, 7, 1));
  EXPECT_TRUE(b.gather(x, b.constant(integers({1, 2, 4})), 0).as<op::Gather>());
  EXPECT_TRUE(b.gather(x, b.constant(integers({6, 7, 8})), 0).as<op::Gather>());
  EXPECT_EQ(b.concat({b.slice(x, 0, 0, 0), x}, 0), x);
}

TEST(Composites, FollowTheirFormulas) {
  Builder b;
  const Value x = float_input(b, {2});
  const Graph graph = finished(
      b, {softmax(b, x, {0}), normalize(b, x, {0}, 0.75), gelu(b, x, false), gelu(b, x, true)});
  const std::vector<Tensor> found = evaluate(graph, std::vector{floats({2}, {1, 2})});
  const double e = std::numbers::e;
  expect_close(found[0], floats({2}, {1 / (1 + e), e / (1 + e)}));
  expect_close(found[1], floats({2}, {-0.5, 0.5}));
  expect_close(found[2], floats({2}, {0.8413447, 1.9544997}));
  expect_close(found[3], floats({2}, {0.8411920, 1.9545977}));
}

/// The multi-index of element `flat` of a row-major tensor.
Extents place_of(std::int64_t flat, const Extents& extents) {
  Extents place(extents.size());
  for (std::size_t axis = extents.size(); axis-- > 0; flat /= extents[axis]) {
    place[axis] = flat % extents[axis];
  }
  return place;
}

/// The definition: every input adds its window to the output.
Tensor scatter_windows(const Tensor& x, const Tensor& weights, const std::vector<Window>& windows,
                       std::int64_t groups, const Extents& result) {
  std::vector<double> sums(element_count(result));
  for (std::int64_t i = 0; i < x.size(); ++i) {
    const Extents at = place_of(i, x.extents());
    const std::int64_t group = at.back() / (x.extents().back() / groups);
    for (std::int64_t j = 0; j < weights.size(); ++j) {
      const Extents cell = place_of(j, weights.extents());
      bool lands = cell[0] == at.back();
      std::int64_t pixel = at[0];
      for (std::size_t axis = 0; axis < windows.size(); ++axis) {
        const Window& w = windows[axis];
        const std::int64_t out =
            at[axis + 1] * w.stride + cell[axis + 2] * w.dilation - w.padding.value();
        lands = lands && out >= 0 && out < result[axis + 1];
        pixel = pixel * result[axis + 1] + out;
      }
      if (!lands) continue;
      sums[pixel * result.back() + group * weights.extents()[1] + cell[1]] +=
          x.double_at(i) * weights.double_at(j);
    }
  }
  return floats(result, sums);
}

TEST(Composites, ConvTransposeMatchesItsDefinition) {
  std::mt19937 random(7);
  const auto between = [&](int low, int high) {
    return low + static_cast<int>(random() % (high - low + 1));
  };
  for (int trial = 0; trial < 120; ++trial) {
    SCOPED_TRACE(trial);
    const std::int64_t groups = between(1, 2);
    const bool is_dynamic = trial % 2 == 1;
    Extents input{between(1, 2)};
    Extents filters{groups * between(1, 2), between(1, 2)};
    Extents result{input[0]};
    Shape shape{input[0]};
    Shape space;
    std::vector<Window> windows;
    for (int axis = between(1, 3); axis > 0; --axis) {
      windows.push_back({between(1, 4), between(1, 3), between(1, 2), between(-2, 5)});
      input.push_back(between(1, 3));
      filters.push_back(windows.back().size);
      const int extra = between(0, 3);
      result.push_back(input.back() * windows.back().stride + extra);
      shape.push_back(is_dynamic ? size_symbol("n") : input.back());
      space.push_back(shape.back() * windows.back().stride + extra);
    }
    input.push_back(filters[0]);
    shape.emplace_back(filters[0]);
    result.push_back(filters[1] * groups);

    Builder b;
    const Tensor x = random_tensor(input, 2);
    const Tensor weights = random_tensor(filters, 3);
    const Value y =
        conv_transpose(b, float_input(b, shape), b.constant(weights), windows, groups, space);
    expect_close(evaluate(finished(b, {y}), std::vector{x})[0],
                 scatter_windows(x, weights, windows, groups, result));
  }
}

}  // namespace
}  // namespace hardtack
