// Smooth functions, by straight lines between the points of a table. The tables have more points
// for more `bits`, the precision of the products, so that they are never the larger error.
#pragma once

#include "passes/integers/block.h"

namespace hardtack::block_float {

Block tanh(Builder& b, const Block& x, int bits);
Block sigmoid(Builder& b, const Block& x, int bits);
Block erf(Builder& b, const Block& x, int bits);
Block gelu(Builder& b, const Block& x, bool tanh_approximation, int bits);

/// Each element has its own exponent, so the error is relative to that element.
Block exp(Builder& b, const Block& x, int bits);

}  // namespace hardtack::block_float
