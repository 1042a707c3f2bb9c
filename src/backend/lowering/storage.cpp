#include "backend/lowering/storage.h"

namespace hardtack::lowering {

std::optional<Location> Storage::find(Value value) {
  if (const auto found = written_.find(value); found != written_.end()) return found->second;
  if (value.as<op::Seed>()) return Location{module_.seed(), {}};
  if (!constants_.is_baked(value)) return std::nullopt;
  return Location{module_.add_weights(value), row_major_strides(value.shape())};
}

Location Storage::destination(Value value) {
  // Outermost first and without recursion, since concats may be nested very deeply.
  std::vector<Value> nested;
  for (Value inner = value; !destinations_.contains(inner);) {
    nested.push_back(inner);
    const auto placement = fusion_.placements.find(inner);
    if (placement == fusion_.placements.end()) break;
    inner = placement->second.user->result();
    // The size of what contains it must be known by now.
    if (!module_.program.is_known_at_entry(inner.shape())) break;
  }
  for (auto inner = nested.rbegin(); inner != nested.rend(); ++inner) {
    const std::optional<Location> placed = place(*inner);
    destinations_[*inner] = placed ? *placed : module_.allocate(inner->type());
  }
  return destinations_.at(value);
}

Location Storage::part_for(const Use& use) {
  const Value whole = use.user->result();
  kernel::Index corner(whole.rank(), 0);
  if (const auto* pad = whole.as<op::Pad>()) {
    corner = pad->before;
  } else {
    const int axis = whole.as<op::Concat>()->axis;
    std::vector<Dim>& starts = part_starts_.try_emplace(use.user, 1, Dim(0)).first->second;
    while (std::ssize(starts) <= use.position) {
      starts.push_back(starts.back() + use.user->operands[starts.size() - 1].dim(axis));
    }
    corner[axis] = starts[use.position];
  }
  return part_of(destination(whole), whole.dtype(), corner);
}

std::optional<Location> Storage::place(Value value) {
  const auto placement = fusion_.placements.find(value);
  if (placement == fusion_.placements.end()) return std::nullopt;
  const Use& use = placement->second;
  const Value whole = use.user->result();
  const plan::Program& program = module_.program;
  if (!program.is_known_at_entry(whole.shape()) || !program.is_known_at_entry(value.shape()))
    return std::nullopt;

  if (!whole.as<op::Reshape>()) {
    Location part = part_for(use);
    return program.is_known_at_entry(part.start.offset) ? std::optional(part) : std::nullopt;
  }
  // The guard that makes unequal counts equal may come only after the operand is written.
  const Location location = destination(whole);
  if (!is_dense(location, whole.shape()) || whole.type().bytes() != value.type().bytes())
    return std::nullopt;
  return Location{location.start, row_major_strides(value.shape())};
}

}  // namespace hardtack::lowering
