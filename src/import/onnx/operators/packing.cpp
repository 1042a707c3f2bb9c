// Pack and Unpack: small codes are the digits of groups, whose bits lie end to end in words.
#include <bit>

#include "import/onnx/operators.h"
#include "ops/shapes.h"

namespace hardtack::onnx {
namespace {

struct Code {
  std::int64_t radix;
  Integers place_values;  ///< Of the digits of a group.
  int group_bits;
};

Code read_code(NodeView& node) {
  const bool is_binary = node.has("bits");
  const std::int64_t bits = node.integer("bits", 1);
  if (bits < 1 || bits > 8) throw UserError("bits is {}, but must be from 1 to 8", bits);
  const std::int64_t radix = is_binary ? std::int64_t{1} << bits : node.integer("radix");
  const std::int64_t digits = is_binary ? 1 : node.integer("group_size");
  if (radix < 2 || radix > 256 || digits < 1) {
    throw UserError("the radix must be from 2 to 256, and the size of a group positive");
  }
  Integers place_values;
  Dim groups = 1;  // A Dim refuses to overflow.
  for (std::int64_t i = 0; i < digits; ++i) {
    place_values.push_back(groups.value());
    groups *= radix;
  }
  const auto greatest = static_cast<std::uint64_t>(groups.value() - 1);
  return {radix, place_values, static_cast<int>(std::bit_width(greatest))};
}

Value place_values_of(Builder& b, const Code& code) {
  const Extents extents = {std::ssize(code.place_values)};
  return b.constant(Tensor::from_integers(DType::i64, extents, code.place_values));
}

/// [..., count, size]: the last axis of `x`, padded with zeros or cut, in runs of that size.
Value in_runs(Builder& b, Value x, const Dim& count, const Dim& size) {
  const int last = x.rank() - 1;
  const std::vector<Dim> none(x.rank(), 0);
  std::vector<Dim> after = none;
  after[last] = max(count * size - x.dim(last), 0);
  const Value whole = b.slice(b.pad(x, none, after, b.like(x, 0)), last, 0, count * size);
  return b.reshape(whole, joined(sub_shape(x.shape(), 0, last), {count, size}));
}

Value join_runs(Builder& b, Value x) {
  return b.reshape(x, joined(batch_of(x.shape()), {x.dim(-2) * x.dim(-1)}));
}

Value sum_runs(Builder& b, Value x) {
  const int last = x.rank() - 1;
  return b.squeeze(b.reduce(ScalarOp::add, x, {last}), {last});
}

/// Reads i64 numbers of `from` bits each as one stream, and cuts it into `count` of `to` bits.
Value regroup_bits(Builder& b, Value x, int from, int to, const Dim& count) {
  const Value shifted = b.apply(ScalarOp::shift_right, {b.unsqueeze(x, {x.rank()}), b.iota(from)});
  const Value stream = join_runs(b, b.apply(ScalarOp::bit_and, {shifted, b.symbolic(1)}));
  return sum_runs(b, b.apply(ScalarOp::shift_left, {in_runs(b, stream, count, to), b.iota(to)}));
}

int word_bits(DType dtype) {
  if (dtype == DType::u8) return 8;
  if (dtype == DType::u32) return 32;
  throw UserError("the words are {}, but must be uint8 or uint32", dtype);
}

Values lower_pack(Builder& b, NodeView& node) {
  const Code code = read_code(node);
  const DType word = node.dtype("output_type", DType::u8);
  const int last = node.input(0).rank() - 1;
  const int axis = node.axis(last + 1, -1);
  const Value codes = b.move_axis(b.cast(node.input(0), DType::i64), axis, last);
  const Dim digits = std::ssize(code.place_values);
  const Dim count = ceil_div(codes.dim(last), digits);
  const Value groups =
      sum_runs(b, b.mul(in_runs(b, codes, count, digits), place_values_of(b, code)));
  const Value words = regroup_bits(b, groups, code.group_bits, word_bits(word),
                                   ceil_div(count * code.group_bits, word_bits(word)));
  return {b.move_axis(b.cast(words, word), last, axis)};
}

Values lower_unpack(Builder& b, NodeView& node) {
  const Code code = read_code(node);
  const int bits = word_bits(node.input(0).dtype());
  const int last = node.input(0).rank() - 1;
  const int axis = node.axis(last + 1, -1);
  const Value words = b.move_axis(b.cast(node.input(0), DType::i64), axis, last);
  const Dim length = to_size(b, node.input(1), "count");
  const Dim count = ceil_div(length, std::ssize(code.place_values));
  b.require_equal(words.dim(last), ceil_div(count * code.group_bits, bits),
                  "the words do not hold that many codes");
  const Value groups =
      b.unsqueeze(regroup_bits(b, words, bits, code.group_bits, count), {last + 1});
  const Value digits =
      b.apply(ScalarOp::rem, {b.div(groups, place_values_of(b, code)), b.symbolic(code.radix)});
  const Value codes = b.slice(join_runs(b, digits), last, 0, length);
  return {b.move_axis(b.cast(codes, DType::u8), last, axis)};
}

}  // namespace

OperatorTable packing_operators() { return {{"Pack", lower_pack}, {"Unpack", lower_unpack}}; }

}  // namespace hardtack::onnx
