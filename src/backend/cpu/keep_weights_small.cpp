#include "backend/cpu/keep_weights_small.h"

#include <algorithm>
#include <numeric>

#include "backend/cpu/routines/compact.h"
#include "backend/cpu/routines/tiling.h"
#include "backend/cpu/tie_tables.h"
#include "backend/cpu/unfold_convolutions.h"
#include "backend/cpu/weight_words.h"
#include "eval/evaluate.h"
#include "kernel/index_map.h"
#include "ops/composites.h"
#include "passes/match.h"

namespace hardtack::cpu {
namespace {

/// Fewer weights save nothing that counts.
constexpr std::int64_t least_weights = 256;
/// A convolution with a window must copy its input for each cell to become a product. Layers with
/// few weights have the largest inputs, and the least to gain.
constexpr std::int64_t least_window_weights = 16384;

bool dequantizes(const Node& node) { return is_composite(node, composite_name::dequantize); }

/// Applies the views that lie between an old value and its source to a new value.
Value viewed_like(Builder& b, Value old, Value source) {
  Values views;
  for (; is_view(*old.node); old = old.operand(0)) views.push_back(old);
  for (auto view = views.rbegin(); view != views.rend(); ++view)
    source = b.add_value(view->node->op, {source}, {source.dtype(), view->shape()});
  return source;
}

/// Follows an index down through views, to the value that under_views() gives.
kernel::Index index_under_views(Value value, kernel::Index index) {
  for (; is_view(*value.node); value = value.operand(0))
    index = kernel::reads_of(*value.node, index).operands[0];
  return index;
}

/// Whether integers need no more than four bits: by their type, or as fields cut out of bytes.
bool are_nibbles(Value integers) {
  const Value fields = under_views(integers);
  if (bit_width(fields.dtype()) <= 4) return true;
  return fields.dtype() == DType::u8 && is_result_of(fields, ScalarOp::bit_and) &&
         known_splat(fields.operand(1)).value_or(255) <= 15;
}

bool is_finite_f16(const Tensor& tensor) {
  constexpr std::uint16_t exponent = 0x7c00;
  return std::ranges::none_of(tensor.elements<std::uint16_t>(),
                              [](std::uint16_t bits) { return (bits & exponent) == exponent; });
}

/// Whether rows are gathered from it, and it is also transposed, as for an output projection.
bool is_tied_table(const Rewriter& r, Value table) {
  if (!table.as<op::Constant>() || table.rank() != 2) return false;
  const std::vector<const Node*>& users = r.uses().users(table);
  return std::ranges::any_of(users, [](const Node* n) { return n->as<op::Gather>(); }) &&
         std::ranges::any_of(users, [](const Node* n) { return n->as<op::Transpose>(); });
}

/// The format in which the elements of an old f32 value can be kept.
std::optional<WeightFormat> format_of(const Rewriter& r, Value weights) {
  if (weights.dtype() != DType::f32 || !is_static(weights.shape())) return std::nullopt;
  const Value source = under_views(weights);
  const std::int64_t count = element_count(weights.shape()).value();
  if (count < least_weights || !provably_le(count, element_count(source.shape())))
    return std::nullopt;
  if (is_tied_table(r, source)) return WeightFormat::f32;
  if (!std::ranges::all_of(source.node->operands, [&](Value x) { return r.is_constant(x); }))
    return std::nullopt;
  if (dequantizes_weights(*source.node))
    return are_nibbles(source.operand(0)) ? WeightFormat::i4 : WeightFormat::i8;
  if (!source.as<op::Cast>()) return std::nullopt;
  const Value halves = source.operand(0);
  if (halves.dtype() == DType::bf16) return WeightFormat::bf16;
  if (halves.dtype() != DType::f16 || !is_finite_f16(evaluate_constant(under_views(halves))))
    return std::nullopt;
  return WeightFormat::f16;
}

/// The scales or the zero points of a matrix. That of (k, n) is numbers[starts[k] + n * stride].
struct Parameters {
  Tensor numbers;
  std::vector<std::int64_t> starts;
  std::int64_t stride = 0;

  /// The longest blocks within which they do not change, or 0 if they never do.
  std::int64_t block() const {
    std::int64_t size = 0;
    for (std::int64_t k = 1; k < std::ssize(starts); ++k) {
      if (starts[k] != starts[k - 1]) size = std::gcd(size, k);
    }
    return size;
  }

  /// As [panel][block][panel_width], each less `offset`.
  Tensor packed(const WordLayout& layout, double offset) const {
    Tensor result(DType::f32, {layout.panels() * layout.blocks() * panel_width});
    const std::span<float> to = result.mutable_elements<float>();
    for (std::int64_t n = 0; n < layout.columns; ++n) {
      for (std::int64_t i = 0; i < layout.blocks(); ++i) {
        to[(n / panel_width * layout.blocks() + i) * panel_width + n % panel_width] =
            static_cast<float>(numbers.double_at(starts[i * layout.block] + n * stride) - offset);
      }
    }
    return result;
  }
};

/// An old value as a matrix [depth, columns]: its last two axes, or their transpose.
struct Matrix {
  Value weights;
  bool is_transposed = false;

  std::int64_t depth() const { return weights.dim(is_transposed ? -1 : -2).value(); }
  std::int64_t columns() const { return weights.dim(is_transposed ? -2 : -1).value(); }

  /// The same elements of a new value that takes the place of its source.
  Value view_of(Builder& b, Value source) const {
    const Value plain =
        b.reshape(viewed_like(b, weights, source), {weights.dim(-2), weights.dim(-1)});
    return is_transposed ? b.transpose(plain, {1, 0}) : plain;
  }

  /// For an operand of the dequantisation.
  std::optional<Parameters> parameters(Value operand) const {
    const kernel::Index index = kernel::fresh_index(weights.shape());
    const Dim& k = index[index.size() - (is_transposed ? 1 : 2)];
    const Dim& n = index[index.size() - (is_transposed ? 2 : 1)];
    const Value source = under_views(operand);
    const Dim address =
        kernel::address_of(index_under_views(operand, index_under_views(weights, index)),
                           row_major_strides(source.shape()));
    const auto affine = kernel::as_affine(address, {n});
    if (!affine) return std::nullopt;
    Parameters result{.numbers = evaluate_constant(source), .stride = affine->strides[0].value()};
    for (std::int64_t step = 0; step < depth(); ++step) {
      result.starts.push_back(affine->offset.evaluate([&](const Dim& symbol) {
        HT_ASSERT(symbol == k);
        return step;
      }));
    }
    return result;
  }
};

/// Whether padding and scales leave a gain.
bool is_worthwhile(const WordLayout& layout) {
  const std::int64_t parameters = int{layout.has_scales()} + int{layout.has_zero_points};
  const std::int64_t words =
      layout.panels() * panel_width * (layout.words() + parameters * layout.blocks());
  const std::int64_t floats =
      layout.depth * layout.columns * (layout.format == WeightFormat::f32 ? 2 : 1);
  return 4 * words <= 3 * floats;
}

/// Rows of a tied table that are widened only once they are gathered come from the product's words.
Value gather_unwidened(Rewriter& r, const Node& gather) {
  const Value table = gather.operands[0];
  const DType dtype = table.dtype();
  if (!is_tied_table(r, table) || (dtype != DType::i8 && dtype != DType::f16)) return {};
  const WordLayout layout{.format = dtype == DType::i8 ? WeightFormat::i8 : WeightFormat::f16,
                          .depth = table.dim(1).value(),
                          .columns = table.dim(0).value()};
  if (layout.depth * layout.columns < least_weights) return {};
  Builder& b = r.builder();
  Value matrix = b.transpose(r[table], {1, 0});
  if (dtype == DType::i8) matrix = b.bitcast(matrix, DType::u8);
  const Value words = pack_words(b, matrix, layout);
  return gather_stored_columns(b, words, layout, r[gather.operands[1]]);
}

class Packer {
 public:
  Value rewrite_node(Rewriter& r, const Node& node) {
    // All of them: after other passes, one that was kept may no longer look like weights.
    if (dequantizes(node))
      return r.inline_body(*node.as<op::Composite>()->body, r[node.operands])[0];
    const auto* gather = node.as<op::Gather>();
    const bool gathers_rows =
        gather != nullptr && gather->axis == 0 && node.operands[0].rank() == 2;
    if (node.results[0].dtype != DType::f32)
      return gathers_rows ? gather_unwidened(r, node) : Value{};
    if (node.as<op::MatMul>() && node.operands[0].dtype() == DType::f32) {
      const Value operand = node.operands[1];
      const Value weights = without_broadcast(operand);
      const bool is_one_matrix =
          weights.dim(-2) == operand.dim(-2) && weights.dim(-1) == operand.dim(-1) &&
          element_count(weights.shape()) == weights.dim(-2) * weights.dim(-1);
      const auto matrix = is_one_matrix ? pack(r, {weights, false}) : std::nullopt;
      if (matrix) return widening_matmul(r.builder(), r[node.operands[0]], *matrix);
    }
    if (gathers_rows) {
      if (const auto matrix = pack(r, {node.operands[0], true}))
        return gather_columns(r.builder(), *matrix, r[node.operands[1]]);
    }
    return {};
  }

 private:
  std::optional<WordMatrix> pack(Rewriter& r, const Matrix& matrix) {
    const std::optional<WeightFormat> format = format_of(r, matrix.weights);
    if (!format) return std::nullopt;
    const WordLayout layout{*format, matrix.depth(), matrix.columns(), matrix.depth()};
    if (layout.has_scales()) return pack_integers(r, matrix, layout);
    if (!is_worthwhile(layout)) return std::nullopt;
    Builder& b = r.builder();
    const Value source = under_views(matrix.weights);
    const Value stored = r[source.as<op::Cast>() ? source.operand(0) : source];
    return WordMatrix{layout, {pack_words(b, matrix.view_of(b, stored), layout)}};
  }

  std::optional<WordMatrix> pack_integers(Rewriter& r, const Matrix& matrix, WordLayout layout) {
    const Values& operands = under_views(matrix.weights).node->operands;
    const std::optional<Parameters> scales = matrix.parameters(operands[1]);
    const std::optional<Parameters> zero_points = matrix.parameters(operands[2]);
    if (!scales || !zero_points) return std::nullopt;
    if (const std::int64_t block = std::gcd(scales->block(), zero_points->block())) {
      if (block % layout.word_steps() != 0) return std::nullopt;
      layout.block = block;
    }
    // Unsigned integers become signed, which takes the usual zero point to 0.
    const bool is_signed = is_signed_integer(operands[0].dtype());
    const int middle = is_signed ? 0 : layout.format == WeightFormat::i8 ? 128 : 8;
    const Tensor offsets = zero_points->packed(layout, middle);
    layout.has_zero_points =
        std::ranges::any_of(offsets.elements<float>(), [](float x) { return x != 0; });
    if (!is_worthwhile(layout)) return std::nullopt;

    Builder& b = r.builder();
    const Value integers = matrix.view_of(b, r[operands[0]]);
    Value bytes = b.bitcast(b.cast(integers, is_signed ? DType::i8 : DType::u8), DType::u8);
    if (!is_signed) bytes = b.apply(ScalarOp::bit_xor, {bytes, b.like(bytes, middle)});
    WordMatrix result{layout, {pack_words(b, bytes, layout)}};
    result.parts.push_back(shared_constant(b, scales->packed(layout, 0)));
    if (layout.has_zero_points) result.parts.push_back(shared_constant(b, offsets));
    return result;
  }

  /// The builder takes large constants for equal only if they lie at one address.
  Value shared_constant(Builder& b, const Tensor& tensor) {
    const auto known = std::ranges::find(constants_, tensor);
    return b.constant(known != constants_.end() ? *known : constants_.emplace_back(tensor));
  }

  std::vector<Tensor> constants_;
};

Value unfold_if_small(Rewriter& r, const Node& node, const Target& target) {
  const auto* conv = node.as<op::Conv>();
  if (conv == nullptr || node.operands[0].dtype() != DType::f32) return {};
  const Value weights = node.operands[1];
  if (!format_of(r, weights)) return {};
  const bool is_pointwise =
      std::ranges::all_of(conv->windows, [](const Window& window) { return window.size == 1; });
  const bool may_copy_windows = !wants_compact_routines(target) &&
                                element_count(weights.shape()).value() >= least_window_weights;
  return is_pointwise || may_copy_windows ? as_matmul(r, node) : Value{};
}

}  // namespace

bool dequantizes_weights(const Node& node) {
  if (!dequantizes(node)) return false;
  Value integers = node.operands[0];
  if (node.results[0].dtype != DType::f32 || integers.rank() < 2 || !is_integer(integers.dtype()) ||
      bit_width(integers.dtype()) > 8) {
    return false;
  }
  // Packed fields are a few steps from their constant.
  constexpr int most_steps = 12;
  for (int step = 0; step < most_steps && !integers.node->operands.empty(); ++step)
    integers = integers.operand(0);
  return integers.as<op::Constant>() != nullptr;
}

Graph keep_weights_small(const Graph& graph, const Target& target) {
  const Graph unfolded = rewrite_values(tie_tables(graph), [&](Rewriter& r, const Node& node) {
    return unfold_if_small(r, node, target);
  });
  Packer packer;
  return rewrite_values(
      unfolded, [&](Rewriter& r, const Node& node) { return packer.rewrite_node(r, node); });
}

}  // namespace hardtack::cpu
