// Between a sequence and an axis of a tensor.
#pragma once

#include "ops/sequences.h"

namespace hardtack {

/// Parts of one size, which is positive. The last takes what is left.
Sequence split_into_chunks(Builder& b, Value x, int axis, const Dim& size);

/// Parts whose sizes are in an integer vector, and must add up to the axis.
Sequence split_into_parts(Builder& b, Value x, int axis, Value sizes);

/// As numpy.concatenate() and numpy.stack(). A negative axis counts from the end.
Value concat_elements(Builder& b, const Sequence& sequence, std::int64_t axis);
Value stack_elements(Builder& b, const Sequence& sequence, std::int64_t axis);

}  // namespace hardtack
