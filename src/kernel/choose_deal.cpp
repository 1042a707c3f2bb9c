#include <algorithm>
#include <cmath>

#include "kernel/nests.h"
#include "kernel/threads.h"

namespace hardtack::kernel {
namespace {

/// What a multiprocessor of any generation runs at once.
constexpr int resident_threads = 1024;
/// A thread has about so many loads in flight, so a larger team would only add barriers.
constexpr int turns_in_flight = 16;
/// The floats in the least that is read from memory.
constexpr int sector = 8;
/// A dynamic size that is typically 1 must not make repeating along it look free.
constexpr std::int64_t least_dynamic_size = 64;
/// By what factor the work may grow so that more threads can share it.
constexpr double most_repeated = 4;

/// The least power of two that is `wanted` or more, within bounds that are powers of two.
int power_of_two(double wanted, int least, int most) {
  int power = least;
  while (power < wanted && power < most) power *= 2;
  return power;
}

/// How many elements an address moves by when an index goes from 0 to 1, up to a sector.
std::int64_t distance(const Dim& address, const Dim& index) {
  const auto at = [&](std::int64_t position) {
    return address.evaluate([&](const Dim& symbol) {
      if (symbol.as_atom()->extent) return symbol == index ? position : 0;
      return static_cast<std::int64_t>(estimate(symbol, sector));
    });
  };
  return std::min<std::int64_t>(std::abs(at(1) - at(0)), sector);
}

class Chooser {
 public:
  Chooser(const Kernel& kernel, const GpuSize& gpu)
      : kernel_(kernel), gpu_(gpu), nest_(parallel_nest(kernel)) {
    deal_.depth = nest_.size();
    while (work_at(deal_.depth) > most_repeated * work_at(0)) --deal_.depth;
    const Block rows = outer_loops(deal_.depth);
    rows_ = estimate_turns(kernel, rows, 1);
    row_ = statements_of(kernel, kernel.body, rows);
    find_shared_loops(row_);
  }

  Deal choose() && {
    const RowKind kind = row_kind(kernel_);
    if (kind == RowKind::sorts) {
      deal_.team.size = sorting_team();
    } else if (!shared_.empty()) {
      if (kind == RowKind::scatters) deal_.team.size = scattering_team();
      if (kind == RowKind::scans) deal_.team.size = scanning_team();
      if (kind == RowKind::reduces) choose_for_reductions();
    }
    deal_.threads = block_size();
    return deal_;
  }

 private:
  Block outer_loops(std::size_t depth) const {
    return {nest_.begin(), nest_.begin() + static_cast<std::ptrdiff_t>(depth)};
  }

  /// The turns of a block's loops and of those inside them, and one for the block itself.
  double work_of(const Block& block) const {
    double work = 1;
    for (const Ref ref : loops_in(kernel_, block)) {
      work +=
          estimate_turns(kernel_, {ref}, least_dynamic_size) * work_of(loop_at(kernel_, ref).body);
    }
    return work;
  }

  /// Each row repeats the reductions that were hoisted out of the loops that make it.
  double work_at(std::size_t depth) const {
    const Block rows = outer_loops(depth);
    return estimate_turns(kernel_, rows, least_dynamic_size) *
           work_of(statements_of(kernel_, kernel_.body, rows));
  }

  void find_shared_loops(const Block& block) {
    for (const Ref ref : loops_in(kernel_, block)) {
      const Block nest = joinable_nest(kernel_, ref);
      if (loop_at(kernel_, ref).parallel) {
        results_ = nest;
      } else if (is_shared_within(kernel_, ref)) {
        find_shared_loops(loop_at(kernel_, nest.back()).body);
      } else {
        shared_.push_back(nest);
      }
    }
  }

  double capacity() const { return 1.0 * gpu_.multiprocessors * resident_threads; }

  /// Where rows are few, a large team costs little, and a dynamic row may turn out long.
  double turns(const Block& nest) const {
    const auto affordable =
        static_cast<std::int64_t>(gpu_.largest_block * turns_in_flight / std::max(rows_, 1.0));
    return estimate_turns(kernel_, nest,
                          std::max(nest.size() == 1 ? affordable : 0, least_dynamic_size));
  }

  double longest_shared() const {
    double longest = 0;
    for (const Block& nest : shared_) longest = std::max(longest, turns(nest));
    return longest;
  }

  /// Whether neighbouring rows lie closer together in memory than neighbouring turns do.
  bool rows_coalesce() const {
    if (deal_.depth == 0 || rows_ < sector) return false;
    const Dim& row = loop_at(kernel_, nest_[deal_.depth - 1]).index;
    std::int64_t balance = 0;
    for (const Block& nest : shared_) {
      const Loop& loop = loop_at(kernel_, nest.back());
      for (const Ref ref : loop.body) {
        if (const auto* load = kernel_[ref].as<Load>())
          balance += distance(load->from.address, loop.index) - distance(load->from.address, row);
      }
    }
    return balance > 0;
  }

  /// Doubles a team while its threads have many turns to make and the GPU has room for more.
  int grown(int size, double length, int most) const {
    while (size < most && length > size * turns_in_flight && rows_ * size < capacity()) size *= 2;
    return size;
  }

  /// For neighbouring threads on neighbouring turns.
  int team_along(double length) const {
    // However many the rows, a long one has a block, so that it is still cached for the next pass.
    const int least = length > 2048 ? 256 : power_of_two(length / 2, 1, warp_size);
    return grown(least, length, gpu_.largest_block);
  }

  void choose_for_reductions() {
    const double length = longest_shared();
    if (!results_.empty()) {
      const double results = turns(results_);
      const int parts_that_fit = power_of_two(capacity() / (rows_ * gpu_.largest_block), 1, 1024);
      const double part = most_repeated * std::max(length, 1.0 * gpu_.largest_block);
      deal_.parts = power_of_two(results / part, 1, parts_that_fit);
      deal_.team.size = team_along(std::max(length, results / deal_.parts));
    } else if (!rows_coalesce()) {
      deal_.team.size = length > turns_in_flight ? team_along(length) : 1;
    } else if (const int size = grown(1, length, gpu_.largest_block / sector); size > 2) {
      deal_.team = {size, std::max(4 * warp_size / size, sector)};
    }
  }

  /// Its threads meet in every turn, so a team is one thread or whole warps.
  int scanning_team() const {
    const double length = longest_shared();
    if (length <= turns_in_flight || (rows_coalesce() && rows_ * warp_size > capacity())) return 1;
    return grown(warp_size, length * turns_in_flight / 2, gpu_.largest_block);
  }

  /// A team compares all its targets with one another, which only pays where rows are few.
  int scattering_team() const {
    const double length = longest_shared();
    if (length <= turns_in_flight || rows_ * warp_size > capacity()) return 1;
    return power_of_two(length, 2 * warp_size, 256);
  }

  /// Each thread orders a pair. Shared memory holds four keys for each of at most 512.
  int sorting_team() const {
    const double count = estimate(kernel_[row_.back()].as<Sort>()->count, 512);
    return power_of_two(count / 2, 2 * warp_size, 512);
  }

  int block_size() const {
    const Team& team = deal_.team;
    if (team.size * team.spacing > warp_size) return team.size * team.spacing;
    const double most_rows =
        deal_.parts * estimate_turns(kernel_, outer_loops(deal_.depth), Interval::highest);
    return power_of_two(std::min(most_rows, 256.0) * team.size, warp_size,
                        team.size == 1 ? 256 : 128);
  }

  const Kernel& kernel_;
  const GpuSize& gpu_;
  const Block nest_;
  Deal deal_;
  double rows_ = 1;
  Block row_;                  ///< The statements that a team has.
  std::vector<Block> shared_;  ///< The nests of serial loops whose turns it would share out.
  Block results_;              ///< The nest of parallel loops that is left to it.
};

}  // namespace

Deal choose_deal(const Kernel& kernel, const GpuSize& gpu) { return Chooser(kernel, gpu).choose(); }

}  // namespace hardtack::kernel
