// The nodes that compute. Arithmetic on storage-only types is done in f32 and rounded back.
#include <algorithm>

#include "ops/builder_state.h"
#include "ops/narrow.h"
#include "ops/shapes.h"
#include "ops/window_checks.h"

namespace hardtack {
namespace {

Value widened(Builder& b, Value x) {
  return is_storage_only(x.dtype()) ? b.cast(x, DType::f32) : x;
}

void check_accepts(ScalarOp function, DType dtype) {
  if (!accepts(function, dtype)) {
    throw UserError("{} is not defined for {}", to_string(function), dtype);
  }
}

/// A node that combines the elements of `x` by `combine`.
Value add_combining(Builder& b, Op op, ScalarOp combine, Value x, Shape shape) {
  const Value wide = widened(b, x);
  check_accepts(combine, wide.dtype());
  return b.cast(b.add_value(std::move(op), {wide}, {wide.dtype(), std::move(shape)}), x.dtype());
}

/// A node that sums products of `left` and `right`.
Value add_contraction(Builder& b, Op op, Value left, Value right, Shape shape,
                      std::optional<DType> accumulator) {
  if (!accumulator && left.dtype() != right.dtype()) {
    throw UserError("the operands must have one type, but are {} and {}", left.dtype(),
                    right.dtype());
  }
  const DType result = accumulator.value_or(left.dtype());
  const DType wide = is_storage_only(result) ? DType::f32 : result;
  check_accepts(ScalarOp::mul, wide);
  return b.cast(b.add_value(std::move(op), {left, right}, {wide, std::move(shape)}), result);
}

void check_windows(Builder& b, const std::vector<Window>& windows, const Shape& result) {
  for (const Window& window : windows) {
    check_window(window);
  }
  for (const Dim& size : result) b.require_at_most(0, size, "the input is smaller than the window");
}

Shape followed_by(Shape shape, const Dim& rows, const Dim& columns) {
  shape.push_back(rows);
  shape.push_back(columns);
  return shape;
}

}  // namespace

Value Builder::apply(ScalarOp function, Values operands) {
  HT_ASSERT(std::cmp_equal(operands.size(), arity(function)));
  const bool is_select = function == ScalarOp::select;
  if (is_select && operands[0].dtype() != DType::boolean) {
    throw UserError("a condition must be bool, but is {}", operands[0].dtype());
  }
  const DType dtype = operands.back().dtype();
  const DType other = operands[is_select ? 1 : 0].dtype();
  if (other != dtype) {
    throw UserError("the operands of {} must have one type, but are {} and {}", to_string(function),
                    other, dtype);
  }
  if (is_storage_only(dtype) && !is_select) {
    for (Value& operand : operands) operand = widened(*this, operand);
    const Value wide = apply(function, std::move(operands));
    return wide.dtype() == DType::f32 ? cast(wide, dtype) : wide;
  }
  check_accepts(function, dtype);

  Shape shape = operands[0].shape();
  for (const Value operand : operands) {
    if (operand.shape() != shape) shape = broadcast_shapes(shape, operand.shape());
  }
  for (Value& operand : operands) operand = broadcast_to(operand, shape);
  return add_value(op::Elementwise{function}, std::move(operands),
                   {result_type(function, dtype), std::move(shape)});
}

Value Builder::cast(Value x, DType to) {
  if (is_narrow(x.dtype()) || is_narrow(to)) return convert(*this, x, to, {});
  return x.dtype() == to ? x : add_value(op::Cast{}, {x}, {to, x.shape()});
}

Value Builder::bitcast(Value x, DType to) {
  if (x.dtype() == to) return x;
  if (size_of(x.dtype()) != size_of(to) || x.dtype() == DType::boolean || to == DType::boolean) {
    throw UserError("the bits of {} cannot be read as {}", x.dtype(), to);
  }
  return add_value(op::Bitcast{}, {x}, {to, x.shape()});
}

Value Builder::reduce(ScalarOp combine, Value x, Axes axes) {
  std::ranges::sort(axes);
  axes.erase(std::unique(axes.begin(), axes.end()), axes.end());
  Shape shape = x.shape();
  for (const int axis : axes) {
    check_axis_of(x, axis);
    shape[axis] = 1;
  }
  return add_combining(*this, op::Reduce{combine, std::move(axes)}, combine, x, std::move(shape));
}

Value Builder::prefix_scan(ScalarOp combine, Value x, int axis) {
  check_axis_of(x, axis);
  return add_combining(*this, op::PrefixScan{combine, axis}, combine, x, x.shape());
}

Value Builder::window_reduce(ScalarOp combine, Value x, std::vector<Window> windows, Shape result) {
  HT_ASSERT(windows.size() == x.shape().size() && result.size() == windows.size());
  check_windows(*this, windows, result);
  return add_combining(*this, op::WindowReduce{combine, std::move(windows)}, combine, x,
                       std::move(result));
}

Value Builder::matmul(Value a, Value b, std::optional<DType> accumulator) {
  const std::string message = fmt::format("cannot multiply {} by {}", a.shape(), b.shape());
  if (a.rank() < 2 || b.rank() < 2) throw UserError("{}: a matrix has two axes", message);

  const Dim rows = a.dim(-2);
  const Dim columns = b.dim(-1);
  const Dim depth = a.dim(-1).is_constant() ? a.dim(-1) : b.dim(-2);
  a = expect_shape(a, followed_by(batch_of(a.shape()), rows, depth), message);
  b = expect_shape(b, followed_by(batch_of(b.shape()), depth, columns), message);

  const Shape batch = broadcast_shapes(batch_of(a.shape()), batch_of(b.shape()));
  a = broadcast_to(a, followed_by(batch, rows, depth));
  b = broadcast_to(b, followed_by(batch, depth, columns));
  return add_contraction(*this, op::MatMul{}, a, b, followed_by(batch, rows, columns), accumulator);
}

Value Builder::conv(Value x, Value weights, std::vector<Window> windows, std::int64_t groups,
                    const Shape& result_space, std::optional<DType> accumulator) {
  HT_ASSERT(result_space.size() == windows.size());
  check_conv_operands(x, weights, windows.size(), groups);
  check_windows(*this, windows, result_space);

  Shape filters{weights.dim(0), weights.dim(1)};
  for (const Window& window : windows) filters.emplace_back(window.size);
  weights = expect_shape(weights, filters, "the weights do not have the size of the window");
  require_equal(mod(filters[0], groups), 0, "the filters do not divide evenly into the groups");

  Shape data = x.shape();
  data.back() = filters[1] * groups;
  x = expect_shape(x, data, "the input does not have as many channels as the weights expect");

  Shape shape = result_space;
  shape.insert(shape.begin(), x.dim(0));
  shape.push_back(filters[0]);
  return add_contraction(*this, op::Conv{std::move(windows), groups}, x, weights, std::move(shape),
                         accumulator);
}

Value Builder::sort(Value keys) {
  HT_ASSERT(keys.dtype() == DType::i64);
  check_axis_of(keys, 0);
  return add_value(op::Sort{}, {keys}, keys.type());
}

}  // namespace hardtack
