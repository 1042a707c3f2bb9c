#include "ops/indexing.h"

#include "import/onnx/operators.h"
#include "ops/arithmetic.h"
#include "ops/shapes.h"
#include "ops/slicing.h"

namespace hardtack::onnx {
namespace {

Values lower_gather(Builder& b, NodeView& node) {
  const Value x = node.input(0);
  return {gather(b, x, node.input(1), node.axis(x.rank(), 0))};
}

Values lower_gather_elements(Builder& b, NodeView& node) {
  const Value x = node.input(0);
  return {gather_elements(b, x, node.input(1), node.axis(x.rank(), 0))};
}

Values lower_gather_nd(Builder& b, NodeView& node) {
  const Value x = node.input(0);
  const std::int64_t batch_rank = node.integer("batch_dims", 0);
  if (batch_rank < 0 || batch_rank >= x.rank()) {
    throw UserError("batch_dims is {}, which does not fit the data {}", batch_rank, x.type());
  }
  return {gather_nd(b, x, node.input(1), static_cast<int>(batch_rank))};
}

/// `scatter(x, updates, combine)` does the writing.
template <typename Scatter>
Values scatter_with_reduction(Builder& b, NodeView& node, const Scatter& scatter) {
  const Value x = node.input(0);
  const Value updates = node.input(2);
  std::optional<ScalarOp> combine =
      node.choice<std::optional<ScalarOp>>("reduction", {{"none", std::nullopt},
                                                         {"add", ScalarOp::add},
                                                         {"mul", ScalarOp::mul},
                                                         {"min", ScalarOp::min},
                                                         {"max", ScalarOp::max},
                                                         {"mean", ScalarOp::add}});
  if (combine && x.dtype() == DType::boolean) {
    const bool is_any = combine == ScalarOp::add || combine == ScalarOp::max;
    combine = is_any ? ScalarOp::bit_or : ScalarOp::bit_and;
  }
  if (node.text("reduction", "none") != "mean") return {scatter(x, updates, combine)};

  // Integers are summed wide, and their mean rounds down.
  const DType wide = is_integer(x.dtype()) && size_of(x.dtype()) < 8 ? DType::i64 : x.dtype();
  Value sum = scatter(b.cast(x, wide), b.cast(updates, wide), combine);
  const Value count =
      scatter(b.full(wide, x.shape(), 1), b.full(wide, updates.shape(), 1), combine);
  if (is_integer(wide)) sum = b.sub(sum, floor_mod(b, sum, count));
  return {b.cast(b.div(sum, count), x.dtype())};
}

Values lower_scatter_elements(Builder& b, NodeView& node) {
  const int axis = node.axis(node.input(0).rank(), 0);
  return scatter_with_reduction(b, node, [&](Value x, Value updates, auto combine) {
    return scatter_elements(b, x, node.input(1), updates, axis, combine);
  });
}

Values lower_scatter_nd(Builder& b, NodeView& node) {
  return scatter_with_reduction(b, node, [&](Value x, Value updates, auto combine) {
    return scatter_nd(b, x, node.input(1), updates, combine);
  });
}

Values lower_one_hot(Builder& b, NodeView& node) {
  const Value indices = node.input(0);
  const Dim depth = to_size(b, b.cast(node.input(1), DType::i64), "depth");
  const Value off_and_on = b.expect_shape(expect_rank(node.input(2), 1, "the tensor of values"),
                                          {2}, "there must be two values, off and on");
  const Value is_on = one_hot(b, indices, depth, node.axis(indices.rank() + 1, -1));
  return {b.select(is_on, take(b, off_and_on, 0, 1), take(b, off_and_on, 0, 0))};
}

Values lower_trilu(Builder& b, NodeView& node) {
  const Value x = expect_min_rank(node.input(0), 2, "the input");
  const Value given = node.optional_input(1);
  const Value edge = given ? to_scalar(b, given) : b.symbolic(0);
  const Value diagonals = diagonal_numbers(b, x.dim(-2), x.dim(-1));
  const Value is_kept =
      node.flag("upper", true) ? b.less_equal(edge, diagonals) : b.less_equal(diagonals, edge);
  return {b.select(is_kept, x, b.like(x, 0))};
}

Values lower_reverse_sequence(Builder& b, NodeView& node) {
  const Value x = expect_min_rank(node.input(0), 2, "the input");
  const Axes axes =
      normalize_axes(Integers{node.integer("time_axis", 0), node.integer("batch_axis", 1)}, 2);
  const Value time_first = b.move_axis(x, axes[0], 0);
  return {b.move_axis(reverse_sequences(b, time_first, node.input(1)), 0, axes[0])};
}

}  // namespace

OperatorTable indexing_operators() {
  return {
      {"Gather", lower_gather, Halves::kept},
      {"GatherElements", lower_gather_elements, Halves::kept},
      {"GatherND", lower_gather_nd, Halves::kept},
      {"OneHot", lower_one_hot, Halves::kept},
      {"ReverseSequence", lower_reverse_sequence, Halves::kept},
      {"Scatter", lower_scatter_elements},
      {"ScatterElements", lower_scatter_elements},
      {"ScatterND", lower_scatter_nd},
      {"Trilu", lower_trilu, Halves::kept},
  };
}

}  // namespace hardtack::onnx
