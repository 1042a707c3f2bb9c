// The block formats of GGUF files.
#pragma once

#include <string_view>

#include "ops/builder.h"

namespace hardtack {

/// The f32 tensor of that shape which a vector of u8 holds in a format such as "gguf:q4_0".
Value decode_gguf(Builder& b, Value bytes, std::string_view format, const Extents& extents);

}  // namespace hardtack
