#include "import/mapped_tensor.h"

#include <algorithm>
#include <cstdint>

namespace hardtack {

Tensor mapped_tensor(DType dtype, const Extents& extents, std::string_view bytes,
                     const MappedFile& file) {
  const auto* data = reinterpret_cast<const std::byte*>(bytes.data());
  const bool is_aligned = reinterpret_cast<std::uintptr_t>(data) % size_of(dtype) == 0;
  if (is_aligned && dtype != DType::boolean && !bytes.empty()) {
    return {dtype, extents, std::shared_ptr<const std::byte>(file.owner(), data)};
  }
  Tensor tensor(dtype, extents);
  std::copy_n(data, bytes.size(), tensor.mutable_bytes().data());
  if (dtype == DType::boolean) {
    for (std::uint8_t& element : tensor.mutable_elements<std::uint8_t>()) element = element != 0;
  }
  return tensor;
}

}  // namespace hardtack
