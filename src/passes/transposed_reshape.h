#pragma once

#include "ops/builder.h"

namespace hardtack {

/// Computes reshape(transpose(stored, layout), shape) in a form that ends with a transpose, and
/// keeps the axes as near as it can to their order in `stored`.
///
/// That is a plain reshape of `stored` if it only splits axes, joins neighbours in that order, or
/// adds or drops unit axes. Otherwise, as in a channel shuffle, it takes another transpose first,
/// and without `may_shuffle` there is no result.
Value reshape_transposed(Builder& b, Value stored, const Axes& layout, const Shape& shape,
                         bool may_shuffle);

}  // namespace hardtack
