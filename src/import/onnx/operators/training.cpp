// Losses, and the steps of optimisers.
#include <functional>

#include "import/onnx/operators.h"
#include "ops/arithmetic.h"
#include "ops/indexing.h"
#include "ops/normalization.h"
#include "ops/reductions.h"
#include "ops/shapes.h"

namespace hardtack::onnx {
namespace {

/// The loss for log-probabilities [n, classes, ...], with the node's targets and weights.
Value likelihood_loss(Builder& b, NodeView& node, Value scores) {
  const Dim& classes = scores.dim(1);
  const Value given =
      b.cast(expect_rank(node.input(1), scores.rank() - 1, "the target"), DType::i64);
  const Shape shape = joined({scores.dim(0)}, sub_shape(scores.shape(), 2, scores.rank()));
  const Value labels = b.expect_shape(given, shape, "the target does not fit the input");
  const Value is_ignored = node.has("ignore_index")
                               ? b.equal(labels, b.symbolic(node.integer("ignore_index")))
                               : b.full(DType::boolean, shape, 0);
  const Value target = b.select(is_ignored, b.symbolic(0), labels);

  const Value zero = b.like(scores, 0);
  Value weights = b.like(scores, 1);
  if (const Value table = node.optional_input(2)) {
    b.require_equal(expect_rank(table, 1, "the tensor of weights").dim(0), classes,
                    "there is not one weight for each class");
    weights = gather(b, table, target, 0);
  }
  const Value chosen = b.squeeze(gather_elements(b, scores, b.unsqueeze(target, {1}), 1), {1});
  const Value losses = b.select(is_ignored, zero, b.apply(ScalarOp::neg, {b.mul(chosen, weights)}));

  enum class Reduction : std::uint8_t { mean, sum, none };
  const auto reduction = node.choice<Reduction>(
      "reduction", {{"mean", Reduction::mean}, {"sum", Reduction::sum}, {"none", Reduction::none}});
  if (reduction == Reduction::none) return losses;
  const auto total = [&](Value x) {
    return b.reshape(reduce_sum(b, x, axis_range(0, x.rank())), {});
  };
  const Value sum = total(losses);
  return reduction == Reduction::sum ? sum : b.div(sum, total(b.select(is_ignored, zero, weights)));
}

Value class_scores(NodeView& node) {
  return expect_min_rank(expect_float(node.input(0)), 2, "the input");
}

Values lower_likelihood_loss(Builder& b, NodeView& node) {
  return {likelihood_loss(b, node, class_scores(node))};
}

Values lower_cross_entropy_loss(Builder& b, NodeView& node) {
  const Value scores = log_softmax(b, class_scores(node), {1});
  return {likelihood_loss(b, node, scores), scores};
}

/// One tensor that an optimiser works on. The rate and the count of steps so far have its type.
struct Parameter {
  Value rate;
  Value steps;
  Value x;
  Value gradient;  ///< With that of the penalty on the norm of `x`.
  Values moments;
};

/// Inputs and outputs are listed by kind: all tensors, then all gradients, then each moment.
/// `update` gives the new tensor and its new moments.
Values optimize_each(Builder& b, NodeView& node, int moment_count,
                     const std::function<Values(const Parameter&)>& update) {
  const Values inputs = node.inputs(2);
  const std::size_t count = inputs.size() / (2 + moment_count);
  if (count == 0 || count * (2 + moment_count) != inputs.size()) {
    throw UserError("each tensor needs a gradient and {} more inputs", moment_count);
  }
  Values results(count * (1 + moment_count));
  for (std::size_t i = 0; i < count; ++i) {
    const Value x = expect_float(inputs[i]);
    Parameter parameter{b.cast(to_scalar(b, node.input(0)), x.dtype()),
                        b.cast(to_scalar(b, node.input(1)), x.dtype()),
                        x,
                        b.add(scale(b, x, node.real("norm_coefficient", 0)), inputs[count + i]),
                        {}};
    for (int j = 0; j < moment_count; ++j) parameter.moments.push_back(inputs[(2 + j) * count + i]);
    const Values updated = update(parameter);
    for (std::size_t j = 0; j < updated.size(); ++j) results[j * count + i] = updated[j];
  }
  return results;
}

Value root_of(Builder& b, NodeView& node, Value squares) {
  return b.add(b.apply(ScalarOp::sqrt, {squares}), b.like(squares, node.real("epsilon", 1e-6F)));
}

Values lower_adagrad(Builder& b, NodeView& node) {
  return optimize_each(b, node, 1, [&](const Parameter& p) {
    const Value slowing = b.add(b.like(p.x, 1), scale(b, p.steps, node.real("decay_factor", 0)));
    const Value squares = b.add(p.moments[0], square(b, p.gradient));
    const Value step = b.mul(b.div(p.rate, slowing), p.gradient);
    return Values{b.sub(p.x, b.div(step, root_of(b, node, squares))), squares};
  });
}

Values lower_adam(Builder& b, NodeView& node) {
  const double alpha = node.real("alpha", 0.9F);
  const double beta = node.real("beta", 0.999F);
  const auto blend = [&](Value old, Value latest, double kept) {
    const Value part = scale(b, old, kept);
    return b.add(part, scale(b, latest, 1 - kept));
  };
  return optimize_each(b, node, 2, [&](const Parameter& p) {
    const Value mean = blend(p.moments[0], p.gradient, alpha);
    const Value squares = blend(p.moments[1], square(b, p.gradient), beta);
    const auto filled = [&](double kept) {
      return b.sub(b.like(p.x, 1), power(b, b.like(p.x, kept), p.steps));
    };
    const Value unbiased = b.div(b.apply(ScalarOp::sqrt, {filled(beta)}), filled(alpha));
    const Value rate = b.select(b.less(b.like(p.x, 0), p.steps), b.mul(p.rate, unbiased), p.rate);
    const Value x = b.sub(p.x, b.mul(rate, b.div(mean, root_of(b, node, squares))));
    return Values{scale(b, x, 1 - node.real("norm_coefficient_post", 0)), mean, squares};
  });
}

Values lower_momentum(Builder& b, NodeView& node) {
  const double alpha = node.real("alpha");
  const bool looks_ahead = node.choice<bool>("mode", {{"standard", false}, {"nesterov", true}});
  return optimize_each(b, node, 1, [&](const Parameter& p) {
    const Value push = b.select(b.less(b.like(p.x, 0), p.steps),
                                scale(b, p.gradient, node.real("beta")), p.gradient);
    const Value velocity = b.add(scale(b, p.moments[0], alpha), push);
    const Value step = looks_ahead ? b.add(p.gradient, scale(b, velocity, alpha)) : velocity;
    return Values{b.sub(p.x, b.mul(p.rate, step)), velocity};
  });
}

}  // namespace

OperatorTable training_operators() {
  return {
      {"Adagrad", lower_adagrad, Halves::widened, domain::training},
      {"Adam", lower_adam, Halves::widened, domain::training},
      {"Momentum", lower_momentum, Halves::widened, domain::training},
      {"NegativeLogLikelihoodLoss", lower_likelihood_loss},
      {"SoftmaxCrossEntropyLoss", lower_cross_entropy_loss},
  };
}

}  // namespace hardtack::onnx
