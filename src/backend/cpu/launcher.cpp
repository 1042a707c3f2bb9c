#include "backend/cpu/launcher.h"

#include <algorithm>

#include "eval/evaluate.h"
#include "kernel/from_graph.h"

namespace hardtack::cpu {
namespace {

/// One kernel in the making, with the launch that will give it its arrays.
class Draft : private kernel::Memory {
 public:
  Draft(const Constants& constants, Storage& storage, const TensorType& result)
      : lowering(builder, *this),
        launch{.result = result, .bytes_moved = result.bytes()},
        constants_(constants),
        storage_(storage) {}

  int add_array(kernel::Array array, const plan::Pointer& pointer) {
    launch.pointers.push_back(pointer);
    return builder.add_array(array);
  }

  kernel::View add_result(const Location& location) {
    return {add_array({launch.result.dtype, true}, location.start), location.strides};
  }

  /// Views are left out where there is more to say: most are only changes of layout.
  Origin origin() const {
    Origin computed;
    Origin viewed;
    for (const Node* node : lowering.nodes())
      merge_origin(is_view(*node) ? viewed : computed, node->origin);
    return computed.empty() ? viewed : computed;
  }

  std::string_view kind() const {
    const std::vector<const Node*> nodes = lowering.nodes();
    const auto any = [&](auto test) { return std::any_of(nodes.begin(), nodes.end(), test); };
    if (any([](const Node* n) { return n->as<op::Conv>(); })) return "plain_conv";
    if (any([](const Node* n) { return n->as<op::MatMul>(); })) return "plain_matmul";
    if (any([](const Node* n) { return n->as<op::WindowReduce>(); })) return "pool";
    if (any([](const Node* n) { return n->as<op::Reduce>(); })) return "reduce";
    if (any([](const Node* n) { return n->as<op::Gather>(); })) return "gather";
    return any([](const Node* n) { return !is_view(*n); }) ? "elementwise" : "copy";
  }

  kernel::KernelBuilder builder;
  kernel::GraphLowering lowering;
  plan::Launch launch;

 private:
  std::optional<Tensor> scalar(Value value) override {
    if (element_count(value.shape()) != 1 || !constants_.is_baked(value)) return std::nullopt;
    return evaluate_constant(value);
  }

  std::optional<kernel::View> find(Value value, kernel::KernelBuilder&) override {
    if (const auto known = views_.find(value); known != views_.end()) return known->second;
    const std::optional<Location> location = storage_.find(value);
    if (!location) return std::nullopt;
    launch.bytes_moved += value.type().bytes();
    return views_[value] = {add_array({value.dtype()}, location->start), location->strides};
  }

  const Constants& constants_;
  Storage& storage_;
  std::map<Value, kernel::View> views_;
};

}  // namespace

template <typename Write>
void Launcher::launch_loops(std::string_view kind, const TensorType& type, const Location& to,
                            Origin origin, Write write) {
  if (element_count(type.shape) == 0) return;
  Draft draft(constants_, storage_, type);
  write(draft.lowering, draft.add_result(to));
  merge_origin(origin, draft.origin());
  if (kind.empty()) kind = draft.kind();
  module_.launch_loops(kind, std::move(draft.builder).finish(), std::move(draft.launch), origin);
}

void Launcher::write(Value value, const Location& to, const Origin& origin) {
  const bool is_literal = constants_.is_baked(value) && element_count(value.shape()) == 1;
  if (!is_literal && storage_.find(value) == to) return;
  if (value.as<op::Reshape>() && !constants_.is_baked(value)) {
    const std::optional<Location> operand = storage_.find(value.operand(0));
    const bool is_in_place = operand && operand->start == to.start && is_dense(to, value.shape()) &&
                             is_dense(*operand, value.operand(0).shape());
    if (is_in_place) return;
  }
  launch_loops("", value.type(), to, origin,
               [&](kernel::GraphLowering& lowering, const kernel::View& view) {
                 lowering.write_elements(value, view);
               });
}

void Launcher::write_chain(const std::vector<const Node*>& chain, const Location& to) {
  const Node& head = *chain.front();
  const TensorType& type = chain.back()->results[0];
  if (element_count(type.shape) == 0) return;
  const RoutineCall call = plan_call(head, constants_, module_.target, *this);

  Draft draft(constants_, storage_, type);
  for (std::size_t i = 0; i < call.operands.size(); ++i) {
    draft.add_array({head.operands[i].dtype()}, call.operands[i].base);
  }
  for (const Value operand : head.operands)
    draft.launch.bytes_moved += constants_.under_views(operand).type().bytes();
  draft.lowering.write_epilogue(chain, call.index, draft.add_result(to));
  module_.launch_routine(call, std::move(draft.builder).finish(), std::move(draft.launch),
                         draft.origin());
}

void Launcher::write_borders(const Node& pad, const Location& to) {
  const auto& [before, after] = *pad.as<op::Pad>();
  const Value x = pad.operands[0];
  // Each axis fills what lies within the operand along the axes before it.
  TensorType border = pad.results[0];
  kernel::Index corner(x.rank(), 0);
  for (int axis = 0; axis < x.rank(); ++axis) {
    for (const bool is_first : {true, false}) {
      corner[axis] = is_first ? 0 : before[axis] + x.dim(axis);
      border.shape[axis] = is_first ? before[axis] : after[axis];
      launch_loops("fill", border, part_of(to, x.dtype(), corner), pad.origin,
                   [&](kernel::GraphLowering& lowering, const kernel::View& view) {
                     lowering.write_fill(pad.operands[1], border.shape, view);
                   });
    }
    corner[axis] = before[axis];
    border.shape[axis] = x.dim(axis);
  }
}

void Launcher::write_prefix_scan(const Node& scan, const Location& to) {
  launch_loops("scan", scan.results[0], to, {},
               [&](kernel::GraphLowering& lowering, const kernel::View& view) {
                 lowering.write_prefix_scan(scan, view);
               });
}

void Launcher::write_scatter(const Node& scatter, const Location& to) {
  write(scatter.operands[0], to, scatter.origin);
  launch_loops("scatter", scatter.operands[2].type(), to, {},
               [&](kernel::GraphLowering& lowering, const kernel::View& view) {
                 lowering.write_scatter(scatter, view);
               });
}

void Launcher::write_sort(const Node& sort, const Location& to) {
  launch_loops("sort", sort.results[0], to, {},
               [&](kernel::GraphLowering& lowering, const kernel::View& view) {
                 lowering.write_sort(sort, view);
               });
}

Address Launcher::address_of(Value value, const kernel::Index& index) {
  if (const std::optional<Location> location = storage_.find(value)) {
    return {location->start, kernel::address_of(index, location->strides)};
  }
  HT_ASSERT(is_view(*value.node));
  return address_of(value.operand(0), kernel::reads_of(*value.node, index).operands[0]);
}

void Launcher::make_dense(Value value) {
  const Location copy = module_.allocate(value.type());
  write(value, copy, value.node->origin);
  storage_.set_written(value, copy);
}

plan::Pointer Launcher::pack(Value weights, const std::optional<Packing>& packing) {
  return module_.add_weights(weights, packing);
}

}  // namespace hardtack::cpu
