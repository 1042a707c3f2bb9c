// The passes that raise what an exporter has spelled out.
#include <limits>
#include <numbers>

#include "ops/composites.h"
#include "passes/optimize.h"
#include "tests/unit/ops/graph_testing.h"

namespace hardtack {
namespace {

Graph raised(const Graph& graph) {
  return optimize(graph, {[](const Node&) { return true; }});
}

Value times(Builder& b, Value x, double factor) { return b.mul(x, b.like(x, factor)); }
Value plus(Builder& b, Value x, double term) { return b.add(x, b.like(x, term)); }

Value erf_gate(Builder& b, Value x, double divisor = std::numbers::sqrt2) {
  return plus(b, b.apply(ScalarOp::erf, {b.div(x, b.like(x, divisor))}), 1);
}

Value gelu_by_tanh(Builder& b, Value x, Value argument) {
  return b.mul(times(b, x, 0.5), plus(b, b.apply(ScalarOp::tanh, {argument}), 1));
}

Value centred(Builder& b, Value x, int axis = 1, double count = 4) {
  return b.sub(x, b.div(b.reduce(ScalarOp::add, x, {axis}), b.like(x, count)));
}

Value deviation(Builder& b, Value x) {
  const Value squares = b.apply(ScalarOp::pow, {x, b.like(x, 2)});
  const Value variance = times(b, b.reduce(ScalarOp::add, squares, {1}), 0.25);
  return b.apply(ScalarOp::sqrt, {plus(b, variance, 0.01)});
}

Value standardised(Builder& b, Value x) { return b.div(x, deviation(b, x)); }

Value spelled_softmax(Builder& b, Value x, int peak_axis) {
  const Value e = b.apply(ScalarOp::exp, {b.sub(x, b.reduce(ScalarOp::max, x, {peak_axis}))});
  return b.div(e, b.reduce(ScalarOp::add, e, {1}));
}

struct Spelling {
  const char* composite;
  bool is_raised;
  Value (*build)(Builder&, Value);
};

const Spelling spellings[] = {
    {"gelu", true, [](Builder& b, Value x) { return times(b, b.mul(x, erf_gate(b, x)), 0.5); }},
    {"gelu", true, [](Builder& b, Value x) { return b.mul(times(b, x, 0.5), erf_gate(b, x)); }},
    {"gelu", true, [](Builder& b, Value x) { return b.mul(times(b, erf_gate(b, x), 0.5), x); }},
    {"gelu", true,
     [](Builder& b, Value x) {
       const Value cube = b.apply(ScalarOp::pow, {x, b.like(x, 3)});
       return gelu_by_tanh(b, x, times(b, b.add(x, times(b, cube, 0.044715)), 0.7978845608));
     }},
    {"gelu", true,
     [](Builder& b, Value x) {
       const Value bend = plus(b, b.mul(times(b, x, 0.044715), x), 1);
       return gelu_by_tanh(b, x, b.mul(times(b, x, 0.7978845608), bend));
     }},
    {"gelu", false,
     [](Builder& b, Value x) { return gelu_by_tanh(b, x, times(b, x, 0.7978845608)); }},
    {"gelu", false, [](Builder& b, Value x) { return times(b, b.mul(x, erf_gate(b, x)), 0.25); }},
    {"gelu", false,
     [](Builder& b, Value x) { return b.mul(times(b, x, 0.5), erf_gate(b, x, 1.414)); }},
    {"gelu", false,
     [](Builder& b, Value x) {
       return b.add(b.mul(times(b, x, 0.5), erf_gate(b, x)), erf_gate(b, x));
     }},
    {"normalize", true, [](Builder& b, Value x) { return standardised(b, centred(b, x)); }},
    {"normalize", true,
     [](Builder& b, Value x) {
       return b.mul(centred(b, x), b.div(b.like(x, 1), deviation(b, centred(b, x))));
     }},
    {"normalize", false, [](Builder& b, Value x) { return standardised(b, x); }},
    {"normalize", false, [](Builder& b, Value x) { return standardised(b, centred(b, x, 0)); }},
    {"normalize", false, [](Builder& b, Value x) { return standardised(b, centred(b, x, 1, 3)); }},
    {"softmax", true, [](Builder& b, Value x) { return spelled_softmax(b, x, 1); }},
    {"softmax", false, [](Builder& b, Value x) { return spelled_softmax(b, x, 0); }},
};

TEST(RaiseFormulas, FindsTheFormulaAndNothingElse) {
  for (const Spelling& spelling : spellings) {
    Builder b;
    const Graph graph = finished(b, {spelling.build(b, float_input(b, {4, 4}))});
    const Graph result = raised(graph);
    EXPECT_EQ(count_nodes(result, spelling.composite), spelling.is_raised) << to_string(graph);
    if (spelling.is_raised) {
      EXPECT_EQ(result.nodes().size(), 2) << to_string(result);
    }
    expect_same_results(result, graph);
  }
}

/// Queries, keys and values of [batch, 2 heads, length, 4], with sizes of their own for the mask.
class RaiseAttention : public testing::Test {
 protected:
  Value heads() { return float_input(b, {batch, 2, length, 4}); }
  Value scores(Value queries, Value keys) { return b.matmul(queries, b.move_axis(keys, 3, 2)); }

  void expect_attentions(int count, const Values& outputs) {
    const Graph graph = finished(b, outputs);
    const Graph result = raised(graph);
    EXPECT_EQ(count_nodes(result, "attention"), count) << to_string(result);
    for (const auto& [data, mask] : {std::pair<Extents, Extents>{{2, 2, 3, 4}, {2, 1, 1, 3}},
                                     {{1, 2, 3, 4}, {2, 1, 1, 3}},
                                     {{2, 2, 3, 4}, {1, 1, 1, 1}}}) {
      expect_same_results(result, graph, {data, data, data, mask});
    }
  }

  Builder b;
  Dim batch = size_symbol("batch");
  Dim length = size_symbol("length");
  Value q = heads();
  Value k = heads();
  Value v = heads();
  Value bias = float_input(b, {size_symbol("batch"), 1, 1, size_symbol("length")});
};

TEST_F(RaiseAttention, WithScaledScoresAndAMask) {
  const Value scaled = b.div(scores(q, k), b.like(q, 2));
  expect_attentions(1, {b.matmul(softmax(b, b.add(bias, scaled), {3}), v)});
}

TEST_F(RaiseAttention, WithScaledOperands) {
  const Value product = b.matmul(times(b, q, 0.7), times(b, b.move_axis(k, 3, 2), 0.7));
  expect_attentions(1, {b.matmul(softmax(b, product, {3}), v)});
}

TEST_F(RaiseAttention, WithZerosForRowsThatAreAllMasked) {
  const Value blocked = b.like(q, -std::numeric_limits<double>::infinity());
  const Value row_is_open = b.less(b.like(q, 0), b.slice(q, 3, 0, 1));
  const Value p =
      softmax(b, b.add(scores(q, k), b.select(row_is_open, b.like(q, 0), blocked)), {3});
  const Value is_nan = b.apply(ScalarOp::bit_not, {b.equal(p, p)});
  expect_attentions(1, {b.matmul(b.select(is_nan, b.like(p, 0), p), v)});
}

TEST_F(RaiseAttention, NotOverAnotherAxis) {
  expect_attentions(0, {b.matmul(softmax(b, scores(q, k), {2}), v)});
}

TEST_F(RaiseAttention, NotIfTheWeightsAreAnOutput) {
  const Value p = softmax(b, scores(q, k), {3});
  expect_attentions(0, {b.matmul(p, v), p});
}

}  // namespace
}  // namespace hardtack
