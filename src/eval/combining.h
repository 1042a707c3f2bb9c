// The primitives that combine or compare many elements. See ir/op.h for what they mean.
#pragma once

#include <optional>
#include <span>

#include "eval/window.h"
#include "ir/scalar_op.h"
#include "ir/tensor.h"

namespace hardtack::eval {

Tensor reduce(ScalarOp combine, const Tensor& x, const Axes& axes);
Tensor prefix_scan(ScalarOp combine, const Tensor& x, int axis);
Tensor window_reduce(ScalarOp combine, const Tensor& x, std::span<const FixedWindow> windows,
                     const Extents& extents);
Tensor scatter(const Tensor& x, const Tensor& indices, const Tensor& updates,
               std::optional<ScalarOp> combine);
Tensor sort(const Tensor& keys);

}  // namespace hardtack::eval
