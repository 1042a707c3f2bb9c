#include "backend/cpu/routines/choices.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "target/chooser.h"

namespace hardtack::cpu {
namespace {

/// A size that varies is known by its typical value.
std::string spell(std::initializer_list<Dim> sizes) {
  std::vector<std::string> parts;
  for (const Dim& size : sizes)
    parts.push_back(fmt::format("{}{}", size.is_constant() ? "" : "~", size.typical()));
  return fmt::to_string(fmt::join(parts, "x"));
}

}  // namespace

Choices::Choices(const Target& target, std::string_view routine, std::initializer_list<Dim> sizes)
    : target_(target), problem_(fmt::format("{} {}", routine, spell(sizes))) {}

Choices::Choices(const Target& target, const ConvProblem& conv)
    : Choices(target, "conv", {conv.batch, conv.height, conv.width, conv.channels}) {
  const Window& down = conv.vertical;
  const Window& across = conv.horizontal;
  problem_ += fmt::format(" filters {} stride {}", spell({conv.filters, down.size, across.size}),
                          spell({down.stride, across.stride}));
  if (down.dilation != 1 || across.dilation != 1)
    problem_ += " dilation " + spell({down.dilation, across.dilation});
  if (conv.groups != 1) problem_ += fmt::format(" groups {}", conv.groups);
}

RegisterTile Choices::tile(const Dim& rows, const Dim& columns, std::int64_t max_rows) const {
  constexpr std::size_t most_candidates = 3;
  std::vector<RegisterTile> tiles = rank_register_tiles(rows, columns, target_.isa, max_rows);
  tiles.resize(std::min(tiles.size(), most_candidates));
  return among("tile", tiles,
               [](RegisterTile tile) { return fmt::format("{}x{}", tile.rows, tile.vectors); });
}

std::int64_t Choices::block(const std::string& decision, std::int64_t usual, const Dim& size,
                            std::int64_t unit) const {
  const std::vector<std::int64_t> blocks = {usual, even_block(size, usual / 2 + unit - 1, unit),
                                            even_block(size, 3 * usual, unit)};
  return among(decision, blocks, [](std::int64_t block) { return std::to_string(block); });
}

Blocking Choices::blocking(const Dim& rows, const Dim& columns, const Dim& depth,
                           RegisterTile tile) const {
  Blocking blocking = choose_blocking(rows, columns, depth, tile, target_);
  blocking.rows = block("rows", blocking.rows, rows, tile.rows);
  blocking.columns = block("columns", blocking.columns, columns,
                           std::lcm(tile.vectors * target_.isa.lanes, panel_width));
  return blocking;
}

std::size_t Choices::choose(const std::string& decision,
                            const std::vector<std::string>& names) const {
  if (!target_.chooser) return 0;
  std::vector<std::string> distinct;
  for (const std::string& name : names) {
    if (std::ranges::count(distinct, name) == 0) distinct.push_back(name);
  }
  const std::size_t picked = target_.chooser->choose(problem_, {decision, distinct});
  return std::ranges::find(names, distinct[picked]) - names.begin();
}

}  // namespace hardtack::cpu
