#pragma once

#include <string_view>

namespace hardtack {

/// How to find a pixel of the upright picture among the stored ones: first swap x and y, then count
/// each from the far side.
struct Orientation {
  bool swaps_axes = false;
  bool mirrors_x = false;
  bool mirrors_y = false;
};

/// What the EXIF data of a JPEG or PNG file says. As in viewers, damaged data says nothing.
Orientation exif_orientation(std::string_view file);

}  // namespace hardtack
