// Each build makes a spread of tensors outputs. The earliest that differs becomes the suspect, and
// the next build looks at what leads to it. An output cannot be fused away, so this may hide the
// fault. The search then goes on with one tensor a build, which leaves all before it as it was.
#include "run/first_difference.h"

#include <algorithm>
#include <map>
#include <set>

#include "support/error.h"

namespace hardtack {
namespace {

constexpr std::size_t tensors_per_build = 32;
constexpr int max_builds = 16;

/// Positions among the results.
using Positions = std::set<std::size_t>;

class Search {
 public:
  explicit Search(std::span<const NodeResult> results) : results_(results) {
    for (std::size_t i = 0; i < results.size(); ++i) positions_[results[i].tensor] = i;
  }

  std::optional<FirstDifference> run(const std::vector<Comparison>& outputs, const Look& look) {
    if (!learn(outputs)) return std::nullopt;
    try {
      for (int builds = 0; !unseen_inputs(suspect_).empty(); ++builds) {
        if (builds == max_builds) throw UserError("{} builds were not enough", max_builds);
        narrow(look);
      }
    } catch (const Error& error) {  // The difference that was found matters more.
      found_.unfinished = error.what();
    }
    return found_;
  }

 private:
  void narrow(const Look& look) {
    Positions chosen = spread(found_.only_when_fused ? 1 : tensors_per_build);
    if (!found_.only_when_fused) {
      chosen.merge(unseen_inputs(suspect_));
      chosen.insert(suspect_);
    }
    std::vector<std::string> tensors;
    for (const std::size_t position : chosen) tensors.push_back(results_[position].tensor);
    std::vector<Comparison> seen = look(tensors);
    std::erase_if(seen, [&](const Comparison& one) { return !chosen.contains(position_of(one)); });
    if (!found_.only_when_fused && std::ranges::all_of(seen, &Comparison::agrees)) {
      found_.only_when_fused = true;
      return;
    }
    learn(seen);
  }

  /// Gives whether there is a new suspect.
  bool learn(const std::vector<Comparison>& seen) {
    bool moved = false;
    for (const Comparison& comparison : seen) {
      const std::size_t position = position_of(comparison);
      if (position >= suspect_) continue;
      if (comparison.agrees()) {
        agreeing_.insert(position);
      } else {
        suspect_ = position;
        found_.node = results_[position].node;
        found_.result = comparison;
        moved = true;
      }
    }
    return moved;
  }

  /// It is past the end for what no node computes. A sequence is compared as NAME.0, NAME.1...
  std::size_t position_of(const Comparison& comparison) const {
    const std::string& name = comparison.output;
    auto found = positions_.find(name);
    if (found == positions_.end()) found = positions_.find(name.substr(0, name.rfind('.')));
    return found == positions_.end() ? results_.size() : found->second;
  }

  Positions unseen_inputs(std::size_t position) const {
    Positions inputs;
    for (const std::string& name : results_[position].reads) {
      const auto found = positions_.find(name);
      if (found != positions_.end() && !agreeing_.contains(found->second))
        inputs.insert(found->second);
    }
    return inputs;
  }

  /// What leads to the suspect by way of nothing that agrees.
  Positions candidates() const {
    Positions all;
    for (Positions pending = unseen_inputs(suspect_); !pending.empty();) {
      const std::size_t latest = pending.extract(std::prev(pending.end())).value();
      all.insert(latest);
      pending.merge(unseen_inputs(latest));
    }
    return all;
  }

  /// Candidates at even distances. Skip connections lead round a tensor that agrees, yet the fault
  /// most likely comes after it. If nothing does, the suspect's own inputs decide.
  Positions spread(std::size_t count) const {
    const Positions all = candidates();
    const auto after = agreeing_.lower_bound(suspect_);
    const auto first =
        after == agreeing_.begin() ? all.begin() : all.upper_bound(*std::prev(after));
    const std::vector<std::size_t> likely(first, all.end());
    if (likely.empty()) return {*unseen_inputs(suspect_).rbegin()};
    Positions chosen;
    for (std::size_t i = 1; i <= count; ++i) chosen.insert(likely[i * likely.size() / (count + 1)]);
    return chosen;
  }

  std::span<const NodeResult> results_;
  std::map<std::string, std::size_t> positions_;
  std::size_t suspect_ = results_.size();  ///< The earliest result that is known to differ.
  Positions agreeing_;
  FirstDifference found_;
};

}  // namespace

std::optional<FirstDifference> find_first_difference(std::span<const NodeResult> results,
                                                     const std::vector<Comparison>& outputs,
                                                     const Look& look) {
  return Search(results).run(outputs, look);
}

}  // namespace hardtack
