// Linear models and support vector machines.
#include <algorithm>

#include "import/onnx/operators.h"
#include "import/onnx/operators/ml/common.h"
#include "ops/arithmetic.h"
#include "ops/class_scores.h"
#include "ops/matrices.h"
#include "ops/reductions.h"

namespace hardtack::onnx {
namespace {

/// An attribute that lists `count` vectors, each as long as a row of `x`, as their columns.
Value feature_vectors(Builder& b, NodeView& node, std::string_view name, std::int64_t count,
                      Value& x) {
  const Reals values = node.reals(name);
  if (count < 1 || values.empty() || std::ssize(values) % count != 0) {
    throw UserError("the {} values of '{}' do not make {} vectors", values.size(), name, count);
  }
  const std::int64_t features = std::ssize(values) / count;
  x = b.expect_shape(x, {x.dim(0), features}, "the input has the wrong number of features");
  return transpose_matrices(b, b.reshape(constant_vector(b, values), {count, features}));
}

/// `offsets` has a value for each score, or one for all, or none.
Value linear_scores(Builder& b, NodeView& node, std::int64_t count, const Reals& offsets) {
  Value x = feature_rows(b, node);
  const Value weights = feature_vectors(b, node, "coefficients", count, x);
  const Value products = b.matmul(x, weights);
  if (offsets.empty()) return products;
  return b.add(products, b.broadcast_to(constant_vector(b, offsets), products.shape()));
}

Values lower_linear_regressor(Builder& b, NodeView& node) {
  const Value scores = linear_scores(b, node, node.integer("targets", 1), node.reals("intercepts"));
  return {transformed(b, scores, post_transform(node))};
}

Values lower_linear_classifier(Builder& b, NodeView& node) {
  node.ignore({"multi_class"});
  const Integers labels = class_labels(node, "classlabels_ints");
  const Reals intercepts = node.reals("intercepts");
  const Transform transform = post_transform(node);
  if (labels.size() == 2 && intercepts.size() == 1) {
    const Value score = linear_scores(b, node, 1, intercepts);
    const Value scores = both_classes(b, score, transform == Transform::logistic);
    return {labels_at(b, labels, b.less(b.like(score, 0), score)),
            transformed(b, scores, transform)};
  }
  const Value scores = linear_scores(b, node, std::ssize(labels), intercepts);
  return {labels_at(b, labels, best_classes(b, scores)), transformed(b, scores, transform)};
}

enum class Kernel : std::uint8_t { linear, polynomial, radial, sigmoid };

/// [rows, count]: the kernel of each row with each support vector.
Value kernel_values(Builder& b, NodeView& node, std::int64_t count) {
  const auto kernel = node.choice<Kernel>("kernel_type", {{"LINEAR", Kernel::linear},
                                                          {"POLY", Kernel::polynomial},
                                                          {"RBF", Kernel::radial},
                                                          {"SIGMOID", Kernel::sigmoid}});
  Reals parameters = node.reals("kernel_params");
  if (parameters.empty()) parameters.resize(3);
  expect_count("kernel_params", parameters.size(), 3);
  const double gamma = parameters[0];

  Value x = feature_rows(b, node);
  const Value vectors = feature_vectors(b, node, "support_vectors", count, x);
  if (kernel == Kernel::radial) {
    // A matrix product would be faster, but loses the distances of features far from 0.
    const Value distances = reduce_sum(b, square(b, b.sub(b.unsqueeze(x, {2}), vectors)), {1});
    return b.apply(ScalarOp::exp, {scale(b, b.squeeze(distances, {1}), -gamma)});
  }
  const Value products = b.matmul(x, vectors);
  if (kernel == Kernel::linear) return products;
  const Value shifted = b.add(scale(b, products, gamma), b.like(x, parameters[1]));
  return kernel == Kernel::sigmoid ? b.apply(ScalarOp::tanh, {shifted})
                                   : power(b, shifted, b.like(x, parameters[2]));
}

/// A machine without support vectors is a linear model.
Value scores_without_vectors(Builder& b, NodeView& node, std::int64_t count) {
  node.ignore({"kernel_type", "kernel_params", "support_vectors"});
  return linear_scores(b, node, count, node.reals("rho"));
}

Value weighted_kernels(Builder& b, NodeView& node, const Tensor& weights) {
  const Reals offsets = node.reals("rho");
  expect_count("rho", offsets.size(), weights.extents()[1]);
  const Value kernels = kernel_values(b, node, weights.extents()[0]);
  return b.add(b.matmul(kernels, b.constant(weights)), constant_vector(b, offsets));
}

Values lower_svm_regressor(Builder& b, NodeView& node) {
  const std::int64_t count = node.integer("n_supports", 0);
  Value score;
  if (count == 0) {
    score = scores_without_vectors(b, node, 1);
  } else {
    const Reals coefficients = node.reals("coefficients");
    expect_count("coefficients", coefficients.size(), count);
    score = weighted_kernels(b, node, Tensor::from_doubles(DType::f32, {count, 1}, coefficients));
  }
  if (node.flag("one_class")) {
    score = b.select(b.less(b.like(score, 0), score), b.like(score, 1), b.like(score, -1));
  }
  return {transformed(b, score, post_transform(node))};
}

/// [vectors, pairs of classes]. The attribute has a row for each class but a vector's own.
Tensor pair_coefficients(NodeView& node, const Integers& vectors_per_class) {
  const Reals coefficients = node.reals("coefficients");
  const std::int64_t classes = std::ssize(vectors_per_class);
  Integers starts = {0};
  for (const std::int64_t count : vectors_per_class) {
    if (count < 0 || count > std::ssize(coefficients)) {
      throw UserError("a class cannot have {} support vectors", count);
    }
    starts.push_back(starts.back() + count);
  }
  const std::int64_t vectors = starts.back();
  const std::int64_t pairs = classes * (classes - 1) / 2;
  expect_count("coefficients", coefficients.size(), element_count(Extents{classes - 1, vectors}));
  expect_count("rho", node.reals("rho").size(), pairs);

  Tensor weights(DType::f32, {vectors, pairs});
  const auto copy = [&](std::int64_t owner, std::int64_t row, std::int64_t pair) {
    for (std::int64_t vector = starts[owner]; vector < starts[owner + 1]; ++vector) {
      weights.mutable_elements<float>()[vector * pairs + pair] =
          static_cast<float>(coefficients[row * vectors + vector]);
    }
  };
  for (std::int64_t i = 0, pair = 0; i < classes; ++i) {
    for (std::int64_t j = i + 1; j < classes; ++j, ++pair) {
      copy(i, j - 1, pair);
      copy(j, i, pair);
    }
  }
  return weights;
}

/// Platt's scaling: the probability of the first class of each pair.
Value pair_probabilities(Builder& b, Value scores, const Reals& slopes, const Reals& offsets) {
  expect_count("prob_a", slopes.size(), scores.dim(1).value());
  expect_count("prob_b", offsets.size(), slopes.size());
  const Value logits =
      b.add(b.mul(scores, constant_vector(b, slopes)), constant_vector(b, offsets));
  const Value p = b.apply(ScalarOp::sigmoid, {b.apply(ScalarOp::neg, {logits})});
  return clip(b, p, b.like(p, 1e-7), b.like(p, 1 - 1e-7));
}

Values lower_svm_classifier(Builder& b, NodeView& node) {
  const Integers labels = class_labels(node, "classlabels_ints");
  const std::int64_t classes = std::ssize(labels);
  if (classes < 2) throw UserError("the classifier has only one class");
  const Transform transform = post_transform(node);
  const Reals slopes = node.reals("prob_a");
  const Reals offsets = node.reals("prob_b");
  const Integers vectors_per_class = node.integers("vectors_per_class", Integers{});
  if (std::ranges::all_of(vectors_per_class, [](std::int64_t count) { return count == 0; })) {
    const Value scores = scores_without_vectors(b, node, classes);
    return {labels_at(b, labels, best_classes(b, scores)), transformed(b, scores, transform)};
  }

  expect_count("vectors_per_class", vectors_per_class.size(), classes);
  Value scores = weighted_kernels(b, node, pair_coefficients(node, vectors_per_class));
  const Value winners = best_classes(b, pairwise_wins(b, scores, classes));
  if (!slopes.empty()) {
    scores = couple_probabilities(b, pair_probabilities(b, scores, slopes, offsets), classes);
  } else if (classes == 2) {
    scores = both_classes(b, scores, true);
  }
  return {labels_at(b, labels, winners), transformed(b, scores, transform)};
}

}  // namespace

OperatorTable linear_model_operators() {
  const OperatorTable table = {
      {"LinearClassifier", lower_linear_classifier},
      {"LinearRegressor", lower_linear_regressor},
      {"SVMClassifier", lower_svm_classifier},
      {"SVMRegressor", lower_svm_regressor},
  };
  return in_domain(domain::ml, table);
}

}  // namespace hardtack::onnx
