#include "ops/op_dims.h"

#include "support/overloaded.h"

namespace hardtack {

void for_each_dim(Op& op, const std::function<void(Dim&)>& visit) {
  const auto visit_all = [&](std::vector<Dim>& dims) {
    for (Dim& dim : dims) visit(dim);
  };
  const auto visit_windows = [&](std::vector<Window>& windows) {
    for (Window& window : windows) visit(window.padding);
  };
  std::visit(Overloaded{
                 [&](op::Symbolic& symbolic) { visit_all(symbolic.elements); },
                 [&](op::Slice& slice) { visit_all(slice.starts); },
                 [&](op::Pad& pad) {
                   visit_all(pad.before);
                   visit_all(pad.after);
                 },
                 [&](op::WindowReduce& reduce) { visit_windows(reduce.windows); },
                 [&](op::Conv& conv) { visit_windows(conv.windows); },
                 [&](op::Guard& guard) {
                   if (!guard.condition) return;
                   visit(guard.condition->left);
                   visit(guard.condition->right);
                 },
                 [](auto&) {},
             },
             op);
}

bool is_closed(const Node& node) {
  if (node.as<op::Constant>()) return true;
  if (node.as<op::Input>() || node.as<op::Seed>() || node.as<op::Loop>()) return false;
  if (node.as<op::Guard>() || node.as<op::Bind>()) return false;
  for (const TensorType& result : node.results) {
    if (!is_static(result.shape)) return false;
  }
  for (const Graph* body : bodies_of(node.op)) {
    for (const auto& inner : body->nodes()) {
      if (!inner->as<op::Input>() && !is_closed(*inner)) return false;
    }
  }
  bool has_symbol = false;
  Op op = node.op;
  for_each_dim(op, [&](const Dim& dim) { has_symbol = has_symbol || !dim.is_constant(); });
  return !has_symbol;
}

}  // namespace hardtack
