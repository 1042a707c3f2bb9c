#include "passes/quantize/quantize.h"

#include <algorithm>
#include <functional>
#include <iterator>

#include "eval/evaluate.h"
#include "ops/narrow.h"
#include "ops/quantization.h"
#include "passes/quantize/weights.h"
#include "passes/splice.h"

namespace hardtack {
namespace {

Value vector_of(Builder& b, const std::vector<float>& values) {
  Tensor tensor(DType::f32, {std::ssize(values)});
  std::ranges::copy(values, tensor.mutable_elements<float>().begin());
  return b.constant(tensor);
}

/// `x` as its bytes give it back.
Value through_bytes(Builder& b, Value x, const ActivationPlan& plan) {
  const Value scale = b.like(x, plan.scale);
  const Value zero_point = b.scalar(DType::u8, plan.zero_point);
  return dequantize(b, {quantize(b, x, {DType::u8, scale, zero_point}), scale, zero_point});
}

Value scales_of_rows(Builder& b, Value x) {
  constexpr double least_peak = 1e-20;  // A row of zeros needs a scale too.
  const Value peak = b.reduce(ScalarOp::max, b.apply(ScalarOp::abs, {x}), {x.rank() - 1});
  const Value bounded = b.max(peak, b.like(x, least_peak));
  return b.mul(bounded, b.like(x, 1.0 / 127));
}

Tensor in_halves(Value weights) {
  Builder b;
  return evaluate_constant(b.cast(b.constant(evaluate_constant(weights)), DType::f16));
}

Tensor as_int4(const Tensor& steps) {
  Tensor narrow(DType::i4, steps.extents());
  std::ranges::transform(steps.bytes(), narrow.mutable_bytes().begin(),
                         [](std::byte step) { return step & std::byte{15}; });
  return narrow;
}

/// Two to a byte, each with 8 added.
Tensor as_pairs(const Tensor& steps) {
  Tensor pairs(DType::u8, {steps.extents()[0], steps.extents()[1] / 2});
  const std::int8_t* step = steps.elements<std::int8_t>().data();
  for (std::uint8_t& pair : pairs.mutable_elements<std::uint8_t>()) {
    pair = static_cast<std::uint8_t>((step[0] + 8) | (step[1] + 8) << 4);
    step += 2;
  }
  return pairs;
}

/// Only the rows that are asked for are widened.
Value look_up(Builder& b, const Layer& layer, Precision precision, Value indices) {
  const auto rows_of = [&](const Tensor& table) { return b.gather(b.constant(table), indices, 0); };
  if (precision == Precision::f16) return b.cast(rows_of(in_halves(layer.weights)), DType::f32);
  if (precision == Precision::int8) {
    const RoundedFilters rounded = round_to_int8(Filters(layer));
    return dequantize(b, {rows_of(rounded.steps), rows_of(rounded.scales)});
  }
  const RoundedFilters rounded = round_to_int4(Filters(layer));
  const Value steps = unpack_fields(b, rows_of(as_pairs(rounded.steps)), 4);
  const Value scales =
      spread_over_blocks(b, rows_of(rounded.scales), indices.rank(), int4_block, steps.dim(-1));
  return dequantize(b, {steps, scales, b.like(steps, 8)});
}

Value int8_weights(Builder& b, const Layer& layer, const RoundedFilters& rounded) {
  if (layer.kind == Layer::Kind::product) {
    return dequantize(
        b, {b.constant(transposed(rounded.steps)), b.constant(transposed(rounded.scales))});
  }
  Extents extents;
  for (const Dim& size : layer.weights.shape()) extents.push_back(size.value());
  Extents of_scales(extents.size(), 1);
  of_scales[0] = extents[0];
  return dequantize(b, {b.constant(rounded.steps.reshaped(extents)),
                        b.constant(rounded.scales.reshaped(of_scales))});
}

Value narrow_weights(Builder& b, const Layer& layer, Precision precision) {
  if (precision == Precision::f32) return b.constant(evaluate_constant(layer.weights));
  if (precision == Precision::f16) return b.cast(b.constant(in_halves(layer.weights)), DType::f32);
  if (precision == Precision::int8) return int8_weights(b, layer, round_to_int8(Filters(layer)));
  const RoundedFilters rounded = round_to_int4(Filters(layer));
  const Value steps = b.constant(as_int4(transposed(rounded.steps)));
  const Value scales = b.constant(transposed(rounded.scales));
  return dequantize(b, {steps, spread_over_blocks(b, scales, 0, int4_block, steps.dim(0))});
}

Value multiply(Builder& b, const Layer& layer, Value data, Value weights) {
  const Node& node = *layer.node;
  return b.add_value(node.op, {data, b.broadcast_to(weights, node.operands[1].shape())},
                     node.results[0]);
}

Value multiply_bytes(Builder& b, const Layer& layer, Value data, const ActivationPlan& plan) {
  Filters filters(layer);
  if (!plan.factors.empty()) {
    filters.divide_channels(plan.factors);
    data = b.mul(data, vector_of(b, plan.factors));
  }
  const RoundedFilters rounded = round_to_int8(filters);
  const Value weights = int8_weights(b, layer, rounded);
  Value product;
  if (plan.scaling == ActivationPlan::Scaling::fixed) {
    product = multiply(b, layer, through_bytes(b, data, plan), weights);
  } else {
    // Rows are scaled back after the product, which so sees bytes with one scale.
    const Value scales = scales_of_rows(b, data);
    const Value bytes = quantize(b, data, {DType::i8, scales});
    product = b.mul(multiply(b, layer, dequantize(b, {bytes, b.like(data, 1)}), weights), scales);
  }
  return b.add(product, b.constant(lost_means(filters, rounded, plan.means)));
}

/// `operand` is the one that is not the weights.
Value build_layer(Builder& b, const Layer& layer, Precision precision, Value operand,
                  std::span<const ActivationPlan> plans) {
  if (!layer.activation) {
    if (precision != Precision::f32) return look_up(b, layer, precision, operand);
    return b.gather(narrow_weights(b, layer, precision), operand, 0);
  }
  if (precision == Precision::int8 && !plans.empty()) {
    const ActivationPlan& plan = plans[*layer.activation];
    if (plan.scaling != ActivationPlan::Scaling::none)
      return multiply_bytes(b, layer, operand, plan);
  }
  return multiply(b, layer, operand, narrow_weights(b, layer, precision));
}

using LayerRule = std::function<Value(Builder&, std::size_t layer, Value operand, const Values&)>;

Graph replace_layers(const LayeredGraph& source, std::vector<TensorType> more_inputs,
                     const LayerRule& rule) {
  const std::vector<Layer>& layers = source.layers();
  std::size_t next = 0;
  const auto replace = [&](Builder& b, const Node& node, const Values& operands,
                           const Values& more) -> Value {
    if (next == layers.size() || layers[next].node != &node) return {};
    const std::size_t layer = next++;
    return rule(b, layer, operands[layers[layer].activation ? 0 : 1], more);
  };
  return splice(source.graph(), {.more_inputs = std::move(more_inputs), .replace = replace});
}

}  // namespace

Precision wider_than(Precision precision) {
  return precision == Precision::int4 ? Precision::int8 : Precision::f32;
}

Precision precision_for(const Layer& layer, Precision wanted) {
  if (wanted != Precision::int4) return wanted;
  if (layer.kind == Layer::Kind::convolution) return Precision::int8;
  const Dim& depth = layer.weights.dim(layer.kind == Layer::Kind::product ? -2 : -1);
  return depth.value() % int4_block == 0 ? wanted : Precision::int8;
}

Graph quantize_layers(const LayeredGraph& source, std::span<const Precision> precisions,
                      std::span<const ActivationPlan> plans) {
  return replace_layers(source, {}, [&](Builder& b, std::size_t i, Value operand, const Values&) {
    if (precisions[i] == Precision::f32) return Value{};
    return build_layer(b, source.layers()[i], precisions[i], operand, plans);
  });
}

Graph quantize_with_switches(const LayeredGraph& source, std::span<const Precision> precisions,
                             std::span<const ActivationPlan> plans) {
  const auto rule = [&](Builder& b, std::size_t i, Value operand, const Values& switches) {
    if (precisions[i] == Precision::f32) return Value{};
    const auto in = [&](Precision precision) {
      return [&, precision](Builder& inner, const Values& operands) {
        return Values{build_layer(inner, source.layers()[i], precision, operands[0], plans)};
      };
    };
    const Value is_on = b.slice(switches[0], 0, static_cast<std::int64_t>(i), 1);
    return b.branch(is_on, {operand}, in(precisions[i]), in(wider_than(precisions[i])))[0];
  };
  return replace_layers(source, {{DType::boolean, {std::ssize(precisions)}}}, rule);
}

}  // namespace hardtack
