#include "backend/lowering/launcher.h"

#include "kernel/index_map.h"

namespace hardtack::lowering {

template <typename Write>
void Launcher::launch_loops(std::string_view kind, const TensorType& type, const Location& to,
                            Origin origin, Write write) {
  if (element_count(type.shape) == 0) return;
  Draft draft = start_draft(type);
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
  if (element_count(chain.back()->results[0].shape) != 0) module_.launch_chain(chain, to, *this);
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

void Launcher::write_sort(const Node& sort, const Dim& wanted, const Location& to) {
  launch_loops("sort", sort.results[0], to, {},
               [&](kernel::GraphLowering& lowering, const kernel::View& view) {
                 lowering.write_sort(sort, wanted, view);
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

plan::Pointer Launcher::dense(Value value) {
  const std::optional<Location> location = storage_.find(value);
  if (!location || !is_dense(*location, value.shape())) make_dense(value);
  return storage_.find(value).value().start;
}

}  // namespace hardtack::lowering
