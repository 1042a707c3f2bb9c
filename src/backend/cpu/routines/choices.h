// The decisions that --tune may overrule. Every candidate must give a right result at any size.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "backend/cpu/routines/tiling.h"

namespace hardtack::cpu {

/// Those of one problem. Each function gives the cost model's pick, unless the target's tuning has
/// another.
class Choices {
 public:
  /// A tuning knows the problem by its routine and these sizes.
  Choices(const Target& target, std::string_view routine, std::initializer_list<Dim> sizes);
  Choices(const Target& target, const ConvProblem& conv);

  /// For a product of this size.
  RegisterTile tile(const Dim& rows, const Dim& columns, std::int64_t max_rows = 12) const;

  /// A multiple of `unit` that cuts `size`.
  std::int64_t block(const std::string& decision, std::int64_t usual, const Dim& size,
                     std::int64_t unit) const;

  Blocking blocking(const Dim& rows, const Dim& columns, const Dim& depth, RegisterTile tile) const;

  /// `name` gives each candidate's text. Those that repeat an earlier one's are left out.
  template <typename T, typename Name>
  T among(const std::string& decision, const std::vector<T>& candidates, const Name& name) const {
    std::vector<std::string> names;
    names.reserve(candidates.size());
    for (const T& candidate : candidates) names.push_back(name(candidate));
    return candidates[choose(decision, names)];
  }

 private:
  std::size_t choose(const std::string& decision, const std::vector<std::string>& names) const;

  const Target& target_;
  std::string problem_;
};

}  // namespace hardtack::cpu
