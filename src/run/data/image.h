#pragma once

#include <string>
#include <string_view>

#include "import/import.h"

namespace hardtack {

/// Reads a PNG or JPEG file, upright, in the input's layout and colours: from 0 to 1 for a float
/// input, and as pixel values for an integer one or a frame. It is never resized.
Tensor decode_image(std::string_view bytes, const DeclaredInput& input);

/// Draws [height, width], CHW or HWC data as a PNG file, and a batch of them as a grid. The range
/// from black to white is the first of 0..1, -1..1 and 0..255 that suits the data, else its own.
std::string encode_png(const Tensor& tensor);

}  // namespace hardtack
