#include "ir/model.h"

#include <algorithm>
#include <array>

namespace hardtack {
namespace {

constexpr std::array<std::string_view, 5> kind_names = {"tensor", "sequence", "optional",
                                                        "optional sequence", "shapes"};

}  // namespace

PortKind port_kind(bool is_sequence, bool is_optional) {
  if (is_optional) return is_sequence ? PortKind::optional_sequence : PortKind::optional;
  return is_sequence ? PortKind::sequence : PortKind::tensor;
}

bool is_sequence(PortKind kind) {
  return kind == PortKind::sequence || kind == PortKind::optional_sequence;
}

bool is_optional(PortKind kind) {
  return kind == PortKind::optional || kind == PortKind::optional_sequence;
}

bool is_packed(PortKind kind) { return is_sequence(kind) || is_optional(kind); }

std::string_view name_of(PortKind kind) { return kind_names.at(static_cast<std::size_t>(kind)); }

std::optional<PortKind> port_kind_from_name(std::string_view name) {
  const auto* const found = std::ranges::find(kind_names, name);
  if (found == kind_names.end()) return std::nullopt;
  return static_cast<PortKind>(found - kind_names.begin());
}

std::vector<Dim> input_symbols(const Graph& graph) {
  std::vector<Dim> symbols;
  for (const Value input : graph.inputs()) {
    for (const Dim& size : input.shape()) {
      if (!size.is_constant()) symbols.push_back(size);
    }
  }
  return symbols;
}

}  // namespace hardtack
