#include "run/stream_data.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "run/stream.h"
#include "support/text.h"

namespace hardtack {

StreamData::StreamData(const ManifestModel& model, const NamedTensors& data) : model_(model) {
  const bool is_stream = std::ranges::any_of(
      model.inputs, [](const ManifestPort& port) { return port.fed_by.has_value(); });
  for (const ManifestPort& port : model.inputs) {
    const auto given = std::ranges::find(data, port.name, &NamedTensor::name);
    const NamedTensor* input = !is_stream            ? &data.at(inputs_.size())
                               : given != data.end() ? &*given
                                                     : nullptr;
    inputs_.push_back(input);
    if (is_stream && holds_steps(inputs_.size() - 1)) stacked_ = count_steps(*input, stacked_);
  }
}

std::optional<Tensor> StreamData::input(std::size_t position, std::int64_t step) const {
  if (inputs_[position] == nullptr || (step > 0 && model_.inputs[position].fed_by))
    return std::nullopt;
  const Tensor& data = inputs_[position]->tensor;
  return stacked_ && holds_steps(position) ? step_of(data, step) : data;
}

NamedTensors StreamData::gather(const std::vector<std::vector<Tensor>>& history) const {
  NamedTensors outputs;
  for (const ManifestPort& port : model_.outputs) {
    const std::vector<Tensor>& values = history[outputs.size()];
    const bool is_state =
        std::ranges::count(model_.inputs, std::optional(port.name), &ManifestPort::fed_by) > 0;
    const bool is_gathered = stacked_ && !is_state;
    outputs.push_back(
        {port.name, is_gathered ? stack_steps(values, port.name) : values.back(), port.kind});
  }
  return outputs;
}

std::string StreamData::shapes() const {
  std::vector<std::string> items;
  for (const NamedTensor* input : inputs_) {
    if (input == nullptr) continue;
    items.push_back(fmt::format("'{}' of shape {}", printable(input->name),
                                to_string(input->tensor.extents())));
  }
  return fmt::format("{}", fmt::join(items, ", "));
}

bool StreamData::holds_steps(std::size_t position) const {
  return inputs_[position] != nullptr && !model_.inputs[position].fed_by &&
         inputs_[position]->tensor.rank() > std::ssize(model_.inputs[position].axes);
}

}  // namespace hardtack
