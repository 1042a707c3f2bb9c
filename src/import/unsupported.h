#pragma once

#include <map>
#include <string>

#include "support/error.h"

namespace hardtack {

/// Lists the operators that we lack, each with the number of its nodes.
inline UserError unsupported_operators(const std::map<std::string, int>& counts) {
  std::string list;
  for (const auto& [name, count] : counts) {
    list += fmt::format("{}{} ({} {})", list.empty() ? "" : ", ", name, count,
                        count == 1 ? "node" : "nodes");
  }
  return UserError("unsupported {}: {}", counts.size() == 1 ? "operator" : "operators", list);
}

}  // namespace hardtack
