#include "import/pixels/spelling.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <span>

#include "ops/shapes.h"
#include "support/parse_number.h"
#include "support/text.h"

namespace hardtack {
namespace {

constexpr std::array<std::string_view, 6> layouts = {"nhwc", "nchw", "hwc", "chw", "nhw", "hw"};
constexpr std::array<std::string_view, 5> colour_orders = {"rgb", "bgr", "rgba", "bgra", "gray"};
constexpr std::array<std::string_view, 4> fit_names = {"", "stretch", "crop", "letterbox"};

bool is_among(std::string_view word, std::span<const std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

std::string known_words() {
  return fmt::format("LAYOUT is one of {}; COLOURS is one of {}", fmt::join(layouts, ", "),
                     fmt::join(colour_orders, ", "));
}

void check_has_channels(const std::string& layout, const std::string& colours) {
  if (layout.empty() || colours.empty() || colours == "gray") return;
  if (layout.find('c') != std::string::npos) return;
  throw UserError("the layout {} has no axis for the channels of {}", layout, colours)
      .with_hint("use {}c, or gray", layout);
}

std::optional<std::pair<std::int64_t, std::int64_t>> parse_size(std::string_view text) {
  const std::vector<std::string> sides = split(text, 'x');
  if (sides.size() != 2) return std::nullopt;
  const std::int64_t height = parse_number<std::int64_t>(sides[0]).value_or(0);
  const std::int64_t width = parse_number<std::int64_t>(sides[1]).value_or(0);
  if (std::min(height, width) < 1 || std::max(height, width) > max_axis_size) return std::nullopt;
  return std::pair(height, width);
}

/// It gives NaN for what is no number.
double parse_product(std::string_view text) {
  double product = 1;
  for (const std::string& fraction : split(text, '*')) {
    bool divides = false;
    for (const std::string& digits : split(fraction, '/')) {
      const double number = parse_number<double>(digits).value_or(std::nan(""));
      product = divides ? product / number : product * number;
      divides = true;
    }
  }
  return product;
}

}  // namespace

PixelFormat parse_pixel_format(std::string_view text) {
  const std::vector<std::string> words = split(text, ':');
  const auto refusal = [](const std::string& problem) {
    return UserError("{}", problem)
        .with_hint("write TYPE:LAYOUT:COLOURS, as in u8:nhwc:bgr. TYPE is u8 or f32; {}",
                   known_words());
  };
  if (words.size() != 3) throw refusal("a frame is described by three words");
  const auto unknown = [&](int word, std::string_view what) {
    return refusal(fmt::format("\"{}\" is not {}", words[word], what));
  };
  if (words[0] != "u8" && words[0] != "f32") throw unknown(0, "a type of pixel");
  if (!is_among(words[1], layouts)) throw unknown(1, "a layout");
  if (!is_among(words[2], colour_orders)) throw unknown(2, "an order of colours");
  check_has_channels(words[1], words[2]);
  return {words[0] == "u8" ? DType::u8 : DType::f32, words[1], words[2]};
}

std::string spell(const PixelFormat& format) {
  return fmt::format("{}:{}:{}", format.dtype == DType::u8 ? "u8" : "f32", format.layout,
                     format.colours);
}

ModelPixels parse_model_pixels(std::string_view text) {
  ModelPixels model;
  for (const std::string& word : split(text, ':')) {
    if (model.layout.empty() && is_among(word, layouts)) {
      model.layout = word;
    } else if (model.colours.empty() && is_among(word, colour_orders)) {
      model.colours = word;
    } else if (!model.size && parse_size(word)) {
      model.size = parse_size(word);
    } else {
      throw UserError("\"{}\" is out of place", word)
          .with_hint("write any of LAYOUT:COLOURS:HEIGHTxWIDTH, as in bgr or nchw:640x640. {}",
                     known_words());
    }
  }
  check_has_channels(model.layout, model.colours);
  return model;
}

std::string spell(const ModelPixels& model) {
  std::vector<std::string> words = {model.layout, model.colours};
  if (model.size) words.push_back(fmt::format("{}x{}", model.size->first, model.size->second));
  std::erase(words, "");
  return fmt::format("{}", fmt::join(words, ":"));
}

std::vector<double> parse_channel_numbers(std::string_view text) {
  std::vector<double> numbers;
  for (const std::string& item : split(text, ',')) {
    numbers.push_back(parse_product(item));
    if (std::abs(numbers.back()) <= std::numeric_limits<float>::max()) continue;
    throw UserError("\"{}\" is not a finite number", item)
        .with_hint("write one number, or one for each channel: 127.5, 1/255, 104,117,123");
  }
  return numbers;
}

std::string spell(const std::vector<double>& numbers) {
  return fmt::format("{}", fmt::join(numbers, ","));
}

FrameFit parse_frame_fit(std::string_view text) {
  const auto* const found = std::ranges::find(fit_names, text);
  if (text.empty() || found == fit_names.end()) {
    throw UserError("\"{}\" is not a way to resize", text)
        .with_hint("write stretch, crop or letterbox");
  }
  return static_cast<FrameFit>(found - fit_names.begin());
}

std::string spell(FrameFit fit) { return std::string(fit_names.at(static_cast<std::size_t>(fit))); }

std::int64_t channel_count(std::string_view colours) {
  return colours == "gray" ? 1 : std::ssize(colours);
}

}  // namespace hardtack
