// Packing buffers is NP-hard, but first fit comes close for one order or another, so several are
// tried. The best packing is then kept as "above" relations, which hold at every size.
// First fit looks at every pair of buffers that are alive together, so a program that has too many
// is packed in one sweep instead.
#include "plan/workspace.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "plan/lifetimes.h"
#include "plan/sweep.h"
#include "support/saturating.h"

namespace hardtack::plan {
namespace {

/// For each buffer, on average.
constexpr std::int64_t most_pairs_for_first_fit = 256;

std::int64_t padded(std::int64_t bytes) {
  return saturating_add(std::max<std::int64_t>(bytes, 0), alignment - 1) / alignment * alignment;
}

struct Item {
  BufferId buffer;
  Lifetime lifetime;
  std::int64_t bytes;          ///< Typical, and padded.
  std::vector<int> conflicts;  ///< The items that are alive at some time that it is.
  std::int64_t pressure = 0;   ///< The most that is alive at such a time.
};

/// In the order in which they start.
std::vector<Item> find_items(const Program& program) {
  const std::vector<Lifetime> lifetimes = find_lifetimes(program);
  std::vector<Item> items;
  for (BufferId id = 0; id < std::ssize(program.buffers); ++id) {
    const Buffer& buffer = program.buffers[id];
    if (buffer.space != Buffer::Space::planned || lifetimes[id].is_empty()) continue;
    // One that is typically empty still needs its place in the order.
    const std::int64_t least = buffer.bytes == 0 ? 0 : 1;
    items.push_back({id, lifetimes[id], padded(std::max(buffer.bytes.typical(), least))});
  }
  std::stable_sort(items.begin(), items.end(), [](const Item& a, const Item& b) {
    return a.lifetime.first < b.lifetime.first;
  });
  return items;
}

void find_conflicts(std::vector<Item>& items) {
  std::vector<int> alive;
  for (int i = 0; i < std::ssize(items); ++i) {
    std::erase_if(alive, [&](int j) { return items[j].lifetime.last < items[i].lifetime.first; });
    items[i].conflicts = alive;
    for (const int j : alive) items[j].conflicts.push_back(i);
    alive.push_back(i);
    std::int64_t total = 0;
    for (const int j : alive) total = saturating_add(total, items[j].bytes);
    for (const int j : alive) items[j].pressure = std::max(items[j].pressure, total);
  }
}

struct Packing {
  std::vector<std::int64_t> offsets;
  std::int64_t bytes = 0;
  int highest = 0;  ///< The item that ends last.
};

Packing first_fit(const std::vector<Item>& items, const std::vector<int>& order) {
  Packing packing{std::vector<std::int64_t>(items.size(), -1)};
  for (const int i : order) {
    std::vector<std::pair<std::int64_t, std::int64_t>> taken;
    for (const int j : items[i].conflicts) {
      if (packing.offsets[j] >= 0) taken.emplace_back(packing.offsets[j], items[j].bytes);
    }
    std::sort(taken.begin(), taken.end());
    std::int64_t offset = 0;
    for (const auto& [start, bytes] : taken) {
      if (start - offset >= items[i].bytes) break;
      offset = std::max(offset, saturating_add(start, bytes));
    }
    packing.offsets[i] = offset;
    if (const std::int64_t end = saturating_add(offset, items[i].bytes); end > packing.bytes) {
      packing.bytes = end;
      packing.highest = i;
    }
  }
  return packing;
}

template <typename Key>
std::vector<int> sorted_by(std::size_t count, Key key) {
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return key(a) < key(b); });
  return order;
}

Packing pack(const std::vector<Item>& items, std::int64_t lower_bound) {
  constexpr int tries_per_order = 8;
  const std::vector<int> orders[] = {
      sorted_by(items.size(), [&](int i) { return -items[i].bytes; }),
      sorted_by(items.size(),
                [&](int i) { return std::pair(-items[i].pressure, -items[i].bytes); }),
      sorted_by(items.size(),
                [&](int i) { return items[i].lifetime.first - items[i].lifetime.last; }),
  };
  std::optional<Packing> best;
  for (std::vector<int> order : orders) {
    for (int attempt = 0; attempt < tries_per_order; ++attempt) {
      const Packing packing = first_fit(items, order);
      if (!best || packing.bytes < best->bytes) best = packing;
      if (best->bytes <= lower_bound) return *best;
      // What fitted worst goes first next time.
      const auto worst = std::find(order.begin(), order.end(), packing.highest);
      std::rotate(order.begin(), worst, worst + 1);
    }
  }
  return *best;
}

struct Stacking {
  std::vector<int> order;  ///< From the bottom up.
  /// For each item, some that it must not overlap. To clear these is to clear all that came before.
  std::vector<std::vector<int>> neighbours;
};

std::vector<int> lowest_first(const std::vector<std::int64_t>& offsets) {
  return sorted_by(offsets.size(), [&](int i) { return offsets[i]; });
}

Stacking stack_by_first_fit(std::vector<Item> items, std::int64_t lower_bound) {
  find_conflicts(items);
  Stacking stacking{lowest_first(pack(items, lower_bound).offsets)};
  for (Item& item : items) stacking.neighbours.push_back(std::move(item.conflicts));
  return stacking;
}

Stacking stack_in_one_sweep(const std::vector<Demand>& demands) {
  Stacking stacking{lowest_first(best_fit(demands))};
  stacking.neighbours = find_supports(demands, stacking.order);
  return stacking;
}

/// Drops the slots that one of the others lies directly above.
std::vector<int> highest_of(const std::set<int>& below, const std::vector<Slot>& slots) {
  std::set<int> highest = below;
  for (const int slot : below) {
    for (const int lower : slots[slot].below) highest.erase(lower);
  }
  return {highest.begin(), highest.end()};
}

std::optional<std::int64_t> constant_offset(const std::vector<int>& below,
                                            const std::vector<Slot>& slots) {
  std::int64_t offset = 0;
  for (const int lower : below) {
    const Slot& slot = slots[lower];
    if (!slot.offset || !slot.bytes.is_constant()) return std::nullopt;
    offset = std::max(offset, (Dim(*slot.offset) + padded(slot.bytes.value())).value());
  }
  return offset;
}

std::vector<Dim> shared_scratch_sizes(const Program& program) {
  std::vector<Dim> sizes;
  for (const Step& step : program.steps) {
    const auto* launch = step.as<Launch>();
    if (launch == nullptr || launch->scratch || launch->scratch_bytes == 0) continue;
    const Dim& bytes = launch->scratch_bytes;
    if (std::any_of(sizes.begin(), sizes.end(),
                    [&](const Dim& n) { return provably_le(bytes, n); }))
      continue;
    std::erase_if(sizes, [&](const Dim& n) { return provably_le(n, bytes); });
    sizes.push_back(bytes);
  }
  return sizes;
}

}  // namespace

Workspace plan_workspace(const Program& program) {
  const std::vector<Item> items = find_items(program);
  std::vector<Demand> demands;
  demands.reserve(items.size());
  for (const Item& item : items) demands.push_back({item.lifetime, item.bytes});
  const Crowding crowding = measure_crowding(demands);
  const Stacking stacking = crowding.pairs > most_pairs_for_first_fit * std::ssize(items)
                                ? stack_in_one_sweep(demands)
                                : stack_by_first_fit(items, crowding.live_bytes);
  Workspace workspace{.scratch_bytes = shared_scratch_sizes(program),
                      .live_bytes = crowding.live_bytes};

  std::map<std::pair<Dim, std::vector<int>>, int> known_slots;
  for (const int i : stacking.order) {
    std::set<int> below;
    for (const int j : stacking.neighbours[i]) {
      const auto placed = workspace.slot_of.find(items[j].buffer);
      if (placed != workspace.slot_of.end()) below.insert(placed->second);
    }
    Slot slot{program.buffers[items[i].buffer].bytes, highest_of(below, workspace.slots)};
    slot.offset = constant_offset(slot.below, workspace.slots);
    const auto [known, is_new] =
        known_slots.try_emplace({slot.bytes, slot.below}, workspace.slots.size());
    if (is_new) workspace.slots.push_back(std::move(slot));
    workspace.slot_of[items[i].buffer] = known->second;
  }
  return workspace;
}

std::int64_t WorkspaceSize::total() const {
  return std::max(saturating_add(saturating_add(planned, scratch), heap), alignment);
}

WorkspaceSize measure(const Program& program, const Workspace& workspace,
                      const std::function<std::int64_t(const Dim&)>& value_of) {
  WorkspaceSize size;
  std::vector<std::int64_t> ends;
  for (const Slot& slot : workspace.slots) {
    std::int64_t offset = 0;
    for (const int lower : slot.below) offset = std::max(offset, ends[lower]);
    ends.push_back(saturating_add(offset, padded(value_of(slot.bytes))));
    size.planned = std::max(size.planned, ends.back());
  }
  for (const Dim& bytes : workspace.scratch_bytes) {
    size.scratch = std::max(size.scratch, padded(value_of(bytes)));
  }

  std::int64_t count = 0;
  std::int64_t largest = 0;
  for (const Buffer& buffer : program.buffers) {
    if (buffer.space != Buffer::Space::heap) continue;
    const std::int64_t bytes = padded(value_of(buffer.bytes.substitute(program.threads, 1)));
    size.heap = saturating_add(size.heap, bytes);
    largest = std::max(largest, bytes);
    if (buffer.bytes.depends_on(program.threads))
      size.threads_heap = saturating_add(size.threads_heap, bytes);
    ++count;
  }
  // In a loop buffers come and go at changing sizes, and may leave a useless gap before each.
  const bool loops = std::any_of(program.steps.begin(), program.steps.end(),
                                 [](const Step& step) { return step.as<While>(); });
  if (loops) {
    size.heap = saturating_add(size.heap, saturating_multiply(count, largest));
    size.threads_heap = saturating_multiply(size.threads_heap, count + 1);
  }
  return size;
}

}  // namespace hardtack::plan
