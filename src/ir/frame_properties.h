// What a model's properties say of the inputs that --pixels has made frames.
#pragma once

#include <string>

#include "ir/model.h"

namespace hardtack {

void mark_as_frame(Model& model, const std::string& input, std::string format,
                   std::string preprocessing);

// These give "" for an input that is no frame.

/// "u8:nhwc:bgr"
std::string frame_format(const Model& model, const std::string& input);
/// What happens to the frame, for people.
std::string frame_preprocessing(const Model& model, const std::string& input);

}  // namespace hardtack
