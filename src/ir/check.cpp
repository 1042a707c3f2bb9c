#include "ir/check.h"

#include <algorithm>
#include <set>

#include "ir/model.h"

namespace hardtack {
namespace {

using Symbols = std::set<Dim>;

void check_graph(const Graph& graph, Symbols bound);

/// Holds the rules of each primitive.
class NodeChecker {
 public:
  NodeChecker(const Node& node, Symbols& bound) : node_(node), bound_(bound) {}

  void check() {
    std::visit(*this, node_.op);
    for (const TensorType& type : node_.results) {
      expect(type.rank() <= max_rank, "the rank is too high");
      expect_bound(type.shape);
    }
  }

  void operator()(const op::Input&) const { expect_operands(0); }
  void operator()(const op::Constant& o) const { expect_result(o.value.type()); }
  void operator()(const op::Seed&) const { expect_result({DType::u64, {}}); }
  void operator()(const op::Iota&) const { expect_result({DType::i64, {result().shape.at(0)}}); }

  void operator()(const op::Symbolic& o) const {
    expect(is_integer(result().dtype), "it is not of integers");
    expect(element_count(result().shape) == std::ssize(o.elements), "wrong number of elements");
    expect_bound(o.elements);
  }

  void operator()(const op::Elementwise& o) const {
    expect_operands(arity(o.function));
    const TensorType& last = node_.operands.back().type();
    expect(accepts(o.function, last.dtype), "it does not take this type");
    for (int i = 0; i < arity(o.function); ++i) {
      const bool is_condition = o.function == ScalarOp::select && i == 0;
      expect_type(operand(i), {is_condition ? DType::boolean : last.dtype, last.shape});
    }
    expect_result({result_type(o.function, last.dtype), last.shape});
  }

  void operator()(const op::Cast&) const {
    expect(!is_narrow(operand(0).dtype) && !is_narrow(result().dtype), "a type is narrow");
    expect_result({result().dtype, operand(0).shape});
  }

  void operator()(const op::Bitcast&) const {
    expect(size_of(operand(0).dtype) == size_of(result().dtype), "the types differ in size");
    expect_result({result().dtype, operand(0).shape});
  }

  void operator()(const op::Reshape&) const { expect_result({operand(0).dtype, result().shape}); }

  void operator()(const op::Transpose& o) const {
    const std::set<int> distinct(o.permutation.begin(), o.permutation.end());
    expect(std::ssize(distinct) == operand(0).rank(), "not a permutation");
    Shape shape;
    for (const int axis : o.permutation) shape.push_back(operand(0).shape.at(axis));
    expect_result({operand(0).dtype, shape});
  }

  void operator()(const op::Broadcast&) const { expect_same_type_and_rank(); }

  void operator()(const op::Slice& o) const {
    expect_same_type_and_rank();
    expect_one_per_axis(o.starts.size());
    expect_one_per_axis(o.steps.size());
    expect_bound(o.starts);
  }

  void operator()(const op::Pad& o) const {
    expect_type(operand(1), {operand(0).dtype, {}});
    TensorType padded = operand(0);
    for (int i = 0; i < padded.rank(); ++i) padded.shape[i] += o.before.at(i) + o.after.at(i);
    expect_result(padded);
  }

  void operator()(const op::Concat& o) const {
    TensorType joined = operand(0);
    joined.shape.at(o.axis) = 0;
    for (const Value part : node_.operands) {
      TensorType expected = joined;
      expected.shape[o.axis] = part.dim(o.axis);
      expect_type(part.type(), expected);
      joined.shape[o.axis] += part.dim(o.axis);
    }
    expect_result(joined);
  }

  void operator()(const op::Gather& o) const {
    expect(operand(1).dtype == DType::i64 && o.axis < operand(0).rank(), "bad indices or axis");
    Shape shape = operand(0).shape;
    shape.insert(shape.erase(shape.begin() + o.axis), operand(1).shape.begin(),
                 operand(1).shape.end());
    expect_result({operand(0).dtype, shape});
  }

  void operator()(const op::Scatter&) const {
    TensorType updates = operand(0);
    updates.shape.at(0) = operand(1).shape.at(0);
    expect_type(operand(1), {DType::i64, {updates.shape[0]}});
    expect_type(operand(2), updates);
    expect_result(operand(0));
  }

  void operator()(const op::Reduce& o) const {
    expect(accepts(o.combine, operand(0).dtype), "it does not take this type");
    expect(std::is_sorted(o.axes.begin(), o.axes.end()), "the axes are out of order");
    TensorType reduced = operand(0);
    for (const int axis : o.axes) reduced.shape.at(axis) = 1;
    expect_result(reduced);
  }

  void operator()(const op::PrefixScan& o) const {
    expect(accepts(o.combine, operand(0).dtype) && o.axis < operand(0).rank(), "bad type or axis");
    expect_result(operand(0));
  }

  void operator()(const op::WindowReduce& o) const {
    expect_same_type_and_rank();
    expect_one_per_axis(o.windows.size());
  }

  void operator()(const op::MatMul&) const {
    const int rank = operand(0).rank();
    expect(rank >= 2 && operand(1).rank() == rank, "bad ranks");
    Shape right = operand(0).shape;
    Shape product = right;
    right[rank - 2] = right[rank - 1];
    right[rank - 1] = product[rank - 1] = operand(1).shape.back();
    expect_type(operand(1), {operand(1).dtype, right});
    expect_result({result().dtype, product});
  }

  void operator()(const op::Conv& o) const {
    const Shape& x = operand(0).shape;
    expect_one_per_axis(o.windows.size() + 2);
    Shape weights = {result().shape.back(), operand(1).shape.at(1)};
    for (const Window& window : o.windows) weights.emplace_back(window.size);
    expect_type(operand(1), {operand(1).dtype, weights});
    expect(x.size() == weights.size() && x.front() == result().shape.front(), "bad batch or rank");
    expect(x.back() == weights[1] * o.groups, "the channels do not fit the weights");
  }

  void operator()(const op::Sort&) const {
    expect(operand(0).dtype == DType::i64 && operand(0).rank() > 0, "bad keys");
    expect_result(operand(0));
  }

  void operator()(const op::Guard& o) const {
    expect_operands(o.condition ? 0 : 1);
    if (o.condition) {
      expect_bound({o.condition->left, o.condition->right});
    } else {
      expect_type(operand(0), {DType::boolean, {}});
    }
  }

  void operator()(const op::Bind& o) const {
    expect_type(operand(0), {DType::i64, {}});
    bind({o.symbol});
  }

  void operator()(const op::If& o) const {
    expect_type(operand(0), {DType::boolean, {}});
    for (const Graph* body : bodies_of(node_.op)) {
      check_graph(*body, bound_);
      expect_types(types_of(body->inputs()), types_of(node_.operands, 1));
      expect_types(types_of(body->outputs()), node_.results, o.symbols);
    }
    bind(o.symbols);
  }

  void operator()(const op::Loop& o) const {
    expect_type(operand(0), {DType::boolean, {}});
    bind(o.symbols);
    check_graph(*o.body, bound_);
    std::vector<TensorType> inputs = types_of(o.body->inputs());
    expect_types(types_of(node_.operands, 1), inputs, o.symbols);
    inputs.resize(node_.results.size());
    expect_types(inputs, node_.results);
    expect_type(o.body->outputs().at(0).type(), {DType::boolean, {}});
    expect_types(types_of(o.body->outputs(), 1), node_.results, o.symbols);
  }

  void operator()(const op::Composite& o) const {
    check_graph(*o.body, bound_);
    expect_types(types_of(o.body->inputs()), types_of(node_.operands));
    expect_types(types_of(o.body->outputs()), node_.results);
    bind(symbols_bound_by(node_.op));
  }

 private:
  const TensorType& operand(int position) const { return node_.operands.at(position).type(); }
  const TensorType& result() const { return node_.results.at(0); }

  static std::vector<TensorType> types_of(const Values& values, std::size_t first = 0) {
    std::vector<TensorType> types;
    for (std::size_t i = first; i < values.size(); ++i) types.push_back(values[i].type());
    return types;
  }

  void expect(bool holds, std::string_view problem) const {
    if (holds) return;
    throw InternalError("invalid node %{} = {}, from {}: {}", node_.id, name_of(node_.op),
                        to_string(node_.origin), problem);
  }

  void expect_type(const TensorType& found, const TensorType& expected) const {
    if (found != expected) expect(false, fmt::format("found {}, expected {}", found, expected));
  }

  /// Any size may stand where `expected` has one of `wildcards`.
  void expect_types(std::vector<TensorType> found, const std::vector<TensorType>& expected,
                    const std::vector<Dim>& wildcards = {}) const {
    expect(found.size() == expected.size(), "a body has the wrong number of values");
    for (std::size_t i = 0; i < found.size(); ++i) {
      for (int axis = 0; axis < std::min(found[i].rank(), expected[i].rank()); ++axis) {
        const Dim& size = expected[i].shape[axis];
        if (std::count(wildcards.begin(), wildcards.end(), size) > 0) found[i].shape[axis] = size;
      }
      expect_type(found[i], expected[i]);
    }
  }

  void expect_result(const TensorType& expected) const {
    expect(node_.results.size() == 1, "it should have one result");
    expect_type(result(), expected);
  }

  void expect_operands(int count) const {
    expect(std::ssize(node_.operands) == count, "wrong number of operands");
  }

  void expect_one_per_axis(std::size_t count) const {
    expect(count == result().shape.size(), "an attribute does not fit the rank");
  }

  void expect_same_type_and_rank() const {
    expect(operand(0).dtype == result().dtype && operand(0).rank() == result().rank(),
           "the type or the rank changes");
  }

  void expect_bound(const std::vector<Dim>& sizes) const {
    for (const Dim& size : sizes) {
      for (const Dim& symbol : size.symbols()) {
        if (!bound_.contains(symbol)) expect(false, fmt::format("{} is not bound", symbol));
      }
    }
  }

  void bind(const std::vector<Dim>& symbols) const {
    for (const Dim& symbol : symbols) {
      expect(symbol.is_symbol() && bound_.insert(symbol).second,
             "it binds what is not a new symbol");
    }
  }

  const Node& node_;
  Symbols& bound_;
};

void check_graph(const Graph& graph, Symbols bound) {
  const auto is_among_first = [&graph](Value value, std::size_t count) {
    return value && static_cast<std::size_t>(value.node->id) < count &&
           graph.nodes()[value.node->id].get() == value.node &&
           value.index < std::ssize(value.node->results);
  };
  for (const auto& node : graph.nodes()) {
    for (const Value operand : node->operands) HT_ASSERT(is_among_first(operand, node->id));
    NodeChecker(*node, bound).check();
  }
  for (const Value output : graph.outputs())
    HT_ASSERT(is_among_first(output, graph.nodes().size()));
}

}  // namespace

void check(const Graph& graph) {
  Symbols bound;
  for (const Dim& size : input_symbols(graph)) {
    for (const Dim& symbol : size.symbols()) bound.insert(symbol);
  }
  check_graph(graph, std::move(bound));
}

}  // namespace hardtack
