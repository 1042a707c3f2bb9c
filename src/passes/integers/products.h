// Matrix products and convolutions, as bounded products.
#pragma once

#include "passes/integers/operands.h"

namespace hardtack::block_float {

/// Whether it is a MatMul, a Conv or a transposed convolution.
bool is_product(const Node& node);

/// Of floats. Gives nothing if its weights are not finite.
std::optional<Block> product_of_floats(Operands& operands, const Node& product);

/// The exact result of a MatMul or a Conv of integers. Gives no value unless they are small.
Value product_of_integers(Operands& operands, const Node& product);

}  // namespace hardtack::block_float
