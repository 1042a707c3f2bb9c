#include "import/pixels/frames.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "import/copy_graph.h"
#include "import/input_shapes.h"
#include "import/pixels/conversion.h"
#include "import/pixels/spelling.h"
#include "ir/frame_properties.h"
#include "support/suggest.h"

namespace hardtack {
namespace {

ImportOptions without_frames(const ImportOptions& options) {
  ImportOptions rest = options;
  rest.pixels.clear();
  for (const PixelInput& pixels : options.pixels) {
    std::erase_if(rest.shapes, [&](const auto& shape) { return shape.first == pixels.name; });
    if (pixels.fit == FrameFit::none) continue;
    std::erase_if(rest.dims, [](const auto& dim) {
      return dim.first == frame_height_label || dim.first == frame_width_label;
    });
  }
  return rest;
}

const DeclaredInput& input_named(const std::string& name,
                                 const std::vector<DeclaredInput>& inputs) {
  const auto found = std::ranges::find(inputs, name, &DeclaredInput::name);
  if (found != inputs.end()) return *found;
  throw UserError("--pixels names '{}', which is not an input", name)
      .with_hint("{}{}", did_you_mean(name, inputs, &DeclaredInput::name), list_inputs(inputs));
}

TensorType frame_type(const FramePlan& plan, const TensorType& own) {
  TensorType type{plan.pixels.frame.dtype};
  for (const auto& [size, label, model_axis] : plan.axes) {
    if (model_axis) {
      type.shape.push_back(own.shape[*model_axis]);
    } else if (size.min == size.max) {
      type.shape.emplace_back(size.min);
    } else {
      type.shape.push_back(Dim::symbol(label, {size.min, size.max}, size.typical.value()));
    }
  }
  return type;
}

std::vector<std::string> frame_labels(const FramePlan& plan) {
  std::vector<std::string> labels;
  labels.reserve(plan.axes.size());
  for (const FrameAxis& axis : plan.axes) labels.push_back(axis.label);
  return labels;
}

/// "crop to 224x224, then rgb = (pixel - 127.5) * 0.00784314"
std::string describe_preprocessing(const FramePlan& plan) {
  const PixelInput& pixels = plan.pixels;
  const auto listed = [](const std::vector<double>& numbers) {
    const std::string text = fmt::format("{:g}", fmt::join(numbers, ", "));
    return numbers.size() == 1 ? text : "[" + text + "]";
  };
  std::string value = "pixel";
  if (!pixels.mean.empty()) value = fmt::format("(pixel - {})", listed(pixels.mean));
  if (!pixels.scale.empty()) value += " * " + listed(pixels.scale);
  value = fmt::format("{} = {}", pixels.model.colours, value);
  if (pixels.fit == FrameFit::none) return value;
  const auto side = [&](char letter) { return plan.model_shape[pixels.model.layout.find(letter)]; };
  return fmt::format("{} to {}x{}, then {}", spell(pixels.fit), side('h').max, side('w').max,
                     value);
}

}  // namespace

Frames::Frames(const ImportOptions& options,
               const std::function<std::vector<DeclaredInput>(const ImportOptions&)>& declare)
    : model_options_(without_frames(options)) {
  if (options.pixels.empty()) return;
  const std::vector<DeclaredInput> inputs = declare(model_options_);
  for (const PixelInput& pixels : options.pixels) {
    plans_.push_back(plan_frame(pixels, input_named(pixels.name, inputs), options));
    model_options_.shapes.emplace_back(pixels.name, plans_.back().model_shape);
  }
}

const FramePlan* Frames::plan_for(const std::string& input) const {
  const auto found = std::ranges::find_if(
      plans_, [&](const FramePlan& plan) { return plan.pixels.name == input; });
  return found == plans_.end() ? nullptr : &*found;
}

std::vector<DeclaredInput> Frames::apply(std::vector<DeclaredInput> inputs) const {
  for (DeclaredInput& input : inputs) {
    const FramePlan* plan = plan_for(input.name);
    if (plan == nullptr) continue;
    input.pixels = plan->pixels.frame;
    input.dtype = plan->pixels.frame.dtype;
    input.labels = frame_labels(*plan);
    Extents& extents = input.extents.emplace();
    for (const FrameAxis& axis : plan->axes) {
      extents.push_back(axis.size.min == axis.size.max ? axis.size.min : -1);
    }
  }
  return inputs;
}

Model Frames::apply(Model model) const {
  if (plans_.empty()) return model;
  const Values& own = model.graph.inputs();
  Builder b;
  Values arguments;
  for (std::size_t i = 0; i < own.size(); ++i) {
    const FramePlan* plan = plan_for(model.inputs[i].name);
    arguments.push_back(b.input(plan ? frame_type(*plan, own[i].type()) : own[i].type()));
  }
  for (std::size_t i = 0; i < own.size(); ++i) {
    Port& port = model.inputs[i];
    const FramePlan* plan = plan_for(port.name);
    if (plan == nullptr) continue;
    b.set_origin({std::make_shared<const SourceNode>(SourceNode{port.name, "--pixels"})});
    arguments[i] = convert_frame(b, arguments[i], plan->pixels, own[i].type());
    port.labels = frame_labels(*plan);
    mark_as_frame(model, port.name, spell(plan->pixels.frame), describe_preprocessing(*plan));
  }
  const Values outputs = copy_graph(b, model.graph, arguments);
  model.graph = std::move(b).finish(outputs);
  return model;
}

}  // namespace hardtack
