// Cutting and lengthening axes.
#pragma once

#include <cstdint>
#include <vector>

#include "ops/builder.h"

namespace hardtack {

/// x[start:end:step] along an axis: a negative position counts from the end, and both are clamped.
Value slice_range(Builder& b, Value x, int axis, const Dim& start, const Dim& end,
                  std::int64_t step);

/// The same, between i64 scalars that may come from data.
Value slice_between(Builder& b, Value x, int axis, Value start, Value end, std::int64_t step);

/// The same, if the step too is known only at run time.
Value gather_range(Builder& b, Value x, int axis, Value start, Value end, Value step);

/// Position `index` of an axis, which is dropped. The caller sees to it that it is in range.
Value take(Builder& b, Value x, int axis, const Dim& index);

Value reverse(Builder& b, Value x, int axis);

/// Parts of these sizes, which must add up to the axis.
Values split(Builder& b, Value x, int axis, const Shape& sizes);

enum class PadMode : std::uint8_t { constant, edge, reflect, wrap };

/// A negative amount cuts the axis. `fill` is for PadMode::constant.
Value pad(Builder& b, Value x, const std::vector<Dim>& before, const std::vector<Dim>& after,
          PadMode mode, Value fill);

/// The same along one axis, for i64 scalars that are known only at run time. The new size is one
/// symbol, which keeps addresses short.
Value gather_padded(Builder& b, Value x, int axis, Value before, Value after, PadMode mode,
                    Value fill);

}  // namespace hardtack
