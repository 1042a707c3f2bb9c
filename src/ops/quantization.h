// Linear quantisation. Scales and zero points broadcast to the data; a zero point may be empty.
#pragma once

#include "ops/builder.h"

namespace hardtack {

/// round(x / scale) + zero_point, saturated to `to`. Ties round to even.
Value quantize(Builder& b, Value x, Value scale, Value zero_point, DType to);

/// (x - zero_point) * scale, as the composite "dequantize", whose operands are those three.
Value dequantize(Builder& b, Value x, Value scale, Value zero_point);

/// x - zero_point, as i32.
Value remove_zero_point(Builder& b, Value x, Value zero_point);

}  // namespace hardtack
