#include "plan/sweep.h"

#include <algorithm>
#include <iterator>
#include <limits>
#include <map>
#include <set>
#include <utility>

#include "support/saturating.h"

namespace hardtack::plan {
namespace {

/// Calls `start` and `end` with the position of each demand, in the order of time.
template <typename Start, typename End>
void sweep(std::span<const Demand> demands, Start start, End end) {
  std::multimap<int, int> alive_until;
  for (int i = 0; i < std::ssize(demands); ++i) {
    while (!alive_until.empty() && alive_until.begin()->first < demands[i].lifetime.first)
      end(alive_until.extract(alive_until.begin()).mapped());
    start(i);
    alive_until.emplace(demands[i].lifetime.last, i);
  }
}

/// The free parts of a space that has no end.
class Gaps {
 public:
  Gaps() { add(0, std::numeric_limits<std::int64_t>::max()); }

  std::int64_t take(std::int64_t bytes) {
    const auto [size, offset] = *by_size_.lower_bound({bytes, 0});
    remove(offset);
    if (size > bytes) add(offset + bytes, size - bytes);
    return offset;
  }

  void give_back(std::int64_t offset, std::int64_t bytes) {
    if (by_offset_.contains(offset + bytes)) bytes += remove(offset + bytes);
    if (const auto next = by_offset_.lower_bound(offset); next != by_offset_.begin()) {
      const auto [start, size] = *std::prev(next);
      if (start + size == offset) {
        bytes += remove(start);
        offset = start;
      }
    }
    add(offset, bytes);
  }

 private:
  void add(std::int64_t offset, std::int64_t size) {
    by_offset_.emplace(offset, size);
    by_size_.emplace(size, offset);
  }

  /// Gives the gap's size.
  std::int64_t remove(std::int64_t offset) {
    const std::int64_t size = by_offset_.extract(offset).mapped();
    by_size_.erase({size, offset});
    return size;
  }

  std::map<std::int64_t, std::int64_t> by_offset_;
  std::set<std::pair<std::int64_t, std::int64_t>> by_size_;
};

}  // namespace

Crowding measure_crowding(std::span<const Demand> demands) {
  Crowding crowding;
  std::int64_t count = 0;
  std::int64_t bytes = 0;
  const auto start = [&](int i) {
    crowding.pairs += count++;
    bytes = saturating_add(bytes, demands[i].bytes);
    crowding.live_bytes = std::max(crowding.live_bytes, bytes);
  };
  const auto end = [&](int i) {
    --count;
    bytes -= std::min(bytes, demands[i].bytes);  // The sum may have saturated.
  };
  sweep(demands, start, end);
  return crowding;
}

std::vector<std::int64_t> best_fit(std::span<const Demand> demands) {
  // So that all fit together, and each has a place of its own.
  const std::int64_t largest = std::numeric_limits<std::int64_t>::max() / (std::ssize(demands) + 1);
  const auto size = [&](int i) { return std::clamp<std::int64_t>(demands[i].bytes, 1, largest); };
  std::vector<std::int64_t> offsets(demands.size());
  Gaps gaps;
  sweep(
      demands, [&](int i) { offsets[i] = gaps.take(size(i)); },
      [&](int i) { gaps.give_back(offsets[i], size(i)); });
  return offsets;
}

std::vector<std::vector<int>> find_supports(std::span<const Demand> demands,
                                            std::span<const int> order) {
  constexpr int ground = -1;
  // The demand that is on top from each of these steps to the next.
  std::map<int, int> skyline = {{0, ground}};
  const auto split_at = [&](int step) {
    return skyline.emplace(step, std::prev(skyline.upper_bound(step))->second).first;
  };
  std::vector<std::vector<int>> supports(demands.size());
  for (const int i : order) {
    const auto first = split_at(demands[i].lifetime.first);
    const auto end = split_at(demands[i].lifetime.last + 1);
    for (auto part = first; part != end; ++part) {
      if (part->second != ground) supports[i].push_back(part->second);
    }
    first->second = i;
    skyline.erase(std::next(first), end);
  }
  return supports;
}

}  // namespace hardtack::plan
