#pragma once

#include <string_view>

#include "import/import.h"

namespace hardtack {

/// Reads PCM or floating-point sound: from -1 to 1 for a float input, and as 16-bit samples for an
/// integer one. Channels are averaged unless the input has an axis for them. For a stream whose
/// input has a fixed length, the sound is cut into steps, along one more axis at the front.
Tensor decode_wav(std::string_view bytes, const DeclaredInput& input);

}  // namespace hardtack
