#pragma once

#include "ops/builder.h"

namespace hardtack {

/// Computes reshape(transpose(stored, layout), shape) in a form that ends with a transpose, and
/// keeps the axes as near as it can to their order in `stored`. If the reshape only splits axes,
/// joins neighbours in that order, or adds or drops unit axes, there is no other transpose.
Value reshape_transposed(Builder& b, Value stored, const Axes& layout, const Shape& shape);

}  // namespace hardtack
