#include "kernel/index.h"
#include "kernel/transforms.h"

namespace hardtack::kernel {
namespace {

/// Turns per tile, where one loop is all there is. They are multiples of every vector step, so an
/// element takes the same path through the code however the tiles are dealt out.
constexpr std::int64_t plain_turns_per_tile = 1024;
constexpr std::int64_t reducing_turns_per_tile = 64;

/// The parallel loops from the outermost inwards, as far as the first that holds a reduction,
/// which would be repeated if that loop's body were split further.
std::vector<Ref> find_nest(const Kernel& kernel) {
  std::vector<Ref> nest;
  for (Block loops = loops_in(kernel, kernel.body); !loops.empty();) {
    const Loop& loop = *kernel[loops.back()].as<Loop>();
    if (!loop.parallel) break;
    nest.push_back(loops.back());
    loops = loops_in(kernel, loop.body);
    if (loops.size() > 1) break;
  }
  return nest;
}

/// Whether the inner loop is as short as a pixel's channels, and the outer one as a row of pixels.
bool is_row_of_pixels(const Loop& outer, const Loop& inner) {
  return inner.end.range().max <= 4 && outer.end.range().max <= 2 * plain_turns_per_tile;
}

Tiling make_tiling(const Dim& count) {
  return {count, Dim::index("begin", count), Dim::index("end", count + 1)};
}

Tiling split_loop(const Kernel& kernel, Loop& loop) {
  const bool reduces = !loops_in(kernel, loop.body).empty();
  const std::int64_t turns = reduces ? reducing_turns_per_tile : plain_turns_per_tile;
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

Tiling tile(Kernel& kernel) {
  std::vector<Ref> nest = find_nest(kernel);
  if (nest.empty()) return make_tiling(1);

  // The last loop stays whole within a tile, unless each of its turns is a row's worth of work.
  Loop& last = *kernel[nest.back()].as<Loop>();
  if (last.lanes * last.copies > 1 || loops_in(kernel, last.body).empty()) {
    nest.pop_back();
    // A tile for each pixel would repeat all that depends only on the row.
    if (nest.size() > 1 && is_row_of_pixels(*kernel[nest.back()].as<Loop>(), last)) nest.pop_back();
  }
  return nest.empty() ? split_loop(kernel, last) : join_loops(kernel, nest);
}

}  // namespace hardtack::kernel
