#include "ops/gguf.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "ops/narrow.h"
#include "ops/shapes.h"

namespace hardtack {
namespace {

/// Reads the fields of every block at once. Each result is f32, with a row for each block.
class Blocks {
 public:
  Blocks(Builder& b, Value rows) : b_(b), rows_(rows) {}

  Value half(int offset) const { return word(offset, DType::u16, DType::f16); }
  Value single(int offset) const { return word(offset, DType::u32, DType::f32); }

  Value signed_bytes(int offset, int count) const {
    return b_.cast(b_.bitcast(bytes(offset, count), DType::i8), DType::f32);
  }

  /// Of each byte, `width` bits from the bit `first` up.
  Value bits(int offset, int count, int first, int width) const {
    const Value x = bytes(offset, count);
    const Value shifted = b_.apply(ScalarOp::shift_right, {x, b_.like(x, first)});
    return b_.cast(b_.apply(ScalarOp::bit_and, {shifted, b_.like(x, (1 << width) - 1)}),
                   DType::f32);
  }

  /// All fields of `width` bits. Each run of `run` bytes gives its lowest fields, then its next.
  Value planes(int offset, int count, int width, int run) const {
    const Dim blocks = rows_.dim(0);
    const int per_byte = 8 / width;
    const Value fields = b_.reshape(unpack_fields(b_, bytes(offset, count), width),
                                    {blocks, count / run, run, per_byte});
    return b_.cast(b_.reshape(b_.move_axis(fields, 3, 2), {blocks, count * per_byte}), DType::f32);
  }

  Value with_high_bits(Value low, int low_width, Value high) const {
    return b_.add(low, b_.mul(high, b_.like(high, 1 << low_width)));
  }

  Value centred(Value x, int middle) const { return b_.sub(x, b_.like(x, middle)); }
  Value join(Value first, Value second) const { return b_.concat({first, second}, 1); }

  Value look_up(const std::vector<double>& table, Value codes) const {
    const Tensor values = Tensor::from_doubles(DType::f32, {std::ssize(table)}, table);
    return b_.gather(b_.constant(values), b_.cast(codes, DType::i64), 0);
  }

  /// In these two, each factor or addend serves an equal share of the row.
  Value times(Value x, Value factors) const { return b_.mul(x, spread(factors, x)); }
  Value plus(Value x, Value addends) const { return b_.add(x, spread(addends, x)); }

  Value negated(Value x) const { return b_.apply(ScalarOp::neg, {x}); }

 private:
  Value bytes(int offset, int count) const { return b_.slice(rows_, 1, offset, count); }

  Value word(int offset, DType integer, DType real) const {
    Value sum = b_.scalar(integer, 0);
    for (int i = 0; i < static_cast<int>(size_of(integer)); ++i) {
      const Value byte = b_.cast(bytes(offset + i, 1), integer);
      sum = b_.add(sum, b_.apply(ScalarOp::shift_left, {byte, b_.like(byte, 8 * i)}));
    }
    return b_.cast(b_.bitcast(sum, real), DType::f32);
  }

  Value spread(Value shares, Value x) const {
    return repeat_each(b_, shares, 1, floor_div(x.dim(1), shares.dim(1)));
  }

  Builder& b_;
  Value rows_;
};

Value five_bits(const Blocks& x, int offset) {
  return x.with_high_bits(x.planes(offset + 4, 16, 4, 16), 4, x.planes(offset, 4, 1, 1));
}

Value nonlinear(const Blocks& x, int offset, int count) {
  return x.look_up({-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113},
                   x.planes(offset, count, 4, 16));
}

Value q1_0(const Blocks& x) {
  return x.times(x.look_up({-1, 1}, x.planes(2, 16, 1, 1)), x.half(0));
}
Value q2_0(const Blocks& x) { return x.times(x.centred(x.planes(2, 16, 2, 1), 1), x.half(0)); }
Value q4_0(const Blocks& x) { return x.times(x.centred(x.planes(2, 16, 4, 16), 8), x.half(0)); }
Value q4_1(const Blocks& x) {
  return x.plus(x.times(x.planes(4, 16, 4, 16), x.half(0)), x.half(2));
}
Value q5_0(const Blocks& x) { return x.times(x.centred(five_bits(x, 2), 16), x.half(0)); }
Value q5_1(const Blocks& x) { return x.plus(x.times(five_bits(x, 4), x.half(0)), x.half(2)); }
Value q8_0(const Blocks& x) { return x.times(x.signed_bytes(2, 32), x.half(0)); }
Value q8_1(const Blocks& x) { return x.times(x.signed_bytes(4, 32), x.half(0)); }
Value q8_k(const Blocks& x) { return x.times(x.signed_bytes(4, 256), x.single(0)); }
Value tq2_0(const Blocks& x) { return x.times(x.centred(x.planes(0, 64, 2, 32), 1), x.half(64)); }
Value iq4_nl(const Blocks& x) { return x.times(nonlinear(x, 2, 16), x.half(0)); }

Value iq4_xs(const Blocks& x) {
  const Value scales = x.with_high_bits(x.planes(4, 4, 4, 1), 4, x.planes(2, 2, 2, 1));
  return x.times(nonlinear(x, 8, 128), x.times(x.centred(scales, 32), x.half(0)));
}

/// Twice a float4e2m1, times half a float8e8m0 that has no NaN.
Value mxfp4(const Blocks& x) {
  std::vector<double> scales(256);
  for (int code = 0; code < 256; ++code) scales[code] = std::ldexp(1.0, code - 128);
  const Value steps =
      x.look_up({0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12}, x.planes(1, 16, 4, 16));
  return x.times(steps, x.look_up(scales, x.bits(0, 1, 0, 8)));
}

Value q2_k(const Blocks& x) {
  const Value scaled = x.times(x.planes(16, 64, 2, 32), x.times(x.bits(0, 16, 0, 4), x.half(80)));
  return x.plus(scaled, x.times(x.bits(0, 16, 4, 4), x.negated(x.half(82))));
}

Value q3_k(const Blocks& x) {
  const Value steps = x.with_high_bits(x.planes(32, 64, 2, 32), 2, x.planes(0, 32, 1, 32));
  const Value scales = x.with_high_bits(x.planes(96, 8, 4, 8), 4, x.planes(104, 4, 2, 4));
  return x.times(x.centred(steps, 4), x.times(x.centred(scales, 32), x.half(108)));
}

/// Eight scales and eight minima of 6 bits each share the 12 bytes from the fifth on.
Value with_scales_and_minima(const Blocks& x, Value steps) {
  const auto eight = [&](int offset, int first_bit) {
    return x.join(x.bits(offset, 4, 0, 6),
                  x.with_high_bits(x.bits(12, 4, first_bit, 4), 4, x.bits(offset, 4, 6, 2)));
  };
  return x.plus(x.times(steps, x.times(eight(4, 0), x.half(0))),
                x.times(eight(8, 4), x.negated(x.half(2))));
}

Value q4_k(const Blocks& x) { return with_scales_and_minima(x, x.planes(16, 128, 4, 32)); }

Value q5_k(const Blocks& x) {
  return with_scales_and_minima(
      x, x.with_high_bits(x.planes(48, 128, 4, 32), 4, x.planes(16, 32, 1, 32)));
}

Value q6_k(const Blocks& x) {
  const Value steps = x.with_high_bits(x.planes(0, 128, 4, 64), 4, x.planes(128, 64, 2, 32));
  return x.times(x.centred(steps, 32), x.times(x.signed_bytes(192, 16), x.half(208)));
}

struct Format {
  std::string_view name;
  int elements;  ///< Of a block.
  int bytes;
  Value (*decode)(const Blocks&);
};

constexpr Format formats[] = {
    {"gguf:q1_0", 128, 18, q1_0},      {"gguf:q2_0", 64, 18, q2_0},
    {"gguf:q4_0", 32, 18, q4_0},       {"gguf:q4_1", 32, 20, q4_1},
    {"gguf:q5_0", 32, 22, q5_0},       {"gguf:q5_1", 32, 24, q5_1},
    {"gguf:q8_0", 32, 34, q8_0},       {"gguf:q8_1", 32, 36, q8_1},
    {"gguf:q2_k", 256, 84, q2_k},      {"gguf:q3_k", 256, 110, q3_k},
    {"gguf:q4_k", 256, 144, q4_k},     {"gguf:q5_k", 256, 176, q5_k},
    {"gguf:q6_k", 256, 210, q6_k},     {"gguf:q8_k", 256, 292, q8_k},
    {"gguf:tq2_0", 256, 66, tq2_0},    {"gguf:iq4_nl", 32, 18, iq4_nl},
    {"gguf:iq4_xs", 256, 136, iq4_xs}, {"gguf:mxfp4", 32, 17, mxfp4},
};

const Format& find_format(std::string_view name) {
  const Format* found = std::ranges::find(formats, name, &Format::name);
  if (found != std::end(formats)) return *found;
  std::vector<std::string_view> names;
  for (const Format& format : formats) names.push_back(format.name);
  throw UserError("the format '{}' is not supported", name)
      .with_hint("quantise the model to one of {}", fmt::join(names, ", "));
}

}  // namespace

Value decode_gguf(Builder& b, Value bytes, std::string_view format, const Extents& extents) {
  const Format& layout = find_format(format);
  if (bytes.dtype() != DType::u8) throw UserError("expected uint8, but found {}", bytes.type());
  if (extents.empty() || std::ranges::min(extents) < 0 || extents.back() % layout.elements != 0) {
    throw UserError("the rows of the shape {} are not whole blocks of {}", to_string(extents),
                    layout.elements);
  }
  const Dim count = element_count(extents) / layout.elements;
  bytes = b.expect_shape(bytes, {count * layout.bytes}, "the bytes do not fit the shape");
  return b.reshape(layout.decode({b, b.reshape(bytes, {count, layout.bytes})}), to_shape(extents));
}

}  // namespace hardtack
