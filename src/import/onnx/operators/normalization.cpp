// Normalisation, and Softmax with its kin.
#include "ops/normalization.h"

#include <algorithm>

#include "import/onnx/operators.h"
#include "ops/arithmetic.h"
#include "ops/composites.h"
#include "ops/reductions.h"
#include "ops/shapes.h"

namespace hardtack::onnx {
namespace {

double epsilon_of(NodeView& node) { return node.real("epsilon", 1e-5F); }

/// The first input, in the type in which its statistics are taken: never a narrower one.
Value stashed_input(Builder& b, NodeView& node) {
  const Value x = expect_float(node.input(0));
  return node.dtype("stash_type", DType::f32) == DType::f64 ? b.cast(x, DType::f64) : x;
}

Values lower_batch_normalization(Builder& b, NodeView& node) {
  const Value given = expect_float(node.input(0));
  // A vector is a batch with one channel.
  const Value x = given.rank() == 1 ? b.unsqueeze(given, {1}) : given;
  const bool is_spatial = node.flag("spatial", true);
  const auto parameter = [&](int position) {
    const Value value = b.cast(node.input(position), x.dtype());
    return is_spatial ? per_channel(b, value, x) : value;
  };
  const Value scale = parameter(1);
  const Value bias = parameter(2);
  const Value mean = parameter(3);
  const Value variance = parameter(4);
  const double epsilon = epsilon_of(node);
  const double momentum = node.real("momentum", 0.9F);
  const bool is_training = node.opset() < 7 ? !node.flag("is_test") : node.flag("training_mode");
  if (!is_training) {
    if (node.has_output(1)) {
      throw UserError("it gives the statistics of training")
          .with_hint("export the model for inference");
    }
    return {b.reshape(batch_normalize(b, x, mean, variance, scale, bias, epsilon), given.shape())};
  }

  if (!is_spatial) throw UserError("training with spatial=0 is not supported");
  Axes axes = axis_range(1, x.rank());
  axes.front() = 0;
  const Value batch_mean = reduce_mean(b, x, axes);
  const Value batch_variance = variance_about(b, x, batch_mean, axes);
  const auto running = [&](Value old, Value batch) {
    const Value blend =
        b.add(hardtack::scale(b, old, momentum), hardtack::scale(b, batch, 1 - momentum));
    return b.squeeze(blend, axes);
  };
  for (const int output : {1, 2}) node.set_output_type(output, node.stored_type(3));
  const Value y = batch_normalize(b, x, batch_mean, batch_variance, scale, bias, epsilon);
  return {b.reshape(y, given.shape()), running(mean, batch_mean),
          running(variance, batch_variance)};
}

Values lower_instance_normalization(Builder& b, NodeView& node) {
  const Value x = expect_min_rank(expect_float(node.input(0)), 3, "the input");
  const Value normal = normalize(b, x, axis_range(2, x.rank()), epsilon_of(node));
  const Value scale = per_channel(b, node.input(1), x);
  return {scale_and_shift(b, normal, scale, per_channel(b, node.input(2), x))};
}

Values lower_group_normalization(Builder& b, NodeView& node) {
  const Value x = node.input(0);
  const std::int64_t groups = node.integer("num_groups");
  const Value normal = group_normalize(b, stashed_input(b, node), groups, epsilon_of(node));
  const auto parameter = [&](int position) {
    Value vector = expect_rank(node.input(position), 1, "a parameter");
    // Before opset 21 there is one value for each group.
    if (node.opset() < 21) vector = repeat_each(b, vector, 0, floor_div(x.dim(1), groups));
    return per_channel(b, vector, x);
  };
  const Value scale = parameter(1);
  return {scale_and_shift(b, b.cast(normal, x.dtype()), scale, parameter(2))};
}

Values lower_layer_normalization(Builder& b, NodeView& node) {
  const Value x = stashed_input(b, node);
  const Axes axes = axis_range(node.axis(x.rank(), -1), x.rank());
  const double epsilon = epsilon_of(node);
  const Value normal = b.cast(normalize(b, x, axes, epsilon), node.input(0).dtype());
  const Value y = scale_and_shift(b, normal, node.input(1), node.optional_input(2));
  if (!node.has_output(1) && !node.has_output(2)) return {y};

  for (const int output : {1, 2})
    node.set_output_type(output, node.dtype("stash_type", DType::f32));
  const Value mean = reduce_mean(b, x, axes);
  const Value variance = b.add(variance_about(b, x, mean, axes), b.like(x, epsilon));
  return {y, mean, b.div(b.like(x, 1), b.apply(ScalarOp::sqrt, {variance}))};
}

Values lower_rms_normalization(Builder& b, NodeView& node) {
  const Value x = stashed_input(b, node);
  const Axes axes = axis_range(node.axis(x.rank(), -1), x.rank());
  const Value normal = b.cast(rms_normalize(b, x, axes, epsilon_of(node)), node.input(1).dtype());
  node.set_output_type(0, node.stored_type(1));
  return {scale_and_shift(b, normal, node.input(1), {})};
}

Values lower_lp_normalization(Builder& b, NodeView& node) {
  const Value x = expect_float(node.input(0));
  const Value norm = reduce_norm(b, x, {node.axis(x.rank(), -1)}, node.integer("p", 2));
  const Value zero = b.like(x, 0);
  return {b.select(b.equal(norm, zero), zero, b.div(x, norm))};
}

Values lower_mean_variance_normalization(Builder& b, NodeView& node) {
  const Value x = expect_float(node.input(0));
  Axes axes = normalize_axes(node.integers("axes", Integers{0, 2, 3}), x.rank());
  if (axes.empty()) axes = axis_range(0, x.rank());
  std::sort(axes.begin(), axes.end());
  const Value mean = reduce_mean(b, x, axes);
  const Value deviation = b.apply(ScalarOp::sqrt, {variance_about(b, x, mean, axes)});
  return {b.div(b.sub(x, mean), b.add(deviation, b.like(x, node.real("epsilon", 1e-9F))))};
}

Values lower_lrn(Builder& b, NodeView& node) {
  return {local_response_normalize(b, node.input(0), node.integer("size"),
                                   node.real("alpha", 1e-4F), node.real("beta", 0.75F),
                                   node.real("bias", 1))};
}

/// Before opset 13, all axes from `axis` on are taken together.
Axes softmax_axes(NodeView& node) {
  const int rank = expect_float(node.input(0)).rank();
  return node.opset() < 13 ? axis_range(node.axis(rank, 1), rank) : Axes{node.axis(rank, -1)};
}

Values lower_softmax(Builder& b, NodeView& node) {
  return {softmax(b, node.input(0), softmax_axes(node))};
}

Values lower_log_softmax(Builder& b, NodeView& node) {
  return {log_softmax(b, node.input(0), softmax_axes(node))};
}

Values lower_hardmax(Builder& b, NodeView& node) {
  const Value x = node.input(0);
  const Axes axes = softmax_axes(node);
  const auto count = [&](int first, int end) {
    return element_count(sub_shape(x.shape(), first, end));
  };
  const int end = axes.back() + 1;
  const Shape shape = {count(0, axes.front()), count(axes.front(), end), count(end, x.rank())};
  const Value first = arg_extreme(b, ScalarOp::max, b.reshape(x, shape), 1, false);
  return {b.reshape(b.cast(b.equal(b.iota(shape, 1), first), x.dtype()), x.shape())};
}

}  // namespace

OperatorTable normalization_operators() {
  return {
      {"BatchNormalization", lower_batch_normalization},
      {"GroupNormalization", lower_group_normalization},
      {"Hardmax", lower_hardmax},
      {"InstanceNormalization", lower_instance_normalization},
      {"LRN", lower_lrn},
      {"LayerNormalization", lower_layer_normalization},
      {"LogSoftmax", lower_log_softmax},
      {"LpNormalization", lower_lp_normalization},
      {"MeanVarianceNormalization", lower_mean_variance_normalization},
      {"RMSNormalization", lower_rms_normalization},
      {"Softmax", lower_softmax},
  };
}

}  // namespace hardtack::onnx
