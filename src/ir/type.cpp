#include "ir/type.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace hardtack {

Dim element_count(std::span<const Dim> shape) {
  if (std::find(shape.begin(), shape.end(), 0) != shape.end()) return 0;
  Dim count = 1;
  for (const Dim& size : shape) count *= size;
  return count;
}

std::int64_t element_count(std::span<const std::int64_t> extents) {
  return element_count(Shape(extents.begin(), extents.end())).value();
}

bool is_static(const Shape& shape) {
  return std::all_of(shape.begin(), shape.end(),
                     [](const Dim& size) { return size.is_constant(); });
}

Extents to_extents(const Shape& static_shape) {
  Extents extents;
  for (const Dim& size : static_shape) extents.push_back(size.value());
  return extents;
}

Shape to_shape(const Extents& extents) { return {extents.begin(), extents.end()}; }

Shape row_major_strides(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis > 1; --axis) {
    strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  }
  return strides;
}

Dim TensorType::bytes() const {
  return element_count(shape) * static_cast<std::int64_t>(size_of(dtype));
}

TensorType TensorType::typical() const {
  TensorType fixed = *this;
  for (Dim& size : fixed.shape) size = size.typical();
  return fixed;
}

std::string to_string(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

std::string to_string(const Extents& extents) { return to_string(to_shape(extents)); }

std::string to_string(const TensorType& type) {
  return fmt::format("{}{}", short_name(type.dtype), type.shape);
}

}  // namespace hardtack
