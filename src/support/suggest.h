// What to say to someone who mistyped a name.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hardtack {

/// "did you mean 'pi4'? ", to begin a hint with; or nothing, if no name is near. It offers the few
/// names that are fewest keystrokes from `word`, case aside, or failing those, a few that hold it.
std::string suggestion_among(std::string_view word, std::span<const std::string_view> names);

/// The same for any range, whose items `name_of` gives a lasting name for.
template <typename Items, typename NameOf = std::identity>
std::string did_you_mean(std::string_view word, const Items& items, NameOf name_of = {}) {
  std::vector<std::string_view> names;
  names.reserve(std::size(items));
  for (const auto& item : items) names.emplace_back(std::invoke(name_of, item));
  return suggestion_among(word, names);
}

}  // namespace hardtack
