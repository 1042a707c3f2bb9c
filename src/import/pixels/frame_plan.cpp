#include "import/pixels/frame_plan.h"

#include <algorithm>

#include "import/input_shapes.h"
#include "import/pixels/spelling.h"
#include "ops/shapes.h"

namespace hardtack {
namespace {

using Sizes = std::vector<SizeRange>;

constexpr SizeRange any_size = {0, max_axis_size};
/// As in JPEG. It keeps the products of sides, which place a frame, far from overflow.
constexpr std::int64_t longest_side = 65535;

SizeRange exactly(std::int64_t size) { return {size, size}; }
bool is_fixed(const SizeRange& size) { return size.min == size.max; }
bool is_exactly(const SizeRange& size, std::int64_t n) { return size.min == n && size.max == n; }

std::optional<int> axis_of(const std::string& layout, char letter) {
  const std::size_t axis = layout.find(letter);
  return axis == std::string::npos ? std::nullopt : std::optional(static_cast<int>(axis));
}

std::string_view axis_name(char letter) {
  switch (letter) {
    case 'n': return "batch";
    case 'h': return "height";
    case 'w': return "width";
    default: return "number of channels";
  }
}

class Planner {
 public:
  Planner(const PixelInput& pixels, const DeclaredInput& input, const ImportOptions& options)
      : input_(input), options_(options), pixels_(pixels) {}

  FramePlan run() && {
    check_input();
    read_shapes();
    if (model().layout.empty()) find_layout();
    if (!input_.extents && model_shape_.empty())
      model_shape_.assign(model().layout.size(), any_size);
    if (model().layout.size() != model_shape_.size()) {
      throw UserError("--model-pixels gives the layout {}, but the model declares {}",
                      model().layout, describe(input_))
          .with_hint("a layout has one letter for each axis");
    }
    settle_colours();
    settle_sizes();
    std::vector<FrameAxis> axes;
    for (const char letter : frame().layout) axes.push_back(frame_axis(letter));
    return {std::move(pixels_), std::move(model_shape_), std::move(axes)};
  }

 private:
  const PixelFormat& frame() const { return pixels_.frame; }
  const ModelPixels& model() const { return pixels_.model; }
  bool is_resized(char letter) const {
    return pixels_.fit != FrameFit::none && (letter == 'h' || letter == 'w');
  }

  SizeRange model_size(char letter) const {
    const std::optional<int> axis = axis_of(model().layout, letter);
    return axis ? model_shape_[*axis] : exactly(1);
  }

  void check_input() const {
    if (input_.role != InputRole::argument && input_.role != InputRole::stream) {
      throw UserError("the caller does not give this input")
          .with_hint("--fix, --state, --from or --to has taken it; leave out one of the options");
    }
    if (input_.kind != PortKind::tensor || input_.dtype == DType::boolean ||
        is_narrow(input_.dtype)) {
      throw UserError("a {} of {} cannot take a picture", name_of(input_.kind), input_.dtype)
          .with_hint("name a tensor of floats or integers; --from makes an input of any tensor");
    }
  }

  bool may_be_frame(const Sizes& shape) const {
    const std::optional<int> channels = axis_of(frame().layout, 'c');
    return shape.size() == frame().layout.size() &&
           (!channels || is_exactly(shape[*channels], channel_count(frame().colours)));
  }

  bool may_be_model(const Sizes& shape) const {
    const auto fits = [](const SizeRange& size, std::int64_t declared) {
      return declared < 0 || is_exactly(size, declared);
    };
    return !input_.extents || std::ranges::equal(shape, *input_.extents, fits);
  }

  /// --shape is the frame's, unless it can only be that of the model.
  void read_shapes() {
    for (std::size_t axis = 0; input_.extents && axis < input_.extents->size(); ++axis) {
      const std::int64_t declared = (*input_.extents)[axis];
      const SizeRange* given = find_option(options_.dims, input_.labels[axis]);
      model_shape_.push_back(declared >= 0 ? exactly(declared) : given ? *given : any_size);
    }
    const Sizes* given = find_option(options_.shapes, input_.name);
    if (given == nullptr) return;
    if (may_be_frame(*given)) {
      frame_shape_ = given;
    } else if (may_be_model(*given)) {
      model_shape_ = *given;
    } else {
      throw UserError("--shape fits neither a frame of {} nor the model", spell(frame()))
          .with_hint("give the frame's axes in the order {}, with c = {}; the model declares {}",
                     frame().layout, channel_count(frame().colours), describe(input_));
    }
  }

  bool may_be_channels(const SizeRange& size) const {
    if (!model().colours.empty()) return is_exactly(size, channel_count(model().colours));
    return is_exactly(size, 1) || is_exactly(size, 3) ||
           is_exactly(size, channel_count(frame().colours));
  }

  void find_layout() {
    std::vector<std::string> fitting;
    for (const std::string layout : {"nchw", "nhwc", "chw", "hwc"}) {
      if (layout.size() == model_shape_.size() && may_be_channels(model_shape_[layout.find('c')])) {
        fitting.push_back(layout);
      }
    }
    if (fitting.size() > 1) {
      throw UserError("the channels of {} could come first or last", describe(input_))
          .with_hint("say which, with --model-pixels {} or {}", fitting[0], fitting[1]);
    }
    if (fitting.empty()) {
      throw UserError("cannot tell which axis of {} holds the channels", describe(input_))
          .with_hint("if it is a picture, give its layout, as in --model-pixels nchw");
    }
    pixels_.model.layout = fitting.front();
  }

  void settle_colours() {
    std::string& colours = pixels_.model.colours;
    if (colours.empty()) {
      const SizeRange channels = model_size('c');
      colours = is_exactly(channels, 1) ? "gray" : is_exactly(channels, 4) ? "rgba" : "rgb";
    }
    const std::int64_t count = channel_count(colours);
    narrow('c', exactly(count), colours);
    if (colours.ends_with('a') && !frame().colours.ends_with('a')) {
      throw UserError("the model takes {}, and a frame of {} has no alpha", colours,
                      frame().colours)
          .with_hint("pass frames of rgba or bgra");
    }
    const auto check = [&](std::string_view flag, const std::vector<double>& numbers) {
      if (numbers.size() <= 1 || std::ssize(numbers) == count) return;
      throw UserError("{} has {} numbers, but the model takes {}", flag, numbers.size(), colours)
          .with_hint("give one number, or one for each of the model's channels");
    };
    check("--mean", pixels_.mean);
    check("--scale", pixels_.scale);
  }

  void settle_sizes() {
    if (const auto& size = model().size) {
      narrow('h', exactly(size->first), "--model-pixels");
      narrow('w', exactly(size->second), "--model-pixels");
    }
    if (!axis_of(frame().layout, 'n')) narrow('n', exactly(1), "a frame in " + frame().layout);
    for (const char letter : frame().layout) {
      if (!is_resized(letter)) {
        if (frame_shape_ && letter != 'c') narrow(letter, given_size(letter), "--shape");
      } else if (!is_fixed(model_size(letter)) || model_size(letter).max == 0) {
        throw UserError("--resize needs a size to resize to, but the model declares {}",
                        describe(input_))
            .with_hint("give a height and a width, as in --model-pixels 640x640");
      }
    }
  }

  SizeRange given_size(char letter) const { return (*frame_shape_)[frame().layout.find(letter)]; }

  /// Gives an axis of the model the size that `reason` calls for.
  void narrow(char letter, const SizeRange& size, const std::string& reason) {
    const SizeRange now = model_size(letter);
    if (!is_fixed(now)) {
      model_shape_[model().layout.find(letter)] = size;
    } else if (!is_exactly(size, now.min)) {
      const bool may_resize =
          frame_shape_ && pixels_.fit == FrameFit::none && (letter == 'h' || letter == 'w');
      throw UserError("the model's {} is {}, which does not suit {}", axis_name(letter), now.min,
                      reason)
          .with_hint("it declares {}, read as {}{}", describe(input_), model().layout,
                     may_resize ? "; --resize lets frames have another size" : "");
    }
  }

  FrameAxis frame_axis(char letter) const {
    if (letter == 'c') return {exactly(channel_count(frame().colours))};
    if (is_resized(letter)) return resized_axis(letter);
    const std::optional<int> axis = axis_of(model().layout, letter);
    const bool has_label = axis && input_.extents;
    const SizeRange size = model_size(letter);
    return {size, has_label ? input_.labels[*axis] : "", is_fixed(size) ? std::nullopt : axis};
  }

  FrameAxis resized_axis(char letter) const {
    const std::string label = letter == 'h' ? frame_height_label : frame_width_label;
    SizeRange size = {1, longest_side};
    if (const SizeRange* given = find_option(options_.dims, label)) size = *given;
    if (frame_shape_) size = given_size(letter);
    if (size.max < 1 || size.max > longest_side) {
      throw UserError("a frame's {} cannot be {}", axis_name(letter), size.max)
          .with_hint("it runs from 1 to {}", longest_side);
    }
    size.min = std::max<std::int64_t>(size.min, 1);
    size.typical = std::clamp(size.typical.value_or(letter == 'h' ? 480 : 640), size.min, size.max);
    return {size, label};
  }

  const DeclaredInput& input_;
  const ImportOptions& options_;
  PixelInput pixels_;
  Sizes model_shape_;
  const Sizes* frame_shape_ = nullptr;
};

}  // namespace

FramePlan plan_frame(const PixelInput& pixels, const DeclaredInput& input,
                     const ImportOptions& options) {
  try {
    return Planner(pixels, input, options).run();
  } catch (Error& error) {
    error.add_context(fmt::format("--pixels {}", pixels.name));
    throw;
  }
}

}  // namespace hardtack
