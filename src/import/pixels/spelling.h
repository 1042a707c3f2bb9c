// The text of --pixels and of the options that go with it. Parsers throw UserError with a hint.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "import/import.h"

namespace hardtack {

/// "u8:nhwc:bgr"
PixelFormat parse_pixel_format(std::string_view text);
std::string spell(const PixelFormat& format);

/// Any of a layout, colours and a size: "nchw:bgr:640x640".
ModelPixels parse_model_pixels(std::string_view text);
std::string spell(const ModelPixels& model);

/// Numbers between commas, each of which may be a product or a fraction: "0.5*255,1/255".
std::vector<double> parse_channel_numbers(std::string_view text);
std::string spell(const std::vector<double>& numbers);

FrameFit parse_frame_fit(std::string_view text);
std::string spell(FrameFit fit);

std::int64_t channel_count(std::string_view colours);

}  // namespace hardtack
