#pragma once

#include <string_view>

#include "ir/tensor.h"
#include "support/files.h"

namespace hardtack {

/// `bytes` are inside `file`, and are as many as the tensor needs. They are copied only if they are
/// not aligned, or are bools.
Tensor mapped_tensor(DType dtype, const Extents& extents, std::string_view bytes,
                     const MappedFile& file);

}  // namespace hardtack
