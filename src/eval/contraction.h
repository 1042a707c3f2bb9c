// The primitives that sum products. See ir/op.h for what they mean.
#pragma once

#include <cstdint>
#include <span>

#include "eval/window.h"
#include "ir/tensor.h"

namespace hardtack::eval {

Tensor matmul(const Tensor& a, const Tensor& b, DType type, const Extents& extents);
Tensor conv(const Tensor& x, const Tensor& weights, std::span<const FixedWindow> windows,
            std::int64_t groups, DType type, const Extents& extents);

}  // namespace hardtack::eval
