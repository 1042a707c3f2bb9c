#include "kernel/nests.h"

#include <algorithm>

#include "kernel/index.h"

namespace hardtack::kernel {

Block parallel_nest(const Kernel& kernel) {
  Block nest;
  for (Ref last = kernel.body.back(); kernel[last].as<Loop>() && loop_at(kernel, last).parallel;
       last = loop_at(kernel, last).body.back()) {
    nest.push_back(last);
  }
  return nest;
}

Block statements_of(const Kernel& kernel, Block outside, const Block& nest) {
  for (const Ref ref : nest) {
    std::erase(outside, ref);
    const Block& body = loop_at(kernel, ref).body;
    outside.insert(outside.end(), body.begin(), body.end());
  }
  return outside;
}

Block joinable_nest(const Kernel& kernel, Ref loop) {
  Block nest = {loop};
  while (true) {
    const Loop& outer = loop_at(kernel, nest.back());
    const Ref last = outer.body.back();
    if (loops_in(kernel, outer.body) != Block{last} ||
        loop_at(kernel, last).parallel != outer.parallel) {
      return nest;
    }
    nest.push_back(last);
  }
}

Dim turns_of(const Loop& loop) {
  // A window may lie wholly in the padding.
  return loop.begin == 0 && loop.end == *loop.index.as_atom()->extent
             ? loop.end
             : max(loop.end - loop.begin, 0);
}

double estimate(const Dim& size, std::int64_t least) {
  return static_cast<double>(std::min(std::max(size.typical(), least), size.range().max));
}

double estimate_turns(const Kernel& kernel, const Block& nest, std::int64_t least) {
  double turns = 1;
  for (const Ref ref : nest)
    turns *= estimate(*loop_at(kernel, ref).index.as_atom()->extent, least);
  return turns;
}

bool is_shared_within(const Kernel& kernel, Ref loop) {
  const Block nest = joinable_nest(kernel, loop);
  // The teams of a warp or a block meet in every turn, so all must make equally many.
  const auto varies = [&](Ref ref) { return depends_on_index(turns_of(loop_at(kernel, ref))); };
  if (std::ranges::any_of(nest, varies)) return false;
  const double turns = estimate_turns(kernel, nest, 1);
  return std::ranges::any_of(loops_in(kernel, loop_at(kernel, nest.back()).body), [&](Ref inner) {
    return estimate_turns(kernel, joinable_nest(kernel, inner), warp_size) > turns;
  });
}

RowKind row_kind(const Kernel& kernel) {
  const Block row = statements_of(kernel, kernel.body, parallel_nest(kernel));
  if (kernel[row.back()].as<Sort>()) return RowKind::sorts;
  const auto* loop = kernel[row.back()].as<Loop>();
  if (loop == nullptr) return RowKind::reduces;
  const Ref stored = kernel[loop->body.back()].operands[0];
  return kernel[stored].as<Accumulator>() ? RowKind::scans : RowKind::scatters;
}

}  // namespace hardtack::kernel
