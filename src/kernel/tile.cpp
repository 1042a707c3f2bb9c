#include "kernel/index.h"
#include "kernel/transforms.h"
#include "support/saturating.h"

namespace hardtack::kernel {
namespace {

/// The parallel loops from the outermost inwards, as far as the first that holds a reduction,
/// which would be repeated if that loop's body were split further.
std::vector<Ref> find_nest(const Kernel& kernel) {
  std::vector<Ref> nest;
  for (Block loops = loops_in(kernel, kernel.body); !loops.empty();) {
    const Loop& loop = *kernel[loops.back()].as<Loop>();
    if (!loop.parallel) break;
    nest.push_back(loops.back());
    loops = loops_in(kernel, loop.body);
    if (loops.size() > 1 || loop.lanes * loop.copies > 1) break;
  }
  return nest;
}

/// A tile repeats all that depends only on the loops outside it, so one of fewer turns than this
/// takes in the next loop as well, unless it would then have more than `most_turns`.
constexpr std::int64_t least_turns = 5;
constexpr std::int64_t most_turns = 8192;

/// Takes off the nest the loops that stay whole within a tile.
void keep_rows_whole(const Kernel& kernel, std::vector<Ref>& nest, const Granularity& granularity) {
  const auto turns_of_last = [&] { return kernel[nest.back()].as<Loop>()->end.range().max; };
  const std::int64_t row = turns_of_last();
  if (nest.size() > 1 && granularity.longest_row && row > *granularity.longest_row) return;
  nest.pop_back();
  if (nest.size() > 1 && row < least_turns &&
      saturating_multiply(row, turns_of_last()) <= granularity.longest_row.value_or(most_turns)) {
    nest.pop_back();
  }
}

Tiling make_tiling(const Dim& count) {
  return {count, Dim::index("begin", count), Dim::index("end", count + 1)};
}

Tiling split_loop(const Kernel& kernel, Loop& loop, const Granularity& granularity) {
  const bool reduces = !loops_in(kernel, loop.body).empty();
  const std::int64_t turns =
      reduces ? granularity.reducing_turns : granularity.plain_turns * loop.written_out;
  Tiling tiling = make_tiling(ceil_div(loop.end, turns));
  if (tiling.count != 1) {
    loop.begin = tiling.begin * turns;
    loop.end = min(tiling.end * turns, loop.end);
  }
  return tiling;
}

Tiling join_loops(Kernel& kernel, const std::vector<Ref>& nest) {
  std::vector<Loop> loops;
  Shape extents;
  for (const Ref ref : nest) {
    loops.push_back(*kernel[ref].as<Loop>());
    extents.push_back(loops.back().end);
  }
  Tiling tiling = make_tiling(element_count(extents));
  Loop joined{loops.front().index, tiling.begin, tiling.end, {}, true};
  if (loops.size() > 1) {
    joined.index = Dim::index("tile", tiling.count);
    const Index index = unflatten(joined.index, extents);
    for (std::size_t i = 0; i < loops.size(); ++i) {
      joined.body.push_back(kernel.add({Let{loops[i].index, index[i]}}));
    }
  }
  for (std::size_t i = 0; i < loops.size(); ++i) {
    if (i + 1 < loops.size()) loops[i].body.pop_back();  // The next loop of the nest.
    joined.body.insert(joined.body.end(), loops[i].body.begin(), loops[i].body.end());
  }
  kernel[nest.front()].op = std::move(joined);
  remove_unused(kernel);
  return tiling;
}

}  // namespace

Tiling tile(Kernel& kernel, const Granularity& granularity) {
  std::vector<Ref> nest = find_nest(kernel);
  if (nest.empty()) return make_tiling(1);

  // The last loop stays whole within a tile, unless each of its turns is a row's worth of work.
  Loop& last = *kernel[nest.back()].as<Loop>();
  if (last.lanes * last.copies > 1 || loops_in(kernel, last.body).empty())
    keep_rows_whole(kernel, nest, granularity);
  return nest.empty() ? split_loop(kernel, last, granularity) : join_loops(kernel, nest);
}

}  // namespace hardtack::kernel
