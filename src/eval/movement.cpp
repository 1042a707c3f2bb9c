#include "eval/movement.h"

#include <algorithm>
#include <cstring>

namespace hardtack::eval {
namespace {

/// Where the elements of a box lie in a tensor: at offset + the sum of index * stride.
struct Placement {
  std::int64_t offset = 0;
  std::vector<std::int64_t> strides;
};

Placement whole(const Extents& extents) {
  Placement placement{.strides = Extents(extents.size())};
  std::uint64_t stride = 1;  // Unsigned, since an empty tensor's other axes may be of any size.
  for (std::size_t axis = extents.size(); axis-- > 0;) {
    placement.strides[axis] = static_cast<std::int64_t>(stride);
    stride *= extents[axis];
  }
  return placement;
}

/// One loop of a copy. Steps are in elements.
struct CopyLoop {
  std::int64_t count;
  std::int64_t from_step;
  std::int64_t to_step;
};

template <std::int64_t Width>
void run_copy(std::span<const CopyLoop> loops, const std::byte* from, std::byte* to) {
  const auto [count, from_step, to_step] = loops.front();
  for (std::int64_t i = 0; i < count; ++i) {
    if (loops.size() == 1) {
      std::memcpy(to + i * to_step * Width, from + i * from_step * Width, Width);
    } else {
      run_copy<Width>(loops.subspan(1), from + i * from_step * Width, to + i * to_step * Width);
    }
  }
}

/// One loop for each axis, except that axes which continue one another share a loop.
std::vector<CopyLoop> copy_loops(const Extents& box, const Placement& from, const Placement& to) {
  std::vector<CopyLoop> loops;
  for (std::size_t axis = 0; axis < box.size(); ++axis) {
    CopyLoop loop{box[axis], from.strides[axis], to.strides[axis]};
    if (loop.count == 1) continue;
    if (!loops.empty() && loops.back().from_step == loop.count * loop.from_step &&
        loops.back().to_step == loop.count * loop.to_step) {
      loop.count *= loops.back().count;
      loops.pop_back();
    }
    loops.push_back(loop);
  }
  if (loops.empty()) loops.push_back({1, 0, 0});
  return loops;
}

void copy_box(const Extents& box, const Tensor& source, const Placement& from, Tensor& target,
              const Placement& to) {
  HT_ASSERT(source.dtype() == target.dtype());
  if (element_count(box) == 0) return;
  const std::vector<CopyLoop> loops = copy_loops(box, from, to);
  const std::size_t width = size_of(source.dtype());
  const std::byte* const read = source.bytes().data() + from.offset * width;
  std::byte* const write = target.mutable_bytes().data() + to.offset * width;
  switch (width) {
    case 1: return run_copy<1>(loops, read, write);
    case 2: return run_copy<2>(loops, read, write);
    case 4: return run_copy<4>(loops, read, write);
    case 8: return run_copy<8>(loops, read, write);
    default: HT_UNREACHABLE();
  }
}

Tensor extract(const Tensor& x, const Placement& from, const Extents& extents) {
  Tensor result(x.dtype(), extents);
  copy_box(extents, x, from, result, whole(extents));
  return result;
}

/// Writes `part` into `target`, with its first element at `corner`.
void insert(const Tensor& part, std::span<const std::int64_t> corner, Tensor& target) {
  HT_ASSERT(part.rank() == target.rank());
  if (part.size() == 0) return;
  Placement to = whole(target.extents());
  for (int axis = 0; axis < part.rank(); ++axis) {
    HT_ASSERT(corner[axis] >= 0 && corner[axis] + part.extents()[axis] <= target.extents()[axis]);
    to.offset += corner[axis] * to.strides[axis];
  }
  copy_box(part.extents(), part, whole(part.extents()), target, to);
}

}  // namespace

AxisSplit::AxisSplit(const Extents& extents, int axis)
    : outer(element_count(std::span(extents).first(axis))),
      size(extents[axis]),
      inner(element_count(std::span(extents).subspan(axis + 1))) {}

Tensor filled(const Tensor& scalar, const Extents& extents) {
  HT_ASSERT(scalar.size() == 1);
  return extract(scalar, {.strides = Extents(extents.size(), 0)}, extents);
}

Tensor copy_of(const Tensor& x) { return extract(x, whole(x.extents()), x.extents()); }

Tensor transpose(const Tensor& x, const Axes& permutation) {
  if (std::ranges::is_sorted(permutation)) return x;
  const Placement source = whole(x.extents());
  Placement from;
  Extents extents;
  for (const int axis : permutation) {
    from.strides.push_back(source.strides[axis]);
    extents.push_back(x.extents()[axis]);
  }
  return extract(x, from, extents);
}

Tensor broadcast(const Tensor& x, const Extents& extents) {
  if (x.extents() == extents) return x;
  Placement from = whole(x.extents());
  for (int axis = 0; axis < x.rank(); ++axis) {
    HT_ASSERT(x.extents()[axis] == 1 || x.extents()[axis] == extents[axis]);
    if (x.extents()[axis] == 1) from.strides[axis] = 0;
  }
  return extract(x, from, extents);
}

Tensor slice(const Tensor& x, std::span<const std::int64_t> starts,
             std::span<const std::int64_t> steps, const Extents& extents) {
  if (element_count(extents) == 0) return {x.dtype(), extents};
  Placement from = whole(x.extents());
  for (int axis = 0; axis < x.rank(); ++axis) {
    const std::int64_t last = starts[axis] + (extents[axis] - 1) * steps[axis];
    HT_ASSERT(std::min(starts[axis], last) >= 0 &&
              std::max(starts[axis], last) < x.extents()[axis]);
    from.offset += starts[axis] * from.strides[axis];
    // A step that is never taken may be large enough to overflow.
    if (extents[axis] > 1) from.strides[axis] *= steps[axis];
  }
  return extract(x, from, extents);
}

Tensor pad(const Tensor& x, const Tensor& fill, std::span<const std::int64_t> before,
           const Extents& extents) {
  Tensor result = filled(fill, extents);
  insert(x, before, result);
  return result;
}

Tensor concat(std::span<const Tensor> parts, int axis, const Extents& extents) {
  Tensor result(parts.front().dtype(), extents);
  Extents corner(extents.size(), 0);
  for (const Tensor& part : parts) {
    insert(part, corner, result);
    corner[axis] += part.extents()[axis];
  }
  return result;
}

Tensor gather(const Tensor& x, const Tensor& indices, int axis, const Extents& extents) {
  Tensor result(x.dtype(), extents);
  if (result.size() == 0) return result;
  const AxisSplit split(x.extents(), axis);
  HT_ASSERT(split.size > 0 && result.size() == split.outer * indices.size() * split.inner);
  const std::size_t row_bytes = split.inner * size_of(x.dtype());
  const std::byte* const rows = x.bytes().data();
  std::byte* next = result.mutable_bytes().data();
  for (std::int64_t outer = 0; outer < split.outer; ++outer) {
    for (const std::int64_t index : indices.elements<std::int64_t>()) {
      const std::int64_t row =
          outer * split.size + std::clamp<std::int64_t>(index, 0, split.size - 1);
      std::memcpy(next, rows + row * row_bytes, row_bytes);
      next += row_bytes;
    }
  }
  return result;
}

}  // namespace hardtack::eval
