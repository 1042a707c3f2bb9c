#pragma once

#include "ops/builder.h"

namespace hardtack {

/// As numpy.arange(), for three scalars of one type.
Value arithmetic_range(Builder& b, Value start, Value limit, Value delta);

}  // namespace hardtack
