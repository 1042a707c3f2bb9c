#include "ops/normalization.h"

#include "import/paddle/operators.h"
#include "import/paddle/operators/layout.h"
#include "ops/arithmetic.h"
#include "ops/composites.h"
#include "ops/shapes.h"

namespace hardtack::paddle {
namespace {

double epsilon_of(NodeView& node) { return node.real("epsilon", 1e-5); }

Values lower_batch_norm(Builder& b, NodeView& node) {
  node.ignore({"momentum", "MomentumTensor"});
  const bool learns_statistics = node.flag("trainable_statistics");
  if (!node.flag("use_global_stats") && (learns_statistics || !node.flag("is_test"))) {
    throw UserError("it uses the statistics of each batch, as in training")
        .with_hint("call eval() on the model before it is saved");
  }
  const Layout layout(node);
  const Value x = layout.to_channels_first(b, expect_float(node.input()));
  const auto parameter = [&](std::string_view slot) { return per_channel(b, node.input(slot), x); };
  const Value scale = node.has("Scale") ? parameter("Scale") : b.like(x, 1);
  const Value bias = node.has("Bias") ? parameter("Bias") : b.like(x, 0);
  const Value mean = parameter("Mean");
  const Value variance = parameter("Variance");
  return {layout.restore(b, batch_normalize(b, x, mean, variance, scale, bias, epsilon_of(node)))};
}

Values lower_layer_norm(Builder& b, NodeView& node) {
  const Value x = expect_float(node.input());
  const int first = node.axis("begin_norm_axis", x.rank(), 1);
  // The scale and the bias are flat.
  const auto parameter = [&](std::string_view slot) {
    return b.reshape(b.cast(node.input(slot), x.dtype()), sub_shape(x.shape(), first, x.rank()));
  };
  Value y = normalize(b, x, axis_range(first, x.rank()), epsilon_of(node));
  if (node.has("Scale")) y = b.mul(y, parameter("Scale"));
  if (node.has("Bias")) y = b.add(y, parameter("Bias"));
  return {y};
}

/// Either may be left out.
Value scale_and_shift_channels(Builder& b, NodeView& node, Value x) {
  if (node.has("Scale")) x = b.mul(x, per_channel(b, node.input("Scale"), x));
  if (node.has("Bias")) x = b.add(x, per_channel(b, node.input("Bias"), x));
  return x;
}

Values lower_group_norm(Builder& b, NodeView& node) {
  const Layout layout(node);
  const Value x = layout.to_channels_first(b, expect_float(node.input()));
  const Value normal = group_normalize(b, x, node.integer("groups"), epsilon_of(node));
  return {layout.restore(b, scale_and_shift_channels(b, node, normal))};
}

Values lower_instance_norm(Builder& b, NodeView& node) {
  const Value x = expect_min_rank(expect_float(node.input()), 3, "the input");
  const Value normal = normalize(b, x, axis_range(2, x.rank()), epsilon_of(node));
  return {scale_and_shift_channels(b, node, normal)};
}

}  // namespace

OperatorTable normalization_operators() {
  return {
      {"batch_norm sync_batch_norm", "batch_norm batch_norm_ sync_batch_norm_", lower_batch_norm,
       "X Mean Variance Scale Bias", "Y"},
      {"group_norm", "group_norm", lower_group_norm, "X Scale Bias", "Y"},
      {"instance_norm", "instance_norm", lower_instance_norm, "X Scale Bias", "Y"},
      {"layer_norm", "layer_norm", lower_layer_norm, "X Scale Bias", "Y"},
  };
}

}  // namespace hardtack::paddle
