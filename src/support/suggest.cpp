#include "support/suggest.h"

#include <algorithm>
#include <numeric>

#include "support/text.h"

namespace hardtack {
namespace {

constexpr std::size_t most_suggestions = 3;
/// Nobody types a longer word, and comparing takes the square of the length.
constexpr std::size_t longest_word = 200;
constexpr std::size_t shortest_part = 3;

/// How many characters must be added, dropped, replaced or swapped with a neighbour.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above = row;
  std::vector<std::size_t> two_above = row;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      row[j] = std::min({replaced, above[j] + 1, row[j - 1] + 1});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = std::min(row[j], two_above[j - 2] + 1);
    }
  }
  return row.back();
}

/// The dashes of a flag say nothing of which one was meant.
std::string comparable(std::string_view name) {
  return upper_case(name.substr(std::min(name.find_first_not_of('-'), name.size())));
}

std::vector<std::string_view> nearest_names(std::string_view word,
                                            std::span<const std::string_view> names) {
  const std::string typed = comparable(word);
  if (typed.empty() || typed.size() > longest_word) return {};
  std::size_t least = std::min<std::size_t>(typed.size() / 3, 3);
  std::vector<std::string_view> nearest;
  std::vector<std::string_view> holding;
  for (const std::string_view name : names) {
    if (name == word) continue;
    const std::string known = comparable(name);
    if (typed.size() >= shortest_part && known.find(typed) != std::string::npos)
      holding.push_back(name);
    if (known.size() > typed.size() + least) continue;
    const std::size_t distance = edit_distance(typed, known);
    if (distance < least) nearest.clear();
    if (distance <= least) nearest.push_back(name);
    least = std::min(least, distance);
  }
  if (nearest.empty()) nearest = holding;
  // A word that is near to many is a slip for none in particular.
  if (nearest.size() > 2 * most_suggestions) return {};
  nearest.resize(std::min(nearest.size(), most_suggestions));
  return nearest;
}

}  // namespace

std::string suggestion_among(std::string_view word, std::span<const std::string_view> names) {
  const std::vector<std::string_view> nearest = nearest_names(word, names);
  if (nearest.empty()) return {};
  std::string text = "did you mean ";
  for (std::size_t i = 0; i < nearest.size(); ++i) {
    if (i > 0) text += i + 1 == nearest.size() ? " or " : ", ";
    text += "'" + printable(nearest[i]) + "'";
  }
  return text + "? ";
}

}  // namespace hardtack
