// Linear quantisation. Scales and zero points broadcast to the data; a zero point may be empty.
#pragma once

#include <cstdint>

#include "ops/builder.h"

namespace hardtack {

/// Stands for (values - zero_point) * scale. The values are integers or narrow floats.
struct Quantized {
  Value values;
  Value scale;
  Value zero_point;
};

/// What a result is quantised to.
struct Quantization {
  DType dtype;
  Value scale;
  Value zero_point;
  /// As in Narrowing. Integers always saturate.
  bool saturates = true;
};

/// x / scale + zero_point, divided in the type of `x`. For integers the quotient is rounded, and
/// ties go to even.
Value quantize(Builder& b, Value x, const Quantization& to);

/// Quantises sums that have no zero point, with one multiplication by the ratio of the scales.
Value requantize(Builder& b, const Quantized& sums, const Quantization& to);

/// To u8, by the range of `x` itself.
Quantized quantize_by_range(Builder& b, Value x);

/// The composite "dequantize", whose operands are the three parts. It has the scale's type.
Value dequantize(Builder& b, const Quantized& x);

/// x - zero_point: as i32 if both are integers, and otherwise as f32.
Value remove_zero_point(Builder& b, Value x, Value zero_point);

/// The shape of the parameters of data that is quantised in blocks along an axis.
Shape shape_of_blocks(Shape data, int axis, std::int64_t block);

/// Gives each of the `size` elements along an axis the parameter of its block.
Value spread_over_blocks(Builder& b, Value parameters, int axis, std::int64_t block,
                         const Dim& size);

}  // namespace hardtack
