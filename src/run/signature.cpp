#include "run/signature.h"

#include <algorithm>

#include "import/pixels/spelling.h"
#include "ops/shapes.h"
#include "run/data/packing.h"

namespace hardtack {
namespace {

std::int64_t fixed_or_dynamic(const SizeRange& size) {
  return size.min == size.max ? size.min : -1;
}

/// A --shape that contradicts the model is left for the importer to refuse.
void apply_shape(DeclaredInput& input, const std::vector<SizeRange>& sizes) {
  if (!input.extents) input.extents = Extents(sizes.size(), -1);
  if (input.extents->size() != sizes.size()) return;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    std::int64_t& extent = (*input.extents)[axis];
    if (extent < 0) extent = fixed_or_dynamic(sizes[axis]);
  }
}

void apply_options(DeclaredInput& input, const ImportOptions& options) {
  for (const auto& [name, sizes] : options.shapes) {
    if (name == input.name) return apply_shape(input, sizes);
  }
  if (!input.extents) return;
  for (const auto& [label, size] : options.dims) {
    for (std::size_t axis = 0; axis < input.labels.size(); ++axis) {
      if (input.labels[axis] == label) (*input.extents)[axis] = fixed_or_dynamic(size);
    }
  }
}

/// The sizes on which all tensors agree are fixed. It gives nothing unless they have one rank.
std::optional<std::vector<SizeRange>> common_sizes(const std::vector<Tensor>& tensors) {
  if (tensors.empty()) return std::nullopt;
  std::vector<SizeRange> sizes;
  for (const std::int64_t extent : tensors[0].extents()) sizes.push_back({extent, extent});
  for (const Tensor& tensor : tensors) {
    if (tensor.rank() != std::ssize(sizes)) return std::nullopt;
    for (int axis = 0; axis < tensor.rank(); ++axis) {
      if (tensor.extents()[axis] != sizes[axis].max) sizes[axis] = {0, max_axis_size};
    }
  }
  return sizes;
}

}  // namespace

std::vector<DeclaredInput> inputs_of(const ModelSource& source) {
  std::vector<DeclaredInput> inputs = declared_inputs(source.path, source.import);
  for (DeclaredInput& input : inputs) {
    if (!input.pixels) apply_options(input, source.import);
  }
  return inputs;
}

std::vector<DeclaredInput> inputs_of(const ManifestModel& model) {
  const InputRole usual = model.options.states.empty() ? InputRole::argument : InputRole::stream;
  std::vector<DeclaredInput> inputs;
  for (const ManifestPort& port : model.inputs) {
    // The model itself checks the shapes of what is packed.
    if (is_packed(port.kind)) inputs.push_back({port.name, port.dtype, {}, {}, port.kind});
    if (port.kind != PortKind::tensor) continue;
    Extents extents;
    std::vector<std::string> labels;
    for (const ManifestAxis& axis : port.axes) {
      extents.push_back(axis.extent.value_or(-1));
      labels.push_back(axis.label);
    }
    inputs.push_back({port.name, port.dtype, extents, labels});
    inputs.back().role = port.fed_by ? InputRole::state : usual;
    inputs.back().fed_by = port.fed_by.value_or("");
    if (!port.pixels.empty()) inputs.back().pixels = parse_pixel_format(port.pixels);
  }
  return inputs;
}

ModelSource with_ranks_from(const NamedTensors& data, ModelSource source) {
  for (const DeclaredInput& input : inputs_of(source)) {
    const auto given = std::ranges::find(data, input.name, &NamedTensor::name);
    if (input.extents || given == data.end()) continue;
    const Contents tensors =
        is_packed(input.kind) ? contents_at(given) : std::vector{given->tensor};
    if (const auto sizes = tensors ? common_sizes(*tensors) : std::nullopt) {
      source.import.shapes.emplace_back(input.name, *sizes);
    }
  }
  return source;
}

}  // namespace hardtack
