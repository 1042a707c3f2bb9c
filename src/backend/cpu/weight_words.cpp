#include "backend/cpu/weight_words.h"

#include <string>
#include <string_view>

#include "backend/cpu/routines/tiling.h"
#include "ops/arithmetic.h"

namespace hardtack::cpu {
namespace {

constexpr std::string_view composite = "widening_matmul";

/// Where [indices..., step] lies in [panel][steps / group][panel_width][group].
Value places(Builder& b, Value columns, Value steps, std::int64_t groups, std::int64_t group) {
  const auto spread = [&](Value index, std::int64_t size, std::int64_t outer, std::int64_t inner) {
    const Value quotient = b.div(index, b.symbolic(size));
    const Value remainder = b.sub(index, b.mul(quotient, b.symbolic(size)));
    return b.add(b.mul(quotient, b.symbolic(outer)), b.mul(remainder, b.symbolic(inner)));
  };
  const Value starts = spread(columns, panel_width, groups * panel_width * group, group);
  return b.add(b.unsqueeze(starts, {columns.rank()}), spread(steps, group, panel_width * group, 1));
}

Value clamped(Builder& b, Value indices, const WordLayout& layout) {
  return clip(b, indices, b.symbolic(0), b.symbolic(layout.columns - 1));
}

}  // namespace

Value gather_stored_columns(Builder& b, Value words, const WordLayout& layout, Value indices) {
  const Value columns = clamped(b, indices, layout);
  const Value steps = b.iota(layout.depth);
  if (layout.format != WeightFormat::i4) {
    const Value at = places(b, columns, steps, layout.words(), layout.word_steps());
    const Value picked = b.gather(words, at, 0);
    return layout.has_scales() ? b.bitcast(picked, DType::i8) : picked;
  }
  const Value at =
      places(b, columns, b.div(steps, b.symbolic(2)), layout.words(), layout.word_steps() / 2);
  const Value pairs = b.bitcast(b.gather(words, at, 0), DType::i8);
  const Value is_high = b.apply(ScalarOp::bit_and, {steps, b.symbolic(1)});
  const Value lift = b.cast(b.mul(b.sub(b.symbolic(1), is_high), b.symbolic(4)), DType::i8);
  return b.apply(ScalarOp::shift_right,
                 {b.apply(ScalarOp::shift_left, {pairs, lift}), b.like(pairs, 4)});
}

Value pack_words(Builder& b, Value matrix, const WordLayout& layout) {
  const Shape padded = {layout.words() * layout.word_steps(), layout.panels() * panel_width};
  matrix = b.pad(matrix, {0, 0}, {padded[0] - layout.depth, padded[1] - layout.columns},
                 b.like(matrix, 0));
  if (layout.format == WeightFormat::i4) {
    const Value low = b.slice(matrix, 0, 0, floor_div(padded[0], 2), 2);
    const Value high = b.slice(matrix, 0, 1, low.dim(0), 2);
    matrix = b.apply(ScalarOp::bit_or, {b.apply(ScalarOp::bit_and, {low, b.like(low, 15)}),
                                        b.apply(ScalarOp::shift_left, {high, b.like(high, 4)})});
  }
  const Shape split = {layout.words(), floor_div(matrix.dim(0), layout.words()), layout.panels(),
                       panel_width};
  return b.reshape(b.transpose(b.reshape(matrix, split), {2, 0, 3, 1}), {element_count(split)});
}

Value gather_columns(Builder& b, const WordMatrix& matrix, Value indices) {
  const WordLayout& layout = matrix.layout;
  Value result = b.cast(gather_stored_columns(b, matrix.parts[0], layout, indices), DType::f32);
  if (!layout.has_scales()) return result;
  const Value blocks =
      b.div(b.iota(layout.blocks() == 1 ? 1 : layout.depth), b.symbolic(layout.block));
  const Value at = places(b, clamped(b, indices, layout), blocks, layout.blocks(), 1);
  if (layout.has_zero_points) result = b.sub(result, b.gather(matrix.parts[2], at, 0));
  return b.mul(result, b.gather(matrix.parts[1], at, 0));
}

Value widening_matmul(Builder& b, Value a, const WordMatrix& matrix) {
  const WordLayout& layout = matrix.layout;
  const auto body = [&](Builder& inner, const Values& operands) -> Values {
    const WordMatrix given = {layout, {operands.begin() + 1, operands.end()}};
    const Value columns = gather_columns(inner, given, inner.iota(layout.columns));
    return {inner.matmul(operands[0], inner.transpose(columns, {1, 0}))};
  };
  Values operands = matrix.parts;
  operands.insert(operands.begin(), a);
  return b.composite(std::string(composite),
                     {{"format", static_cast<std::int64_t>(layout.format)},
                      {"columns", layout.columns},
                      {"block", layout.block}},
                     operands, body)[0];
}

std::optional<WordLayout> layout_of_widening_matmul(const Node& node) {
  if (!is_composite(node, composite)) return std::nullopt;
  const auto number = [&](const char* name) { return attribute_of<std::int64_t>(node, name); };
  return WordLayout{.format = static_cast<WeightFormat>(number("format")),
                    .depth = node.operands[0].dim(-1).value(),
                    .columns = number("columns"),
                    .block = number("block"),
                    .has_zero_points = node.operands.size() > 3};
}

}  // namespace hardtack::cpu
