#include "backend/lowering/draft.h"

#include <algorithm>

#include "eval/evaluate.h"

namespace hardtack::lowering {

Draft::Draft(const Constants& constants, Storage& storage, const TensorType& result)
    : lowering(builder, *this),
      launch{.result = result, .bytes_moved = result.bytes()},
      constants_(constants),
      storage_(storage) {}

int Draft::add_array(kernel::Array array, const plan::Pointer& pointer) {
  launch.pointers.push_back(pointer);
  return builder.add_array(array);
}

kernel::View Draft::add_result(const Location& location) {
  return {add_array({launch.result.dtype, true}, location.start), location.strides};
}

Origin Draft::origin() const {
  Origin computed;
  Origin viewed;
  for (const Node* node : lowering.nodes())
    merge_origin(is_view(*node) ? viewed : computed, node->origin);
  return computed.empty() ? viewed : computed;
}

std::string_view Draft::kind() const {
  const std::vector<const Node*> nodes = lowering.nodes();
  const auto any = [&](auto test) { return std::any_of(nodes.begin(), nodes.end(), test); };
  if (any([](const Node* n) { return n->as<op::Conv>(); })) return "plain_conv";
  if (any([](const Node* n) { return n->as<op::MatMul>(); })) return "plain_matmul";
  if (any([](const Node* n) { return n->as<op::WindowReduce>(); })) return "pool";
  if (any([](const Node* n) { return n->as<op::Reduce>(); })) return "reduce";
  if (any([](const Node* n) { return n->as<op::Gather>(); })) return "gather";
  return any([](const Node* n) { return !is_view(*n); }) ? "elementwise" : "copy";
}

std::optional<Tensor> Draft::scalar(Value value) {
  if (element_count(value.shape()) != 1 || !constants_.is_baked(value)) return std::nullopt;
  return evaluate_constant(value);
}

std::optional<kernel::View> Draft::find(Value value, kernel::KernelBuilder&) {
  if (const auto known = views_.find(value); known != views_.end()) return known->second;
  const std::optional<Location> location = storage_.find(value);
  if (!location) return std::nullopt;
  launch.bytes_moved += value.type().bytes();
  return views_[value] = {add_array({value.dtype()}, location->start), location->strides};
}

}  // namespace hardtack::lowering
