#include "passes/keep_quantized.h"

#include <algorithm>
#include <unordered_map>

#include "ops/composites.h"
#include "ops/permutation.h"
#include "ops/quantized_products.h"
#include "ops/shapes.h"
#include "passes/match.h"

namespace hardtack {
namespace {

/// So many products of two differences of bytes always fit an i32.
constexpr std::int64_t deepest_product = 1 << 15;

bool dequantizes_bytes(Value value) {
  return is_composite(*value.node, composite_name::dequantize) && value.dtype() == DType::f32 &&
         is_byte(value.operand(0).dtype()) && value.operand(2).dtype() == value.operand(0).dtype();
}

/// A scale that keeps the order of bytes, and that dividing by undoes.
std::optional<double> plain_scale(Value scale) {
  const std::optional<double> value = known_splat(scale);
  return value && *value > 0x1p-100 && *value < 0x1p100 ? value : std::nullopt;
}

/// The new scalar for an old scale or zero point, if one serves the whole tensor.
Value single_parameter(Rewriter& r, Value old) {
  if (const auto value = known_splat(old)) return r.builder().scalar(old.dtype(), *value);
  old = without_broadcast(old);
  return element_count(old.shape()) == 1 ? r.builder().reshape(r[old], {}) : Value{};
}

/// Constant bytes in the new graph. Each parameter is a scalar, or a vector along `axis`.
struct Weights {
  Quantized parts;
  std::optional<int> axis;
};

std::optional<Weights> dequantized_weights(Rewriter& r, Value old) {
  Weights weights{{r[old.operand(0)], {}, {}}, {}};
  for (const int position : {1, 2}) {
    Value& parameter = position == 1 ? weights.parts.scale : weights.parts.zero_point;
    const Value given = without_broadcast(old.operand(position));
    if (!r.is_constant(given)) return std::nullopt;
    parameter = single_parameter(r, given);
    if (parameter) continue;
    const Axes axes = non_unit_axes(given.shape());
    if (axes.size() != 1 || weights.axis.value_or(axes[0]) != axes[0]) return std::nullopt;
    weights.axis = axes[0];
    parameter = r.builder().reshape(r[given], {given.dim(axes[0])});
  }
  return weights;
}

std::optional<Weights> find_weights(Rewriter& r, Value old) {
  if (dequantizes_bytes(old))
    return r.is_constant(old.operand(0)) ? dequantized_weights(r, old) : std::nullopt;
  if (!old.as<op::Transpose>() && !old.as<op::Reshape>()) return std::nullopt;
  const Value source = old.operand(0);
  std::optional<Weights> weights = find_weights(r, source);
  if (!weights) return std::nullopt;
  Value& bytes = weights->parts.values;
  bytes = r.builder().add_value(old.node->op, {bytes}, {bytes.dtype(), old.shape()});
  if (!weights->axis) return weights;
  if (const auto* transpose = old.as<op::Transpose>()) {
    weights->axis = inverse_permutation(transpose->permutation)[*weights->axis];
    return weights;
  }
  if (!differ_only_in_unit_axes(source.shape(), old.shape())) return std::nullopt;
  const Axes before = non_unit_axes(source.shape());
  weights->axis =
      non_unit_axes(old.shape())[std::ranges::find(before, *weights->axis) - before.begin()];
  return weights;
}

/// What quantize() makes of an old value, with constant parameters.
struct Quantizing {
  Value real;
  double scale = 1;
  double zero_point = 0;
  DType dtype = DType::u8;
};

std::optional<Quantizing> as_quantizing(Value value) {
  if (!value.as<op::Cast>() || !is_byte(value.dtype()) || value.operand(0).dtype() != DType::f32)
    return std::nullopt;
  Quantizing result{.real = value.operand(0), .dtype = value.dtype()};
  if (is_result_of(result.real, ScalarOp::add)) {
    const std::optional<double> zero_point = known_splat(result.real.operand(1));
    if (!zero_point) return std::nullopt;
    result.zero_point = *zero_point;
    result.real = result.real.operand(0);
  }
  if (!is_result_of(result.real, ScalarOp::round)) return std::nullopt;
  result.real = result.real.operand(0);
  if (!is_result_of(result.real, ScalarOp::div)) return result;
  if (const std::optional<double> scale = plain_scale(result.real.operand(1))) {
    result.scale = *scale;
    result.real = result.real.operand(0);
  }
  return result;
}

/// An empty window has no byte to stand for its maximum.
bool fills_every_window(const op::WindowReduce& pool, const Shape& from, const Shape& to) {
  for (std::size_t axis = 0; axis < from.size(); ++axis) {
    const Window& window = pool.windows[axis];
    const bool may_start_outside = window.padding != 0;
    if (may_start_outside && (window.dilation != 1 || !provably_lt(window.padding, window.size)))
      return false;
    const Dim last_start = (to[axis] - 1) * window.stride - window.padding;
    if (provably_le(from[axis], last_start)) return false;
  }
  return true;
}

class Keeper {
 public:
  Value rewrite(Rewriter& r, const Node& node) {
    const Value old = node.result();
    if (r.is_constant(old)) return {};
    if (const std::optional<Quantizing> quantizing = as_quantizing(old))
      return bytes_of(r, *quantizing);
    if (node.as<op::Conv>()) return convolution(r, node);
    if (node.as<op::MatMul>()) return product(r, node);
    const std::optional<Quantized> kept =
        dequantizes_bytes(old) ? dequantized_data(r, old) : moved_data(r, node);
    if (!kept) return {};
    data_.insert_or_assign(&node, *kept);
    return dequantize(r.builder(), *kept);
  }

 private:
  const Quantized* data_of(Value old) const {
    const auto found = data_.find(old.node);
    return found == data_.end() ? nullptr : &found->second;
  }

  Value bytes_of(Rewriter& r, Quantizing to) const {
    Builder& b = r.builder();
    const Value real = to.real;
    if (const Quantized* data = data_of(real); data && data->values.dtype() == to.dtype &&
                                               known_splat(data->scale) == to.scale &&
                                               known_splat(data->zero_point) == to.zero_point) {
      return data->values;
    }
    if (const auto* concat = real.as<op::Concat>(); concat && r.uses().only_user(real)) {
      Values parts;
      for (const Value part : real.node->operands) {
        to.real = part;
        parts.push_back(bytes_of(r, to));
      }
      return b.concat(parts, concat->axis);
    }
    const Value scale = b.scalar(DType::f32, to.scale);
    const Value zero_point = to.zero_point == 0 ? Value{} : b.scalar(DType::f32, to.zero_point);
    return quantize(b, r[real], {to.dtype, scale, zero_point});
  }

  std::optional<Quantized> dequantized_data(Rewriter& r, Value old) const {
    if (r.is_constant(old.operand(0))) return std::nullopt;
    Quantized data{r[old.operand(0)], single_parameter(r, old.operand(1)),
                   single_parameter(r, old.operand(2))};
    if (!data.scale || !data.zero_point) return std::nullopt;
    // Signed bytes after a Relu count from -128. As unsigned ones they need no zero point.
    std::optional<Quantizing> source = as_quantizing(old.operand(0));
    if (source && source->dtype == DType::i8 && known_splat(data.zero_point) == -128.0) {
      source->dtype = DType::u8;
      source->zero_point += 128;
      data.values = bytes_of(r, *source);
      data.zero_point = r.builder().scalar(DType::u8, 0);
    }
    return data;
  }

  std::optional<Quantized> moved_data(Rewriter& r, const Node& node) const {
    const Quantized* data = node.operands.empty() ? nullptr : data_of(node.operands[0]);
    if (data == nullptr) return std::nullopt;
    const Shape& shape = node.results[0].shape;
    Values operands = {data->values};
    if (const auto* pool = node.as<op::WindowReduce>()) {
      if (pool->combine != ScalarOp::max || !plain_scale(data->scale) ||
          !fills_every_window(*pool, data->values.shape(), shape)) {
        return std::nullopt;
      }
    } else if (node.as<op::Pad>() && known_splat(node.operands[1]) == 0.0) {
      operands.push_back(data->zero_point);
    } else if (!is_view(node) || node.as<op::Broadcast>()) {
      return std::nullopt;
    }
    return Quantized{r.builder().add_value(node.op, operands, {data->values.dtype(), shape}),
                     data->scale, data->zero_point};
  }

  static Value scaled(Builder& b, const Quantized& sums) {
    return b.mul(b.cast(sums.values, DType::f32), sums.scale);
  }

  Value convolution(Rewriter& r, const Node& node) const {
    const Quantized* data = data_of(node.operands[0]);
    if (data == nullptr) return {};
    const Shape& filters = node.operands[1].shape();
    if (!provably_le(element_count(Shape(filters.begin() + 1, filters.end())), deepest_product))
      return {};
    const std::optional<Weights> weights = find_weights(r, node.operands[1]);
    if (!weights || weights->axis.value_or(0) != 0) return {};
    return scaled(r.builder(),
                  quantized_conv(r.builder(), *data, weights->parts, *node.as<op::Conv>(),
                                 space_of(node.results[0].shape)));
  }

  Value product(Rewriter& r, const Node& node) const {
    const Quantized* data = data_of(node.operands[0]);
    const Value right = node.operands[1];
    if (data == nullptr || !provably_le(right.dim(-2), deepest_product)) return {};
    const Value matrix = without_broadcast(right);
    const Shape shape = {right.dim(-2), right.dim(-1)};
    if (!differ_only_in_unit_axes(matrix.shape(), shape) || matrix.dim(-2) != shape[0] ||
        matrix.dim(-1) != shape[1]) {
      return {};
    }
    std::optional<Weights> weights = find_weights(r, matrix);
    if (!weights || weights->axis.value_or(matrix.rank() - 1) != matrix.rank() - 1) return {};
    weights->parts.values = r.builder().reshape(weights->parts.values, shape);
    return scaled(r.builder(), quantized_product(r.builder(), *data, weights->parts));
  }

  /// The new bytes that an old float stands for, if they have one scale and one zero point.
  std::unordered_map<const Node*, Quantized> data_;
};

}  // namespace

Graph keep_quantized(const Graph& graph) {
  Keeper keeper;
  return rewrite_values(graph,
                        [&](Rewriter& r, const Node& node) { return keeper.rewrite(r, node); });
}

}  // namespace hardtack
