#include <algorithm>
#include <cmath>
#include <new>

#include "run/data/image.h"
#include "run/statistics.h"

#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_IMAGE_WRITE_STATIC
#define STBI_WRITE_NO_STDIO
#pragma GCC diagnostic ignored "-Wunused-function"
#include <stb/stb_image_write.h>

namespace hardtack {
namespace {

/// A tensor, seen as a batch of pictures.
struct Pictures {
  std::int64_t count = 1;
  std::int64_t height = 1;
  std::int64_t width = 1;
  std::int64_t channels = 1;
  bool channels_first = true;

  std::int64_t index(std::int64_t picture, std::int64_t pixel, std::int64_t channel) const {
    const std::int64_t pixels = height * width;
    return picture * pixels * channels +
           (channels_first ? channel * pixels + pixel : pixel * channels + channel);
  }
};

Pictures as_pictures(const Tensor& tensor) {
  if (tensor.rank() < 2 || tensor.size() == 0) {
    throw UserError("a tensor of shape {} is not a picture", to_string(tensor.extents()))
        .with_hint("write it to an .npy, .npz or .json file");
  }
  const auto from_end = [&](int n) { return n <= tensor.rank() ? tensor.extents().end()[-n] : 1; };
  const auto is_channels = [](std::int64_t size) { return size == 1 || size == 3 || size == 4; };
  Pictures pictures{.height = from_end(2), .width = from_end(1)};
  if (is_channels(from_end(3))) {
    pictures.channels = from_end(3);
  } else if (is_channels(from_end(1))) {
    pictures = {.height = from_end(3),
                .width = from_end(2),
                .channels = from_end(1),
                .channels_first = false};
  }
  pictures.count = tensor.size() / (pictures.height * pictures.width * pictures.channels);
  return pictures;
}

struct Range {
  double black = 0;
  double white = 1;
};

Range choose_range(const Tensor& tensor) {
  const Statistics data = statistics_of(tensor);
  if (tensor.dtype() == DType::u8) return {0, 255};
  // A network without a final squashing function overshoots its range a little.
  constexpr double overshoot = 0.05;
  const auto holds = [&](const Range& range) {
    const double margin = overshoot * (range.white - range.black);
    return data.min >= range.black - margin && data.max <= range.white + margin;
  };
  if (holds({0, 1})) return {0, 1};
  if (holds({-1, 1})) return {-1, 1};
  constexpr double too_dark_to_see = 32;
  if (data.min == data.max || (holds({0, 255}) && data.max >= too_dark_to_see)) return {0, 255};
  return {data.min, data.max};
}

unsigned char to_level(double value, const Range& range) {
  if (std::isnan(value)) return 0;
  const double level = std::round(255 * (value - range.black) / (range.white - range.black));
  return static_cast<unsigned char>(std::clamp(level, 0.0, 255.0));
}

void append_to_string(void* file, void* data, int size) {
  static_cast<std::string*>(file)->append(static_cast<const char*>(data), size);
}

}  // namespace

std::string encode_png(const Tensor& tensor) {
  const Pictures pictures = as_pictures(tensor);
  const Range range = choose_range(tensor);
  const auto across = static_cast<std::int64_t>(std::ceil(std::sqrt(pictures.count)));
  const std::int64_t down = (pictures.count + across - 1) / across;
  const std::int64_t width = across * pictures.width;
  const std::int64_t height = down * pictures.height;
  constexpr std::int64_t max_bytes = 1 << 28;  // stb counts in int.
  if (width * height * pictures.channels > max_bytes) {
    throw UserError("a picture {} wide and {} high is too large", width, height)
        .with_hint("write it to an .npy or .npz file");
  }

  std::vector<unsigned char> canvas(width * height * pictures.channels);
  for (std::int64_t picture = 0; picture < pictures.count; ++picture) {
    for (std::int64_t pixel = 0; pixel < pictures.height * pictures.width; ++pixel) {
      const std::int64_t y = picture / across * pictures.height + pixel / pictures.width;
      const std::int64_t x = picture % across * pictures.width + pixel % pictures.width;
      for (std::int64_t channel = 0; channel < pictures.channels; ++channel) {
        canvas[(y * width + x) * pictures.channels + channel] =
            to_level(tensor.double_at(pictures.index(picture, pixel, channel)), range);
      }
    }
  }

  std::string file;
  if (stbi_write_png_to_func(append_to_string, &file, static_cast<int>(width),
                             static_cast<int>(height), static_cast<int>(pictures.channels),
                             canvas.data(), 0) == 0) {
    throw std::bad_alloc();
  }
  return file;
}

}  // namespace hardtack
