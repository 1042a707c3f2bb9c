#include "kernel/index.h"
#include "kernel/transforms.h"

namespace hardtack::kernel {
namespace {

bool runs_in_full(const Loop& loop) {
  return loop.begin == 0 && loop.end == *loop.index.as_atom()->extent;
}

/// Joins a loop with the one that is its whole body, if it can.
bool collapse(Kernel& kernel, Loop& outer) {
  const Loop* inner = outer.body.size() == 1 ? kernel[outer.body[0]].as<Loop>() : nullptr;
  if (!inner || inner->parallel != outer.parallel) return false;
  if (!runs_in_full(outer) || !runs_in_full(*inner)) return false;

  const Dim count = outer.end * inner->end;
  const Dim joint = Dim::index("i", count);
  std::vector<std::pair<Dim*, Dim>> changes;
  for (const Ref ref : flatten(kernel, inner->body)) {
    for (Dim* dim : dims_of(kernel[ref])) {
      Dim joined = rejoin_divisions(dim->substitute(outer.index, floor_div(joint, inner->end))
                                        .substitute(inner->index, mod(joint, inner->end)));
      if (count_divisions(joined) > count_divisions(*dim)) return false;
      changes.emplace_back(dim, std::move(joined));
    }
  }
  for (auto& [dim, joined] : changes) *dim = std::move(joined);
  outer = {joint, 0, count, inner->body, outer.parallel};
  return true;
}

void collapse_in(Kernel& kernel, const Block& block) {
  for (const Ref ref : loops_in(kernel, block)) {
    Loop& loop = *kernel[ref].as<Loop>();
    collapse_in(kernel, loop.body);
    collapse(kernel, loop);
  }
}

}  // namespace

void collapse_loops(Kernel& kernel) { collapse_in(kernel, kernel.body); }

}  // namespace hardtack::kernel
