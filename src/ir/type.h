#pragma once

#include <fmt/format.h>

#include <span>
#include <string>
#include <vector>

#include "ir/dim.h"
#include "ir/dtype.h"

namespace hardtack {

inline constexpr int max_rank = 16;

using Shape = std::vector<Dim>;
/// A shape whose sizes are known.
using Extents = std::vector<std::int64_t>;
using Axes = std::vector<int>;

Dim element_count(std::span<const Dim> shape);
/// Throws UserError if the count overflows 63 bits.
std::int64_t element_count(std::span<const std::int64_t> extents);
bool is_static(const Shape& shape);
Extents to_extents(const Shape& static_shape);
Shape to_shape(const Extents& extents);
/// In elements.
Shape row_major_strides(const Shape& shape);

struct TensorType {
  DType dtype = DType::f32;
  Shape shape;

  int rank() const { return static_cast<int>(shape.size()); }
  Dim bytes() const;
  /// With each size at its typical value.
  TensorType typical() const;
  bool operator==(const TensorType&) const = default;
};

std::string to_string(const Shape& shape);      ///< "[batch, 3, 224, 224]"
std::string to_string(const Extents& extents);  ///< "[1, 3, 224, 224]"
std::string to_string(const TensorType& type);  ///< "f32[batch, 10]"

/// Lets fmt print what has a to_string().
template <typename T>
struct FormatAsString : fmt::formatter<std::string_view> {
  template <typename Context>
  auto format(const T& value, Context& context) const {
    return fmt::formatter<std::string_view>::format(hardtack::to_string(value), context);
  }
};

}  // namespace hardtack

template <>
struct fmt::formatter<hardtack::DType> : hardtack::FormatAsString<hardtack::DType> {};
template <>
struct fmt::formatter<hardtack::Dim> : hardtack::FormatAsString<hardtack::Dim> {};
template <>
struct fmt::formatter<hardtack::Shape> : hardtack::FormatAsString<hardtack::Shape> {};
template <>
struct fmt::formatter<hardtack::TensorType> : hardtack::FormatAsString<hardtack::TensorType> {};
