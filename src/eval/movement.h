// The primitives that move elements without looking at them. See ir/op.h for what they mean.
#pragma once

#include <cstdint>
#include <span>

#include "ir/tensor.h"

namespace hardtack::eval {

/// A row-major shape seen as [outer, size, inner] around one axis.
struct AxisSplit {
  AxisSplit(const Extents& extents, int axis);

  std::int64_t outer;
  std::int64_t size;
  std::int64_t inner;
};

/// A new tensor with `scalar` in every element.
Tensor filled(const Tensor& scalar, const Extents& extents);
/// A tensor that shares no bytes with `x`, and so may be written to.
Tensor copy_of(const Tensor& x);

Tensor transpose(const Tensor& x, const Axes& permutation);
Tensor broadcast(const Tensor& x, const Extents& extents);
Tensor slice(const Tensor& x, std::span<const std::int64_t> starts,
             std::span<const std::int64_t> steps, const Extents& extents);
Tensor pad(const Tensor& x, const Tensor& fill, std::span<const std::int64_t> before,
           const Extents& extents);
Tensor concat(std::span<const Tensor> parts, int axis, const Extents& extents);
Tensor gather(const Tensor& x, const Tensor& indices, int axis, const Extents& extents);

}  // namespace hardtack::eval
