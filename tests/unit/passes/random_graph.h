#pragma once

#include <numeric>

#include "ops/permutation.h"
#include "tests/unit/ops/graph_testing.h"

namespace hardtack {

/// Makes a graph of views, data movement and arithmetic, with nothing folded.
class RandomGraph {
 public:
  explicit RandomGraph(unsigned seed) : random_(seed) {}

  Graph make(int steps) && {
    Shape shape(1 + below(4));
    for (Dim& size : shape) size = 1 + below(4);
    values_.push_back(add(op::Input{}, {}, shape));
    // A pooling that changes nothing: transposes sink only where there is one.
    values_.push_back(add(op::WindowReduce{ScalarOp::max, std::vector<Window>(shape.size())},
                          {values_[0]}, shape));
    for (int i = 0; i < steps; ++i) {
      const Value next = step(below(4) == 0 ? any_value() : values_.back());
      if (element_count(next.shape()).value() <= 600) values_.push_back(next);
    }
    graph_.set_outputs({values_.back(), any_value(), any_value()});
    return std::move(graph_);
  }

 private:
  int below(std::int64_t limit) { return static_cast<int>(random_() % limit); }
  Value any_value() { return values_[below(std::ssize(values_))]; }

  Value add(Op op, Values operands, Shape shape, DType dtype = DType::f32) {
    return graph_.add(std::move(op), std::move(operands), {{dtype, std::move(shape)}}).result();
  }
  Value constant(const Tensor& t) { return add(op::Constant{t}, {}, t.type().shape, t.dtype()); }

  Value step(Value x) {
    const int axis = below(x.rank());
    Shape shape = x.shape();
    switch (below(11)) {
      case 0:
      case 1: return transpose(x);
      case 2: return reshape(x, axis);
      case 3:
        for (Dim& size : shape) size = size == 1 ? 1 + below(3) : size;
        return add(op::Broadcast{}, {x}, shape);
      case 4: return slice(x, axis);
      case 5: return gather(x, axis);
      case 6: shape[axis] *= 2; return add(op::Concat{axis}, {x, partner(x)}, shape);
      case 7: return pad(x, axis);
      case 8: shape[axis] = 1; return add(op::Reduce{ScalarOp::max, {axis}}, {x}, shape);
      default: {
        const ScalarOp functions[] = {ScalarOp::add, ScalarOp::sub, ScalarOp::mul, ScalarOp::min};
        Values operands{x, partner(x)};
        if (below(2) == 0) std::swap(operands[0], operands[1]);
        return add(op::Elementwise{functions[below(4)]}, operands, shape);
      }
    }
  }

  /// A value of the same shape: an earlier one, or a broadcast constant.
  Value partner(Value x) {
    const Value earlier = any_value();
    if (earlier.shape() == x.shape()) return earlier;
    Extents extents = to_extents(x.shape());
    for (std::int64_t& size : extents) size = below(3) == 0 ? size : 1;
    const std::vector<double> same(element_count(extents), below(2));
    const Tensor data = below(3) == 0 ? floats(extents, same) : random_tensor(extents, random_());
    const Value stretched = add(op::Broadcast{}, {constant(data)}, x.shape());
    values_.insert(values_.begin(), stretched);
    return stretched;
  }

  Value transpose(Value x) {
    Axes order = identity_permutation(x.rank());
    for (int i = 1; i < x.rank(); ++i) std::swap(order[i], order[below(i + 1)]);
    return add(op::Transpose{order}, {x}, permuted(x.shape(), order));
  }

  Value reshape(Value x, int axis) {
    Shape shape = x.shape();
    if (axis > 0 && (below(2) == 0 || x.rank() > 4)) {
      shape[axis - 1] *= shape[axis];
      shape.erase(shape.begin() + axis);
    } else {
      const std::int64_t outer = std::gcd(shape[axis].value(), 1 + below(4));
      shape[axis] = floor_div(shape[axis], outer);
      shape.insert(shape.begin() + axis + below(2), outer);
    }
    return add(op::Reshape{}, {x}, shape);
  }

  Value slice(Value x, int axis) {
    op::Slice slice{Shape(x.rank()), Extents(x.rank(), 1)};
    const std::int64_t start = below(x.dim(axis).value());
    const std::int64_t stride = 1 + below(2);
    const bool backwards = below(2) == 0;
    slice.starts[axis] = start;
    slice.steps[axis] = backwards ? -stride : stride;
    Shape shape = x.shape();
    shape[axis] = 1 + (backwards ? start : shape[axis].value() - 1 - start) / stride;
    return add(slice, {x}, shape);
  }

  Value gather(Value x, int axis) {
    const Extents extents(x.rank() == 1 ? 1 : below(x.rank() > 4 ? 2 : 3), 1 + below(3));
    std::vector<std::int64_t> indices(element_count(extents));
    for (std::int64_t& index : indices) index = below(x.dim(axis).value() + 1);
    Shape shape = x.shape();
    shape.insert(shape.erase(shape.begin() + axis), extents.begin(), extents.end());
    return add(op::Gather{axis}, {x, constant(integers(indices).reshaped(extents))}, shape);
  }

  Value pad(Value x, int axis) {
    op::Pad pad{Shape(x.rank()), Shape(x.rank())};
    pad.before[axis] = below(2);
    pad.after[axis] = below(2);
    Shape shape = x.shape();
    shape[axis] += pad.before[axis] + pad.after[axis];
    return add(pad, {x, constant(floats({}, {0.5}))}, shape);
  }

  std::mt19937 random_;
  Graph graph_;
  Values values_;
};

}  // namespace hardtack
