#include <algorithm>
#include <set>

#include "kernel/index.h"
#include "kernel/nests.h"
#include "kernel/threads.h"
#include "kernel/transforms.h"

namespace hardtack::kernel {
namespace {

void append(Block& block, const Block& more) {
  block.insert(block.end(), more.begin(), more.end());
}

/// Statements are held by their Refs or copied, because adding one moves the others.
class Dealer {
 public:
  Dealer(Kernel& kernel, const Deal& deal)
      : kernel_(kernel), deal_(deal), team_(deal.team), kind_(row_kind(kernel)) {}

  Grid deal() && {
    const Block nest = parallel_nest(kernel_);
    const Block rows(nest.begin(), nest.begin() + static_cast<std::ptrdiff_t>(deal_.depth));
    const Dim teams = element_count(turns_of_each(rows)) * deal_.parts;
    const int teams_per_block = deal_.threads / team_.size;
    const Dim blocks = ceil_div(teams, teams_per_block);
    Grid grid{blocks * has_work(nest), Dim::index("block", blocks),
              Dim::index("thread", deal_.threads)};

    const bool is_spaced = team_.spacing > 1;
    Block body;
    member_ =
        name(body, "member", team_.size,
             is_spaced ? floor_div(grid.thread, team_.spacing) : mod(grid.thread, team_.size));
    const Dim place =
        is_spaced ? mod(grid.thread, team_.spacing) : floor_div(grid.thread, team_.size);
    const Dim wanted = grid.block * teams_per_block + place;

    // A spare team that has part of a warp must take part in its shuffles, so it repeats the last.
    const bool has_spare_teams = mod(teams, teams_per_block) != 0;
    const bool spare_teams_stay =
        has_spare_teams && team_.size > 1 && (is_spaced || team_.size < warp_size);
    if (has_spare_teams && !spare_teams_stay) body.push_back(kernel_.add({Leave{wanted, teams}}));
    const Dim team = name(body, "team", teams, spare_teams_stay ? min(wanted, teams - 1) : wanted);
    bind_indices(body, rows, floor_div(team, deal_.parts));

    Block row = statements_of(kernel_, kernel_.body, rows);
    const Ref last = row.back();
    row.pop_back();
    append(body, team_.size > 1 ? with_shared_reductions(row) : row);
    if (spare_teams_stay) body.push_back(kernel_.add({Leave{wanted, teams}}));
    write_results(body, last, mod(team, deal_.parts));

    kernel_.body = std::move(body);
    kernel_.team = team_;
    remove_unused(kernel_);
    return grid;
  }

 private:
  Shape turns_of_each(const Block& nest) const {
    Shape turns;
    for (const Ref ref : nest) turns.push_back(turns_of(loop_at(kernel_, ref)));
    return turns;
  }

  /// 0 if there are no results, and 1 otherwise. It is also 0 if an index would choose from an
  /// empty axis: the run fails, but is only told so later.
  Dim has_work(const Block& nest) const {
    Dim least = 1;
    for (std::size_t i = deal_.depth; i < nest.size(); ++i)
      least = min(least, loop_at(kernel_, nest[i]).end);
    for (const Ref ref : flatten(kernel_, kernel_.body)) {
      if (const auto* choose = kernel_[ref].as<Choose>())
        least = min(least, *choose->symbol.as_atom()->extent);
    }
    return least;
  }

  /// A symbol for a value that is less than `extent`.
  Dim name(Block& block, std::string label, const Dim& extent, const Dim& value) {
    if (extent == 1) return 0;
    Dim symbol = Dim::index(std::move(label), extent);
    block.push_back(kernel_.add({Let{symbol, value}}));
    return symbol;
  }

  /// Gives the indices of a nest the values that they have after `position` turns of its last loop.
  void bind_indices(Block& block, const Block& nest, const Dim& position) {
    Shape turns = turns_of_each(nest);
    // None is 0 where there is a turn, and saying so makes the divisions plain ones.
    for (Dim& count : turns) count = max(count, 1);
    const Index index = unflatten(position, turns);
    for (std::size_t i = 0; i < nest.size(); ++i) {
      const Loop& loop = loop_at(kernel_, nest[i]);
      Let let{loop.index, loop.begin + index[i]};
      block.push_back(kernel_.add({std::move(let)}));
    }
  }

  /// Joins a nest into one loop, of which a thread makes every `step`th turn, from `first`.
  Ref share_turns(Ref outermost, const Dim& first, int step) {
    const Block nest = joinable_nest(kernel_, outermost);
    const Dim count = element_count(turns_of_each(nest));
    const Dim most = ceil_div(count, step);
    // A count that is the same for all threads lets a short loop be unrolled into registers.
    Loop loop{Dim::index("i", most), 0,
              mod(count, step) == 0 ? most : ceil_div(count - first, step)};
    const Dim position = loop.index * step + first;
    bind_indices(loop.body, nest,
                 nest.size() == 1 ? position : name(loop.body, "i", count, position));
    append(loop.body, statements_of(kernel_, {}, nest));
    return kernel_.add({std::move(loop)});
  }

  /// Shares out the turns of a block's loops, and joins the threads' totals where they are
  /// complete.
  Block with_shared_reductions(const Block& block) {
    Block result;
    for (const Ref ref : block) {
      if (!kernel_[ref].as<Loop>()) {
        result.push_back(ref);
        continue;
      }
      const Ref total = kernel_[flatten(kernel_, {ref}).back()].operands[0];
      if (is_shared_within(kernel_, ref)) {
        const Ref innermost = joinable_nest(kernel_, ref).back();
        Block body = with_shared_reductions(Block(loop_at(kernel_, innermost).body));
        kernel_[innermost].as<Loop>()->body = std::move(body);
        result.push_back(ref);
      } else {
        result.push_back(share_turns(ref, member_, team_.size));
        partial_totals_.insert(total);
      }
      if (partial_totals_.contains(total) && std::ranges::count(block, total) != 0)
        result.push_back(kernel_.add({Share{}, kernel_[total].dtype, {total}}));
    }
    return result;
  }

  /// Has a team go through the loop of a scan or a scatter in step, a turn for each thread. Those
  /// beyond the end repeat the last turn, and store nothing.
  Ref in_step(Ref ref) {
    const Loop serial = loop_at(kernel_, ref);
    const Dim steps = ceil_div(serial.end, team_.size);
    Loop loop{Dim::index("i", steps), 0, steps};
    const Dim first = loop.index * team_.size;
    const bool is_even = mod(serial.end, team_.size) == 0;
    loop.body = {kernel_.add(
        {Let{serial.index, is_even ? first + member_ : min(first + member_, serial.end - 1)}})};
    append(loop.body, serial.body);
    const Ref store = loop.body.back();
    if (kind_ == RowKind::scatters) {
      kernel_[store].op =
          StoreInOrder{*kernel_[store].as<Store>(), min(serial.end - first, team_.size)};
    } else {
      const Ref accumulate = loop.body.end()[-2];
      kernel_[accumulate].op = Scan{};
      kernel_[store].operands = {accumulate};
      if (!is_even)
        loop.body.insert(loop.body.end() - 1, kernel_.add({Leave{first + member_, serial.end}}));
    }
    return kernel_.add({std::move(loop)});
  }

  /// `last` is the one statement of a row that writes: a store, a sort or a loop.
  void write_results(Block& body, Ref last, const Dim& part) {
    if (team_.size * deal_.parts == 1 || kind_ == RowKind::sorts) {
      body.push_back(last);
    } else if (kind_ != RowKind::reduces) {
      body.push_back(in_step(last));
    } else if (kernel_[last].as<Loop>()) {
      body.push_back(share_turns(last, part * team_.size + member_, deal_.parts * team_.size));
    } else {
      append(body, {kernel_.add({Leave{member_, 1}}), last});
    }
  }

  Kernel& kernel_;
  const Deal& deal_;
  const Team team_;
  const RowKind kind_;
  std::set<Ref> partial_totals_;  ///< The accumulators of which each thread has only a part.
  Dim member_;                    ///< A thread's place in its team.
};

}  // namespace

Grid deal_to_threads(Kernel& kernel, const Deal& deal) { return Dealer(kernel, deal).deal(); }

}  // namespace hardtack::kernel
