// The steps of a pipeline before and after its model.
#include <cmath>

#include "import/onnx/operators.h"
#include "import/onnx/operators/ml/common.h"
#include "ops/arithmetic.h"
#include "ops/indexing.h"
#include "ops/reductions.h"
#include "ops/selection.h"
#include "ops/shapes.h"

namespace hardtack::onnx {
namespace {

Value integer_vector(Builder& b, const Integers& values) {
  return b.constant(Tensor::from_integers(DType::i64, {std::ssize(values)}, values));
}

/// A vector with a value for each feature, or one for all, in the type and shape of `x`.
Value per_feature(Builder& b, Value vector, Value x) {
  expect_min_rank(x, 1, "the input");
  return b.broadcast_to(along_axis(b, b.cast(vector, x.dtype()), x.rank() == 1 ? 0 : 1, x.rank()),
                        x.shape());
}

Values lower_scaler(Builder& b, NodeView& node) {
  const Value given = node.input(0);
  Value x = is_float(given.dtype()) ? given : b.cast(given, DType::f32);
  if (const Reals offsets = node.reals("offset"); !offsets.empty()) {
    x = b.sub(x, per_feature(b, constant_vector(b, offsets), x));
  }
  if (const Reals scales = node.reals("scale"); !scales.empty()) {
    x = b.mul(x, per_feature(b, constant_vector(b, scales), x));
  }
  return {b.cast(x, DType::f32)};
}

Values lower_normalizer(Builder& b, NodeView& node) {
  const Value x = feature_rows(b, node);
  const auto p = node.choice<std::int64_t>("norm", {{"MAX", 0}, {"L1", 1}, {"L2", 2}});
  const Value norm = p == 0 ? b.reduce(ScalarOp::max, x, {1}) : reduce_norm(b, x, {1}, p);
  const Value divisor = b.select(b.equal(norm, b.like(x, 0)), b.like(x, 1), norm);
  return {b.reshape(b.div(x, divisor), node.input(0).shape())};
}

Values lower_imputer(Builder& b, NodeView& node) {
  const Value x = node.input(0);
  const Reals float_values = node.reals("imputed_value_floats");
  const Integers integer_values = node.integers("imputed_value_int64s", Integers{});
  const double missing_float = node.real("replaced_value_float", 0);
  const std::int64_t missing_integer = node.integer("replaced_value_int64", 0);
  if (is_float(x.dtype()) ? float_values.empty() : integer_values.empty()) {
    throw UserError("it has no values to impute in {}", x.dtype());
  }
  if (!is_float(x.dtype())) {
    const Value is_missing = b.equal(b.cast(x, DType::i64), integer_vector(b, {missing_integer}));
    return {b.select(is_missing, per_feature(b, integer_vector(b, integer_values), x), x)};
  }
  const Value is_missing =
      std::isnan(missing_float) ? is_nan(b, x) : b.equal(x, b.like(x, missing_float));
  return {b.select(is_missing, per_feature(b, constant_vector(b, float_values), x), x)};
}

Values lower_binarizer(Builder& b, NodeView& node) {
  const Value given = node.input(0);
  const Value x = is_float(given.dtype()) ? given : b.cast(given, DType::f64);
  return {b.cast(b.less(b.like(x, node.real("threshold", 0)), x), given.dtype())};
}

Values lower_array_feature_extractor(Builder& b, NodeView& node) {
  Value x = expect_min_rank(node.input(0), 1, "the input");
  if (x.rank() == 1) x = b.unsqueeze(x, {0});
  return {gather(b, x, flatten(b, node.input(1)), x.rank() - 1)};
}

Values lower_one_hot_encoder(Builder& b, NodeView& node) {
  refuse_strings(node, {"cats_strings"});
  const Value x = b.cast(node.input(0), DType::i64);
  const Value categories = integer_vector(b, node.integers("cats_int64s"));
  const Value hits = b.equal(b.unsqueeze(x, {x.rank()}), categories);
  if (!node.flag("zeros", true)) {
    b.require_all(b.reduce(ScalarOp::bit_or, hits, {x.rank()}), "a category is unknown");
  }
  return {b.cast(hits, DType::f32)};
}

/// LabelEncoder's keys or values, from whichever attribute holds them.
Value encoder_list(Builder& b, NodeView& node, const std::string& name) {
  refuse_strings(node, {name + "_strings"});
  if (node.has(name + "_tensor")) return flatten(b, b.constant(node.tensor(name + "_tensor")));
  if (node.has(name + "_floats")) return constant_vector(b, node.reals(name + "_floats"));
  return integer_vector(b, node.integers(name + "_int64s"));
}

Value encoder_default(Builder& b, NodeView& node, DType dtype) {
  node.ignore({"default_string"});
  const Value real = constant_vector(b, {node.real("default_float", -0.0F)});
  const Value integer = integer_vector(b, {node.integer("default_int64", -1)});
  if (!node.has("default_tensor")) return b.cast(is_float(dtype) ? real : integer, dtype);
  return b.cast(b.reshape(b.constant(node.tensor("default_tensor")), {1}), dtype);
}

Values lower_label_encoder(Builder& b, NodeView& node) {
  refuse_strings(node, {"classes_strings"});
  const Value keys = encoder_list(b, node, "keys");
  const Value values = b.expect_shape(encoder_list(b, node, "values"), keys.shape(),
                                      "the keys and the values differ in number");
  const int last = node.input(0).rank();
  const Value x = b.unsqueeze(node.input(0), {last});
  Value hits = b.equal(x, keys);
  if (is_float(keys.dtype())) {
    hits = b.apply(ScalarOp::bit_or, {hits, logical_and(b, is_nan(b, x), is_nan(b, keys))});
  }
  // Of equal keys the last counts.
  const Value places = b.select(hits, b.add(b.iota(keys.dim(0)), b.symbolic(1)), b.symbolic(0));
  const Value table = b.concat({encoder_default(b, node, values.dtype()), values}, 0);
  return {b.gather(table, b.squeeze(b.reduce(ScalarOp::max, places, {last}), {last}), 0)};
}

/// Each input is cut, or filled up with zeros, to its listed width.
Values lower_feature_vectorizer(Builder& b, NodeView& node) {
  Values parts = node.inputs();
  const Integers widths = node.integers("inputdimensions");
  expect_count("inputdimensions", widths.size(), parts.size());
  if (parts.empty()) throw UserError("it has no inputs");
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (widths[i] < 0) throw UserError("an input cannot have {} features", widths[i]);
    Value x = b.cast(expect_min_rank(parts[i], 1, "an input"), DType::f32);
    if (x.rank() == 1) x = b.unsqueeze(x, {0});
    x = b.reshape(x, {x.dim(0), element_count(sub_shape(x.shape(), 1, x.rank()))});
    const Dim kept = min(x.dim(1), widths[i]);
    parts[i] = b.pad(b.slice(x, 1, 0, kept), {0, 0}, {0, widths[i] - kept}, b.like(x, 0));
  }
  return {b.concat(parts, 1)};
}

/// The maps from label to score stay a matrix, with a column for each label.
Values lower_zip_map(Builder& b, NodeView& node) {
  const std::int64_t labels = std::ssize(node.integers("classlabels_int64s", Integers{})) +
                              std::ssize(node.texts("classlabels_strings"));
  const Value x = feature_rows(b, node);
  return {b.expect_shape(x, {x.dim(0), labels}, "there is not one score for each label")};
}

}  // namespace

OperatorTable feature_operators() {
  const OperatorTable table = {
      {"ArrayFeatureExtractor", lower_array_feature_extractor, Halves::kept},
      {"Binarizer", lower_binarizer},
      {"FeatureVectorizer", lower_feature_vectorizer},
      {"Imputer", lower_imputer},
      {"LabelEncoder", lower_label_encoder},
      {"Normalizer", lower_normalizer},
      {"OneHotEncoder", lower_one_hot_encoder},
      {"Scaler", lower_scaler},
      {"ZipMap", lower_zip_map},
  };
  return in_domain(domain::ml, table);
}

}  // namespace hardtack::onnx
