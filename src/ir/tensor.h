#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "ir/type.h"
#include "support/error.h"

namespace hardtack {

/// Dense row-major data. Copies share their bytes, so only a tensor's maker writes to it.
class Tensor {
 public:
  Tensor() = default;
  /// Filled with zeros.
  Tensor(DType dtype, Extents extents);
  /// Over bytes that something else owns, such as a mapped file. They are aligned to the type.
  Tensor(DType dtype, Extents extents, std::shared_ptr<const std::byte> bytes);

  /// Each value is converted to `dtype` as a cast would, or to the nearest value of a narrow type.
  static Tensor from_doubles(DType dtype, Extents extents, std::span<const double> values);
  static Tensor from_integers(DType dtype, Extents extents, std::span<const std::int64_t> values);

  DType dtype() const { return dtype_; }
  const Extents& extents() const { return extents_; }
  int rank() const { return static_cast<int>(extents_.size()); }
  std::int64_t size() const { return size_; }
  TensorType type() const { return {dtype_, to_shape(extents_)}; }

  std::span<const std::byte> bytes() const { return {bytes_.get(), size_ * size_of(dtype_)}; }
  std::span<std::byte> mutable_bytes() {
    return {const_cast<std::byte*>(bytes_.get()), bytes().size()};
  }

  template <typename T>
  std::span<const T> elements() const {
    HT_ASSERT(sizeof(T) == size_of(dtype_));
    return {reinterpret_cast<const T*>(bytes_.get()), static_cast<std::size_t>(size_)};
  }
  template <typename T>
  std::span<T> mutable_elements() {
    return {const_cast<T*>(elements<T>().data()), static_cast<std::size_t>(size_)};
  }

  /// One element of any type, converted as a cast would.
  double double_at(std::int64_t index) const;
  std::int64_t integer_at(std::int64_t index) const;

  /// The same bytes under another shape.
  Tensor reshaped(Extents extents) const;

  /// Same type, shape and bits.
  bool operator==(const Tensor& other) const;

 private:
  DType dtype_ = DType::f32;
  Extents extents_ = {0};
  std::int64_t size_ = 0;
  std::shared_ptr<const std::byte> bytes_;
};

}  // namespace hardtack
