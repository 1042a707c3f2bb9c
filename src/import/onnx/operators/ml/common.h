// What the operators of ai.onnx.ml share.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "import/onnx/node_view.h"

namespace hardtack::onnx {

using Reals = std::vector<double>;

/// The first input as a matrix [rows, features] of this type. A vector is one row.
Value feature_rows(Builder& b, NodeView& node, DType dtype = DType::f32);

Value constant_vector(Builder& b, const Reals& values, DType dtype = DType::f32);

/// Throws UserError unless the attribute of this name has the number of values that is needed.
void expect_count(std::string_view name, std::size_t found, std::size_t needed);

/// Throws UserError if the node has any of these attributes, which hold strings.
void refuse_strings(const NodeView& node, std::initializer_list<std::string_view> names);

/// In the order in which TreeEnsemble numbers them.
enum class Transform : std::uint8_t { none, softmax, logistic, softmax_zero, probit };

Transform post_transform(NodeView& node);
Value transformed(Builder& b, Value scores, Transform transform);

/// A classifier's labels, from the attribute of this name. Labels that are strings stand for their
/// positions in the list, and the node is refused if the model goes on to compute with them.
Integers class_labels(NodeView& node, std::string_view name);

/// The label of each row, given the number of its class as [rows, 1].
Value labels_at(Builder& b, const Integers& labels, Value classes);
/// The first of the classes that have the highest score.
Value best_classes(Builder& b, Value scores);

/// Two columns of scores from that of the second class. If `is_margin` it is undecided at 0, and
/// otherwise it is a probability.
Value both_classes(Builder& b, Value score, bool is_margin);

}  // namespace hardtack::onnx
