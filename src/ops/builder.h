#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ir/graph.h"

namespace hardtack {

/// Makes a graph, checking and folding as it goes.
///
/// - Operands that do not fit throw UserError; the caller adds which node it was. Sizes that may or
///   may not fit become guards.
/// - Equal nodes are made once, and views of views are joined.
/// - Small constants and symbolic integers are computed at once. Large constant expressions stay in
///   the graph, and a back end evaluates them one at a time as it packs its weights.
/// - Nothing that is folded changes a result.
///
/// Axes are never negative here.
class Builder {
 public:
  Builder();
  Builder(Builder&&) noexcept;
  Builder& operator=(Builder&&) noexcept;
  ~Builder();

  /// Ends the graph. Nodes that are neither needed nor have an effect are dropped, so Values from
  /// this builder are not valid afterwards.
  Graph finish(const Values& outputs) &&;

  /// What new nodes are said to come from.
  void set_origin(Origin origin);
  const Origin& origin() const;
  /// Adds to that the origin of a node, of any graph, whose work the new nodes take over.
  void absorb(const Node& node);

  /// Adds any node whose types are already right, and folds it. Every other method ends here.
  Values add_node(Op op, Values operands, std::vector<TensorType> results);
  /// The same, for a node with one result.
  Value add_value(Op op, Values operands, TensorType result);

  // Sources.
  Value input(TensorType type);
  Value constant(Tensor value);
  Value scalar(DType dtype, double value);
  Value full(DType dtype, const Shape& shape, double value);
  Value symbolic(const Dim& scalar);                       ///< i64 []
  Value symbolic(std::vector<Dim> elements, Shape shape);  ///< i64
  Value iota(const Dim& count);                            ///< i64 [count]
  Value iota(const Shape& shape, int axis);                ///< Each element's place along `axis`.
  Value seed();

  // Element by element. Operands broadcast as in NumPy, and have one type.
  Value apply(ScalarOp function, Values operands);
  Value add(Value a, Value b) { return apply(ScalarOp::add, {a, b}); }
  Value sub(Value a, Value b) { return apply(ScalarOp::sub, {a, b}); }
  Value mul(Value a, Value b) { return apply(ScalarOp::mul, {a, b}); }
  Value div(Value a, Value b) { return apply(ScalarOp::div, {a, b}); }
  Value min(Value a, Value b) { return apply(ScalarOp::min, {a, b}); }
  Value max(Value a, Value b) { return apply(ScalarOp::max, {a, b}); }
  Value equal(Value a, Value b) { return apply(ScalarOp::equal, {a, b}); }
  Value less(Value a, Value b) { return apply(ScalarOp::less, {a, b}); }
  Value less_equal(Value a, Value b) { return apply(ScalarOp::less_equal, {a, b}); }
  Value select(Value condition, Value a, Value b) {
    return apply(ScalarOp::select, {condition, a, b});
  }
  /// A scalar of the type of `x`.
  Value like(Value x, double value) { return scalar(x.dtype(), value); }
  Value cast(Value x, DType to);
  Value bitcast(Value x, DType to);

  // Views.
  Value reshape(Value x, Shape shape);
  /// `x` under a shape of the same rank, whose every axis must equal that of `x`.
  Value expect_shape(Value x, const Shape& shape, const std::string& message);
  Value squeeze(Value x, const Axes& axes);
  Value unsqueeze(Value x, const Axes& result_axes);
  Value transpose(Value x, Axes permutation);
  Value move_axis(Value x, int from, int to);
  /// Adds leading axes as needed.
  Value broadcast_to(Value x, const Shape& shape);
  /// The shape that both broadcast to.
  Shape broadcast_shapes(const Shape& a, const Shape& b);
  /// The caller sees to it that every element is in range.
  Value slice(Value x, int axis, const Dim& start, const Dim& count, std::int64_t step = 1);

  // Moving data: see ir/op.h.
  Value pad(Value x, std::vector<Dim> before, std::vector<Dim> after, Value fill);
  Value concat(Values parts, int axis);
  Value gather(Value x, Value indices, int axis);
  Value scatter(Value x, Value indices, Value updates, std::optional<ScalarOp> combine = {});

  // Combining elements: see ir/op.h.
  Value reduce(ScalarOp combine, Value x, Axes axes);
  Value prefix_scan(ScalarOp combine, Value x, int axis);
  Value window_reduce(ScalarOp combine, Value x, std::vector<Window> windows, Shape result);
  /// Operands have rank 2 or more, and their batch axes broadcast.
  Value matmul(Value a, Value b, std::optional<DType> accumulator = {});
  Value conv(Value x, Value weights, std::vector<Window> windows, std::int64_t groups,
             const Shape& result_space, std::optional<DType> accumulator = {});
  Value sort(Value keys);

  // Control. A message says what is wrong when the condition fails. One that can never hold throws
  // UserError, unless it is in a body that may never run.
  void require(const op::Condition& condition, const std::string& message);
  void require_equal(const Dim& a, const Dim& b, const std::string& message);
  void require_at_most(const Dim& a, const Dim& b, const std::string& message);
  void require_all(Value flags, const std::string& message);
  /// The value of an integer scalar as a dimension: a new symbol, unless it is known already.
  Dim bind(Value scalar, Interval range, const std::string& label);

  using Body = std::function<Values(Builder& inner, const Values& inputs)>;
  Values composite(std::string name, std::map<std::string, op::Attribute> attributes,
                   const Values& operands, const Body& body);
  /// Builds only one body if the condition is known. The bodies' outputs agree in type and rank.
  Values branch(Value condition, const Values& arguments, const Body& then_body,
                const Body& else_body);
  /// See op::Loop. The body is built again for as long as more axes of the state turn out to vary.
  Values loop(Value flag, const Values& state, const Values& invariants, const Body& body);

 private:
  struct State;

  /// A builder for a body. `is_conditional` says that running its node may not run it.
  Builder nested(bool is_conditional) const;

  std::unique_ptr<State> state_;
};

/// The elements of a small integer or bool tensor, if they are constants or dimensions.
std::optional<std::vector<Dim>> known_integers(Value value);

/// The value of every element, if they are one constant.
std::optional<double> known_splat(Value value);

/// Its data, whatever its size, if it depends on constants alone.
std::optional<Tensor> known_tensor(Value value);

}  // namespace hardtack
