// The rewriter, and the passes that concern every kind of graph.
#include "passes/rewrite.h"

#include "ops/composites.h"
#include "passes/inline_composites.h"
#include "passes/optimize.h"
#include "passes/unify_dims.h"
#include "tests/unit/passes/random_graph.h"

namespace hardtack {
namespace {

TEST(RandomGraphs, KeepTheirResultsWhenFoldedAndOptimised) {
  std::size_t nodes_before = 0;
  std::size_t nodes_after = 0;
  for (unsigned seed = 0; seed < 400; ++seed) {
    SCOPED_TRACE(seed);
    const Graph graph = RandomGraph(seed).make(14);
    check(graph);
    const Graph folded = rewrite_values(graph, [](Rewriter&, const Node&) { return Value{}; });
    expect_same_results(folded, graph);
    expect_same_results(optimize(graph, {}), graph);
    nodes_before += graph.nodes().size();
    nodes_after += folded.nodes().size();
  }
  EXPECT_LT(nodes_after, nodes_before);
}

TEST(UnifyDims, RemovesCoercionsAndKeepsTheGuard) {
  Builder b;
  const Value x = float_input(b, {size_symbol("n"), 2});
  const Value y = float_input(b, {size_symbol("m"), 2});
  const Value wide = b.concat({softmax(b, x, {0}), softmax(b, y, {0})}, 1);
  const Graph graph = finished(b, {b.add(wide, b.slice(y, 1, 0, 1))});
  const Graph result = unify_dims(graph);

  EXPECT_EQ(result.inputs()[1].type(), graph.inputs()[1].type());
  EXPECT_EQ(result.outputs()[0].dim(0), graph.inputs()[0].dim(0));
  for (const auto& node : result.nodes()) {
    EXPECT_TRUE(!node->as<op::Reshape>() || node->operands[0] == result.inputs()[1]);
  }
  EXPECT_EQ(count_nodes(result, "guard"), 1);
  expect_same_results(result, graph, {{3, 2}, {3, 2}});
  EXPECT_THROW(run_on(result, {{3, 2}, {1, 2}}), UserError);
}

TEST(UnifyDims, LearnsNothingFromABranch) {
  Builder b;
  const Value x = float_input(b, {size_symbol("n")});
  const Value y = float_input(b, {size_symbol("m")});
  const auto coerce = [](Builder& inner, const Values& in) {
    return Values{inner.expect_shape(in[1], in[0].shape(), "they differ")};
  };
  const auto first = [](Builder&, const Values& in) { return Values{in[0]}; };
  const Value are_equal = b.equal(b.symbolic(x.dim(0)), b.symbolic(y.dim(0)));
  const Graph graph = finished(b, {b.branch(are_equal, {x, y}, coerce, first)[0], y});
  expect_same_results(unify_dims(graph), graph, {{2}, {3}});
  expect_same_results(unify_dims(graph), graph, {{3}, {3}});
}

TEST(UnifyDims, DoesNotReplaceAnAtomWithWhatContainsIt) {
  Builder b;
  const Value x = float_input(b, {size_symbol("n")});
  const Graph graph = finished(b, {b.reshape(x, {floor_div(x.dim(0), 2), 2}), x});
  const Graph result = unify_dims(graph);
  EXPECT_EQ(result.outputs()[1], result.inputs()[0]);
  EXPECT_THROW(run_on(result, {{5}}), UserError);
}

TEST(InlineComposites, AsksAboutEachAtAnyDepth) {
  Builder b;
  const Value x = float_input(b, {3, 3});
  const auto attend = [](Builder& inner, const Values& in) {
    return Values{attention(inner, in[0], in[0], in[0], {}, 0.5)};
  };
  const auto pass_on = [](Builder&, const Values& in) { return in; };
  const Value flag = b.less(b.reduce(ScalarOp::min, x, {0, 1}), b.like(x, 0));
  const Graph graph = finished(b, b.branch(flag, {x}, attend, pass_on));

  const Graph result =
      inline_composites(graph, [](const Node& node) { return name_of(node.op) == "softmax"; });
  const Graph& body = *result.outputs()[0].as<op::If>()->then_body;
  EXPECT_EQ(count_nodes(body, "attention"), 0);
  EXPECT_EQ(count_nodes(body, "softmax"), 1);
  expect_same_results(result, graph);
}

}  // namespace
}  // namespace hardtack
