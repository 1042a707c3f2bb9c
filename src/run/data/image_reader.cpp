#include <algorithm>
#include <climits>
#include <cmath>
#include <memory>
#include <utility>

#include "import/pixels/spelling.h"
#include "run/data/exif.h"
#include "run/data/image.h"
#include "run/data/layout.h"
#include "support/progress.h"
#include "support/text.h"

#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STBI_FAILURE_USERMSG
#define STBI_NO_LINEAR
#define STBI_NO_STDIO
#define STBI_ONLY_JPEG
#define STBI_ONLY_PNG
#pragma GCC diagnostic ignored "-Wunused-function"
#include <stb/stb_image.h>

namespace hardtack {
namespace {

constexpr double white = 65535;

/// Its size and its pixels' numbers are those of the upright picture.
struct Image {
  int width = 0;
  int height = 0;
  bool is_grey = false;
  bool is_16_bit = false;
  Orientation orientation;
  std::unique_ptr<stbi_us, void (*)(void*)> rgba{nullptr, stbi_image_free};

  std::int64_t pixels() const { return std::int64_t{height} * width; }

  const stbi_us* colour_at(std::int64_t pixel) const {
    std::int64_t x = pixel % width;
    std::int64_t y = pixel / width;
    if (orientation.swaps_axes) std::swap(x, y);
    const std::int64_t stored_width = orientation.swaps_axes ? height : width;
    const std::int64_t stored_height = orientation.swaps_axes ? width : height;
    if (orientation.mirrors_x) x = stored_width - 1 - x;
    if (orientation.mirrors_y) y = stored_height - 1 - y;
    return rgba.get() + 4 * (y * stored_width + x);
  }

  bool is_opaque() const {
    for (std::int64_t stored = 0; stored < pixels(); ++stored) {
      if (rgba.get()[4 * stored + 3] != white) return false;
    }
    return true;
  }

  /// One of `channels` values of a pixel, from 0 to `white`.
  double sample(std::int64_t pixel, std::int64_t channel, std::int64_t channels) const {
    const stbi_us* colour = colour_at(pixel);
    if (channels > 1) return colour[channel];
    return (299 * colour[0] + 587 * colour[1] + 114 * colour[2]) / 1000.0;  // BT.601 luma.
  }
};

Image load(std::string_view bytes) {
  const auto* data = reinterpret_cast<const stbi_uc*>(bytes.data());
  const int size = static_cast<int>(std::min<std::size_t>(bytes.size(), INT_MAX));
  Image image;
  int channels = 0;
  image.rgba.reset(stbi_load_16_from_memory(data, size, &image.width, &image.height, &channels, 4));
  if (!image.rgba) {
    const char* reason = stbi_failure_reason();
    throw UserError("cannot read the image: {}", reason != nullptr ? reason : "it is damaged")
        .with_hint("save it again as PNG or JPEG");
  }
  image.is_grey = channels <= 2;
  image.is_16_bit = stbi_is_16_bit_from_memory(data, size) != 0;
  image.orientation = exif_orientation(bytes);
  if (image.orientation.swaps_axes) std::swap(image.width, image.height);
  return image;
}

UserError misfit(const Image& image, const DeclaredInput& input) {
  return UserError("an image {} wide and {} high{} does not fit input \"{}\", which is {}",
                   image.width, image.height,
                   image.orientation.swaps_axes ? ", once turned as its EXIF data asks," : "",
                   input.name, describe_type(input));
}

struct Layout {
  Extents extents;
  std::int64_t channels = 1;
  bool channels_first = true;
  bool blue_first = false;
};

bool is_channel_count(std::int64_t extent) { return extent == 1 || extent == 3 || extent == 4; }

/// The ways in which the input takes the image with an axis of channels, where the input fixes
/// that axis or else where it leaves it open.
std::vector<Layout> channel_layouts(const Image& image, const DeclaredInput& input, bool fixed) {
  std::vector<Layout> layouts;
  const Extents& wanted = *input.extents;
  if (wanted.size() < 3) return layouts;
  for (const bool first : {true, false}) {
    const std::int64_t extent = wanted[wanted.size() - (first ? 3 : 1)];
    if (fixed ? !is_channel_count(extent) : extent >= 0) continue;
    const std::int64_t channels = fixed ? extent : image.is_grey ? 1 : 3;
    Extents extents = {image.height, image.width};
    extents.insert(first ? extents.begin() : extents.end(), channels);
    if (const auto padded = with_leading_ones(extents, input)) {
      layouts.push_back({*padded, channels, first});
    }
  }
  return layouts;
}

/// [height, width], a batch of those, or a batch of flattened images.
std::vector<Layout> grey_layouts(const Image& image, const DeclaredInput& input) {
  const Extents& wanted = *input.extents;
  if (wanted.size() > 3) return {};
  if (const auto plane = with_leading_ones({image.height, image.width}, input)) return {{*plane}};
  const std::int64_t pixels = image.pixels();
  if (wanted.empty() || wanted.back() != pixels) return {};
  if (const auto flat = with_leading_ones({pixels}, input)) return {{*flat}};
  return {};
}

Layout frame_layout(const Image& image, const DeclaredInput& input, const PixelFormat& format) {
  Layout layout{.channels = channel_count(format.colours),
                .channels_first = !format.layout.ends_with('c'),
                .blue_first = format.colours.starts_with('b')};
  for (const char axis : format.layout) {
    layout.extents.push_back(axis == 'h'   ? image.height
                             : axis == 'w' ? image.width
                             : axis == 'c' ? layout.channels
                                           : 1);
  }
  if (takes_shape(input, layout.extents)) return layout;
  throw misfit(image, input)
      .with_hint("a model takes frames of any size if it has --resize, and no --shape fixes them");
}

Layout choose_layout(const Image& image, const DeclaredInput& input) {
  if (input.pixels) return frame_layout(image, input, *input.pixels);
  if (!input.extents) {
    throw UserError("input \"{}\" has no shape, so the image's layout is unknown", input.name)
        .with_hint("give one, such as --shape {}=1x3x{}x{}", input.name, image.height, image.width);
  }
  std::vector<Layout> layouts = channel_layouts(image, input, true);
  if (layouts.empty()) layouts = grey_layouts(image, input);
  if (layouts.empty()) layouts = channel_layouts(image, input, false);
  if (layouts.empty()) {
    throw misfit(image, input)
        .with_hint("resize it to the model's size, or prepare the data and give an .npy file");
  }
  if (layouts.size() > 1) {
    throw UserError("input \"{}\" is {}, so its channels could come first or last", input.name,
                    describe_type(input))
        .with_hint("fix its shape with --shape, or prepare the data and give an .npy file");
  }
  return layouts.front();
}

}  // namespace

Tensor decode_image(std::string_view bytes, const DeclaredInput& input) {
  const Image image = load(bytes);
  const Layout layout = choose_layout(image, input);
  if (layout.channels < 4 && !image.is_opaque()) {
    note(fmt::format(
        "warning: '{}' has no alpha channel, so it gets the colours that the image's transparent "
        "pixels hide; put the image on a background first",
        printable(input.name)));
  }
  const bool keeps_16_bits = image.is_16_bit && !input.pixels && size_of(input.dtype) > 1;
  const double step = keeps_16_bits ? 1 : white / 255;

  Tensor tensor(DType::f64, layout.extents);
  const std::span<double> values = tensor.mutable_elements<double>();
  const std::int64_t pixels = image.pixels();
  for (std::int64_t pixel = 0; pixel < pixels; ++pixel) {
    for (std::int64_t channel = 0; channel < layout.channels; ++channel) {
      const std::int64_t colour = layout.blue_first && channel < 3 ? 2 - channel : channel;
      const double sample = image.sample(pixel, colour, layout.channels);
      const std::int64_t index =
          layout.channels_first ? channel * pixels + pixel : pixel * layout.channels + channel;
      values[index] = is_integer(input.dtype) ? std::round(sample / step)
                                              : sample / (input.pixels ? step : white);
    }
  }
  return tensor;
}

}  // namespace hardtack
