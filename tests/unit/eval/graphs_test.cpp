#include "tensors.h"

namespace hardtack {
namespace {

using Kind = op::Condition::Kind;
using Tensors = std::vector<Tensor>;

const TensorType flag_type = {DType::boolean, {}};
const TensorType count_type = {DType::i64, {}};

TensorType vector_of(const Dim& size) { return {DType::f32, {size}}; }

Value add(Graph& graph, Op op, Values operands, TensorType type) {
  return graph.add(std::move(op), std::move(operands), {std::move(type)}).result();
}

Value input(Graph& graph, TensorType type) { return add(graph, op::Input{}, {}, std::move(type)); }

Tensor flag(bool value) { return integers({}, {value}, DType::boolean); }

std::string failure_of(const Graph& graph, const Tensors& inputs) {
  try {
    evaluate(graph, inputs);
  } catch (const UserError& error) {
    return error.what();
  }
  return "no failure";
}

TEST(Inputs, BindSymbolsWithinTheirRanges) {
  const Dim n = Dim::symbol("n", {1, 4}, 2);
  Graph graph;
  input(graph, {DType::f32, {n, 2}});
  graph.set_outputs({add(graph, op::Symbolic{{n * 3 + 1}}, {}, count_type),
                     add(graph, op::Iota{}, {}, {DType::i64, {n}}),
                     add(graph, op::Seed{}, {}, {DType::u64, {}})});

  EXPECT_EQ(evaluate(graph, Tensors{counting({3, 2})}, 7),
            (Tensors{integers({}, {10}), integers({3}, {0, 1, 2}), integers({}, {7}, DType::u64)}));
  EXPECT_EQ(failure_of(graph, {counting({5, 2})}), "n is 5, but must be at most 4");
  EXPECT_EQ(failure_of(graph, {counting({0, 2})}), "n is 0, but must be at least 1");
  EXPECT_EQ(failure_of(graph, {counting({3})}),
            "input 0 has shape [3], but the model takes [n, 2]");
  EXPECT_EQ(failure_of(graph, {counting({3, 2}, DType::i8)}),
            "input 0 is int8, but the model takes float32");
  EXPECT_EQ(failure_of(graph, {}), "the model takes 1 inputs, but was given 0");
}

TEST(Guard, NamesTheNodeAndTheSizes) {
  const Dim n = Dim::symbol("n", {0, 99}, 2);
  const Origin origin = {std::make_shared<const SourceNode>(SourceNode{"sum", "Add"})};
  Graph graph;
  input(graph, vector_of(n));
  const Value valid = input(graph, flag_type);
  graph.add(op::Guard{{{Kind::at_most, n, 8}}, "too long"}, {}, {}, origin);
  graph.add(op::Guard{{{Kind::broadcasts_to, n, 4}}, "no fit"}, {}, {});
  graph.add(op::Guard{std::nullopt, "bad {data}"}, {valid}, {});

  EXPECT_EQ(failure_of(graph, {counting({9}), flag(true)}),
            "sum (Add): too long (9 is more than 8)");
  EXPECT_EQ(failure_of(graph, {counting({2}), flag(true)}), "no fit (2 does not broadcast to 4)");
  EXPECT_EQ(failure_of(graph, {counting({4}), flag(false)}), "bad {data}");
  EXPECT_EQ(failure_of(graph, {counting({1}), flag(true)}), "no failure");
}

TEST(AcceptsShapes, LooksOnlyAtWhatTheShapesDecide) {
  const Dim n = Dim::symbol("n", {0, 99}, 2);
  const Dim later = Dim::symbol("later", {0, 99}, 2);
  Graph graph;
  input(graph, vector_of(n));
  graph.add(op::Bind{later}, {input(graph, count_type)}, {});
  graph.add(op::Guard{{{Kind::equal, later, n}}, "depends on data"}, {}, {});
  graph.add(op::Guard{{{Kind::equal, mod(n, 4), 0}}, "not a multiple"}, {}, {});

  const auto accepts_length = [&](std::int64_t length) {
    return accepts_shapes(graph, std::vector<Extents>{{length}, {}});
  };
  EXPECT_TRUE(accepts_length(8));
  EXPECT_FALSE(accepts_length(6));
  EXPECT_FALSE(accepts_length(100));
}

TEST(Bind, SizesAResultByData) {
  const Dim n = Dim::symbol("n", {0, 3}, 2);
  Graph graph;
  graph.add(op::Bind{n}, {input(graph, count_type)}, {});
  graph.set_outputs({add(graph, op::Iota{}, {}, {DType::i64, {n}})});

  EXPECT_EQ(evaluate(graph, Tensors{integers({}, {2})}).at(0), integers({2}, {0, 1}));
  EXPECT_EQ(failure_of(graph, {integers({}, {-1})}), "n is -1, but must be at least 0");
}

/// Repeats a vector of two elements.
std::shared_ptr<const Graph> repeating(int times) {
  Graph body;
  const Value x = input(body, vector_of(2));
  body.set_outputs({add(body, op::Concat{0}, Values(times, x), vector_of(2 * times))});
  return std::make_shared<const Graph>(std::move(body));
}

TEST(If, GivesItsSymbolTheSizeOfTheBranchTaken) {
  const Dim size = Dim::symbol("size", {2, 4}, 4);
  Graph graph;
  const Values operands = {input(graph, flag_type), input(graph, vector_of(2))};
  const Value result =
      add(graph, op::If{repeating(2), repeating(1), {size}}, operands, vector_of(size));
  graph.set_outputs({result, add(graph, op::Symbolic{{size}}, {}, count_type)});

  EXPECT_EQ(evaluate(graph, Tensors{flag(true), counting({2})}),
            (Tensors{floats({4}, {0, 1, 0, 1}), integers({}, {4})}));
  EXPECT_EQ(evaluate(graph, Tensors{flag(false), counting({2})}),
            (Tensors{counting({2}), integers({}, {2})}));
}

TEST(Loop, CarriesStateThatGrows) {
  const Dim size = Dim::symbol("size", {0, 99}, 4);
  Graph body;
  const Values parts = {input(body, vector_of(size)), input(body, vector_of(2))};
  const Values sizes = {add(body, op::Symbolic{{size}}, {}, count_type),
                        add(body, op::Symbolic{{3}}, {}, count_type)};
  body.set_outputs({add(body, op::Elementwise{ScalarOp::less}, sizes, flag_type),
                    add(body, op::Concat{0}, parts, vector_of(size + 2))});
  Graph graph;
  const Values operands = {input(graph, flag_type), input(graph, vector_of(1)),
                           input(graph, vector_of(2))};
  const op::Loop loop{std::make_shared<const Graph>(std::move(body)), {size}};
  graph.set_outputs({add(graph, loop, operands, vector_of(size))});

  const Tensor start = floats({1}, {9});
  EXPECT_EQ(evaluate(graph, Tensors{flag(true), start, counting({2})}).at(0),
            floats({5}, {9, 0, 1, 0, 1}));
  EXPECT_EQ(evaluate(graph, Tensors{flag(false), start, counting({2})}).at(0), start);
}

TEST(EvaluateConstant, RunsOnlyWhatItNeedsAndCopiesNoWeights) {
  const Tensor weights = counting({1, 2});
  Graph graph;
  graph.add(op::Guard{std::nullopt, "never run"}, {input(graph, flag_type)}, {});
  const Value constant = add(graph, op::Constant{weights}, {}, weights.type());
  const Value flat = add(graph, op::Reshape{}, {constant}, vector_of(2));
  const Value twice = add(graph, op::Composite{"twice", {}, repeating(2)}, {flat}, vector_of(4));

  EXPECT_EQ(evaluate_constant(flat).bytes().data(), weights.bytes().data());
  EXPECT_EQ(evaluate_constant(twice), floats({4}, {0, 1, 0, 1}));
}

}  // namespace
}  // namespace hardtack
