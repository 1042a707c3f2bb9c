#include "ir/tensor.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "ir/element.h"
#include "ir/narrow.h"

namespace hardtack {
namespace {

/// With calloc, pages that are never written are never resident.
std::shared_ptr<const std::byte> allocate_zeros(std::int64_t bytes) {
  auto* memory = static_cast<std::byte*>(std::calloc(std::max<std::int64_t>(bytes, 1), 1));
  if (memory == nullptr) throw std::bad_alloc();
  return {memory, std::free};
}

template <typename From>
Tensor converted(DType dtype, Extents extents, std::span<const From> values) {
  Tensor tensor(dtype, std::move(extents));
  HT_ASSERT(tensor.size() == static_cast<std::int64_t>(values.size()));
  if (is_narrow(dtype)) {
    const NarrowFormat& format = format_of(dtype);
    std::transform(
        values.begin(), values.end(), tensor.mutable_elements<std::uint8_t>().begin(),
        [&](From value) { return ht_narrow_nearest(&format, static_cast<double>(value)); });
    return tensor;
  }
  visit_dtype(dtype, [&]<typename To>(To) {
    std::transform(values.begin(), values.end(), tensor.mutable_elements<To>().begin(),
                   convert<To, From>);
  });
  return tensor;
}

template <typename To>
To element_as(const Tensor& tensor, std::int64_t index) {
  HT_ASSERT(0 <= index && index < tensor.size());
  if (is_narrow(tensor.dtype())) {
    return convert<To>(
        ht_narrow_value(&format_of(tensor.dtype()), tensor.elements<std::uint8_t>()[index]));
  }
  return visit_dtype(tensor.dtype(), [&]<typename From>(From) {
    return convert<To>(tensor.elements<From>()[index]);
  });
}

}  // namespace

Tensor::Tensor(DType dtype, Extents extents) : Tensor(dtype, std::move(extents), nullptr) {
  bytes_ = allocate_zeros(type().bytes().value());
}

Tensor::Tensor(DType dtype, Extents extents, std::shared_ptr<const std::byte> bytes)
    : dtype_(dtype),
      extents_(std::move(extents)),
      size_(element_count(extents_)),
      bytes_(std::move(bytes)) {
  HT_ASSERT(std::all_of(extents_.begin(), extents_.end(), [](auto size) { return size >= 0; }));
}

Tensor Tensor::from_doubles(DType dtype, Extents extents, std::span<const double> values) {
  return converted(dtype, std::move(extents), values);
}

Tensor Tensor::from_integers(DType dtype, Extents extents, std::span<const std::int64_t> values) {
  return converted(dtype, std::move(extents), values);
}

double Tensor::double_at(std::int64_t index) const { return element_as<double>(*this, index); }

std::int64_t Tensor::integer_at(std::int64_t index) const {
  return element_as<std::int64_t>(*this, index);
}

Tensor Tensor::reshaped(Extents extents) const {
  HT_ASSERT(element_count(extents) == size_);
  return {dtype_, std::move(extents), bytes_};
}

bool Tensor::operator==(const Tensor& other) const {
  if (dtype_ != other.dtype_ || extents_ != other.extents_) return false;
  return size_ == 0 || bytes_ == other.bytes_ ||
         std::memcmp(bytes_.get(), other.bytes_.get(), bytes().size()) == 0;
}

}  // namespace hardtack
