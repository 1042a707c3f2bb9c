#pragma once

#include <string>
#include <vector>

#include "import/import.h"

namespace hardtack {

// What --dim calls the axes of a frame that is resized.
inline constexpr const char* frame_height_label = "frame_height";
inline constexpr const char* frame_width_label = "frame_width";

struct FrameAxis {
  SizeRange size;
  std::string label;
  /// The axis of the model's own input that has the same size, unless that is fixed or resized.
  std::optional<int> model_axis;
};

/// All that the options and a model's declaration settle about one input of --pixels.
struct FramePlan {
  PixelInput pixels;                   ///< With the model's layout and colours filled in.
  std::vector<SizeRange> model_shape;  ///< Of the model's own input, as --shape would give it.
  std::vector<FrameAxis> axes;
};

/// Throws UserError if the input cannot take such a frame, or if more must be said about it.
FramePlan plan_frame(const PixelInput& pixels, const DeclaredInput& input,
                     const ImportOptions& options);

}  // namespace hardtack
