// Operations that keep some elements, so that the size of the result depends on data.
#pragma once

#include "ops/builder.h"

namespace hardtack {

/// All elements as one vector.
Value flatten(Builder& b, Value x);

/// Where a bool vector is true, in rising order.
Value true_positions(Builder& b, Value flags);

/// i64 [rank, count]: the coordinates of the elements that are not zero, in row-major order.
Value nonzero(Builder& b, Value x);

/// The slices along an axis for which a bool vector is true. It may be shorter than the axis.
Value compress(Builder& b, Value x, Value flags, int axis);

}  // namespace hardtack
