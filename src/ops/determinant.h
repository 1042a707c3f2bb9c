#pragma once

#include "ops/builder.h"

namespace hardtack {

/// Of each square matrix in the last two axes.
Value determinant(Builder& b, Value x);

}  // namespace hardtack
