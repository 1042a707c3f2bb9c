#include "run/signature.h"

namespace hardtack {

std::vector<DeclaredInput> inputs_of(const ModelSource& source) {
  std::vector<DeclaredInput> inputs = declared_inputs(source.path);
  for (DeclaredInput& input : inputs) {
    for (const auto& [name, sizes] : source.import.shapes) {
      if (name != input.name) continue;
      input.extents.emplace();
      for (const SizeRange& size : sizes) {
        input.extents->push_back(size.min == size.max ? size.min : -1);
      }
    }
  }
  return inputs;
}

std::vector<DeclaredInput> inputs_of(const ManifestModel& model) {
  std::vector<DeclaredInput> inputs;
  for (const ManifestPort& port : model.inputs) {
    Extents extents;
    for (const ManifestAxis& axis : port.axes) extents.push_back(axis.extent.value_or(-1));
    inputs.push_back({port.name, port.dtype, extents});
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
