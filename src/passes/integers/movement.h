// Moving the elements of blocks. Exponents move with them, so no accuracy is lost.
#pragma once

#include <vector>

#include "passes/integers/block.h"

namespace hardtack::block_float {

Block reshape(Builder& b, const Block& x, const Shape& shape);
Block transpose(Builder& b, const Block& x, const Axes& permutation);
Block broadcast(Builder& b, const Block& x, const Shape& shape);
Block slice(Builder& b, const Block& x, const op::Slice& slice, const Shape& shape);
Block pad_with_zeros(Builder& b, const Block& x, const op::Pad& pad);
Block gather(Builder& b, const Block& x, Value indices, int axis);
Block concat(Builder& b, const std::vector<Block>& parts, int axis);

}  // namespace hardtack::block_float
