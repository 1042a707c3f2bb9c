#include "passes/transposed_reshape.h"

#include <algorithm>

#include "ops/permutation.h"

namespace hardtack {
namespace {

/// Neighbouring axes of a reshape's operand, and the axes of its result that hold their elements.
struct Group {
  Axes from;
  Axes to;
};

/// The smallest groups that can be proved. They leave out the operand's unit axes. A unit axis of
/// the result goes with the axis before it, where a broadcast can turn it into a repetition.
std::vector<Group> find_groups(const Shape& from, const Shape& to) {
  const int rank = static_cast<int>(to.size());
  std::vector<Group> groups;
  int next = 0;
  const auto close = [&](Group group, int end) {
    while (next < end || (next < rank && to[next] == 1)) group.to.push_back(next++);
    groups.push_back(std::move(group));
  };
  close({}, 0);

  Group open;
  Dim count = 1;
  for (const int axis : non_unit_axes(from)) {
    open.from.push_back(axis);
    count *= from[axis];
    Dim covered = 1;
    int end = next;
    while (end < rank && covered != count) covered *= to[end++];
    if (covered != count) continue;
    close(std::exchange(open, {}), end);
    count = 1;
  }
  close(std::move(open), rank);
  return groups;
}

}  // namespace

Value reshape_transposed(Builder& b, Value stored, const Axes& layout, const Shape& shape,
                         bool may_shuffle) {
  std::vector<Group> groups = find_groups(permuted(stored.shape(), layout), shape);
  const auto first_stored_axis = [&](const Group& group) {
    return group.from.empty() ? -1 : std::ranges::min(permuted(layout, group.from));
  };
  std::ranges::sort(groups, [&](const Group& x, const Group& y) {
    return std::pair(first_stored_axis(x), x.to) < std::pair(first_stored_axis(y), y.to);
  });

  Axes before;
  for (int axis = 0; axis < stored.rank(); ++axis) {
    if (stored.dim(axis) == 1) before.push_back(axis);
  }
  Axes after;
  for (const Group& group : groups) {
    for (const int axis : group.from) before.push_back(layout[axis]);
    after.insert(after.end(), group.to.begin(), group.to.end());
  }
  if (!may_shuffle && !moves_only_unit_axes(stored.shape(), before)) return {};
  // The guard of the original reshape covers this one.
  const Value reshaped = b.add_value(op::Reshape{}, {b.transpose(stored, before)},
                                     {stored.dtype(), permuted(shape, after)});
  return b.transpose(reshaped, inverse_permutation(after));
}

}  // namespace hardtack
