#include "run/signature.h"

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

}  // namespace

std::vector<DeclaredInput> inputs_of(const ModelSource& source) {
  std::vector<DeclaredInput> inputs = declared_inputs(source.path);
  for (DeclaredInput& input : inputs) apply_options(input, source.import);
  return inputs;
}

std::vector<DeclaredInput> inputs_of(const ManifestModel& model) {
  std::vector<DeclaredInput> inputs;
  for (const ManifestPort& port : model.inputs) {
    Extents extents;
    std::vector<std::string> labels;
    for (const ManifestAxis& axis : port.axes) {
      extents.push_back(axis.extent.value_or(-1));
      labels.push_back(axis.label);
    }
    inputs.push_back({port.name, port.dtype, extents, labels});
  }
  return inputs;
}

ModelSource with_ranks_from(const NamedTensors& data, ModelSource source) {
  const std::vector<DeclaredInput> inputs = inputs_of(source);
  HT_ASSERT(data.size() == inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].extents) continue;
    std::vector<SizeRange> sizes;
    for (const std::int64_t extent : data[i].tensor.extents()) sizes.push_back({extent, extent});
    source.import.shapes.emplace_back(inputs[i].name, sizes);
  }
  return source;
}

}  // namespace hardtack
