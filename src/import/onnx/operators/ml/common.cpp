#include "import/onnx/operators/ml/common.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "import/onnx/scope.h"
#include "ops/class_scores.h"
#include "ops/composites.h"
#include "ops/reductions.h"
#include "ops/shapes.h"

namespace hardtack::onnx {
namespace {

/// A number can stand for a string only while nothing looks at it.
void expect_labels_are_only_returned(const NodeView& node) {
  if (!node.has_output(0)) return;
  std::set<std::string_view> labels = {node.proto().outputs[0]};
  const auto is_label = [&](std::string_view name) { return labels.contains(name); };
  const Scope& scope = node.scope();
  for (const NodeProto* user : scope.importer().schedules.of(scope.graph()).nodes) {
    if (std::ranges::none_of(user->inputs, is_label)) continue;
    if (user->op_type != "Identity") {
      throw UserError("its class labels are strings, and the node '{}' computes with them",
                      user->name)
          .with_hint("train the model on integer labels, such as a LabelEncoder gives");
    }
    labels.insert(user->outputs.begin(), user->outputs.end());
  }
}

}  // namespace

Value feature_rows(Builder& b, NodeView& node, DType dtype) {
  const Value x = b.cast(node.input(0), dtype);
  return x.rank() == 1 ? b.unsqueeze(x, {0}) : expect_rank(x, 2, "the input");
}

Value constant_vector(Builder& b, const Reals& values, DType dtype) {
  return b.constant(Tensor::from_doubles(dtype, {std::ssize(values)}, values));
}

void expect_count(std::string_view name, std::size_t found, std::size_t needed) {
  if (found == needed) return;
  throw UserError("the attribute '{}' has {} values, but needs {}", name, found, needed)
      .with_hint("export the model again");
}

void refuse_strings(const NodeView& node, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (!node.has(name)) continue;
    throw UserError("strings are not supported, and the attribute '{}' holds some", name)
        .with_hint("encode the categories as integers outside the model");
  }
}

Transform post_transform(NodeView& node) {
  return node.choice<Transform>("post_transform", {{"NONE", Transform::none},
                                                   {"SOFTMAX", Transform::softmax},
                                                   {"LOGISTIC", Transform::logistic},
                                                   {"SOFTMAX_ZERO", Transform::softmax_zero},
                                                   {"PROBIT", Transform::probit}});
}

Value transformed(Builder& b, Value scores, Transform transform) {
  switch (transform) {
    case Transform::none: return scores;
    case Transform::softmax: return softmax(b, scores, {1});
    case Transform::logistic: return b.apply(ScalarOp::sigmoid, {scores});
    case Transform::softmax_zero: return softmax_of_nonzero(b, scores);
    case Transform::probit: return probit(b, scores);
  }
  HT_UNREACHABLE();
}

Integers class_labels(NodeView& node, std::string_view name) {
  Integers labels = node.integers(name, Integers{});
  if (const std::size_t strings = node.texts("classlabels_strings").size(); strings > 0) {
    expect_labels_are_only_returned(node);
    labels.resize(strings);
    std::iota(labels.begin(), labels.end(), 0);
  }
  if (labels.empty()) throw UserError("the classifier has no class labels");
  return labels;
}

Value labels_at(Builder& b, const Integers& labels, Value classes) {
  const Value table = b.constant(Tensor::from_integers(DType::i64, {std::ssize(labels)}, labels));
  return b.gather(table, b.cast(b.squeeze(classes, {1}), DType::i64), 0);
}

Value best_classes(Builder& b, Value scores) {
  return arg_extreme(b, ScalarOp::max, scores, 1, false);
}

Value both_classes(Builder& b, Value score, bool is_margin) {
  const Value other = is_margin ? b.apply(ScalarOp::neg, {score}) : b.sub(b.like(score, 1), score);
  return b.select(b.equal(b.iota(2), b.symbolic(0)), other, score);
}

}  // namespace hardtack::onnx
