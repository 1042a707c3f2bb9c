// The arithmetic that turns a frame into what a model takes. docs/images.md defines it.
#pragma once

#include "import/import.h"
#include "ops/builder.h"

namespace hardtack {

/// Gives a value of the type `wanted`. The layout and the colours of `pixels.model` are filled in,
/// and all sizes that are not resized agree.
Value convert_frame(Builder& b, Value frame, const PixelInput& pixels, const TensorType& wanted);

}  // namespace hardtack
