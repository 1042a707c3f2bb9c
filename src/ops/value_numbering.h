#pragma once

#include <unordered_set>

#include "ir/graph.h"

namespace hardtack {

/// Finds the node of a graph that does what a new one would. It never reads a large constant: two
/// of those are the same only if they share their bytes.
class ValueNumbering {
 public:
  const Node* find(const Node& candidate) const;
  void insert(const Node& node);

 private:
  struct Hash {
    std::size_t operator()(const Node* node) const;
  };
  struct Equivalent {
    bool operator()(const Node* a, const Node* b) const;
  };

  std::unordered_set<const Node*, Hash, Equivalent> nodes_;
};

}  // namespace hardtack
