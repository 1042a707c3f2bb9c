// Matrix products and convolutions on chain are hand-written C, in runtime/solana/kernels/. This is
// where a node is given one of those routines, and a packing of its weights.
#pragma once

#include <optional>
#include <string>

#include "backend/lowering/packing.h"
#include "ir/graph.h"

namespace hardtack::solana {

/// Which packing of weights to prefer: bytes cost rent, and compute units cost transactions.
enum class Economy : std::uint8_t { smallest, fastest };

/// A routine's call. Its operands and its result are dense.
struct Product {
  std::string kind;    ///< "dense", "conv": it names the kernel.
  std::string header;  ///< "solana/kernels/dense.h"
  /// C statements that compute tiles `begin` to `end` of `out` from `in0` and `in1`. They may use
  /// `scratch`, which keeps nothing from one call to the next. Tiles run once each and in order,
  /// since one may add to the results of another.
  std::string call;
  std::int64_t tiles = 0;  ///< Each is a small part of a transaction's budget.
  std::int64_t scratch_bytes = 0;
  std::optional<Packing> packing;  ///< For a second operand that is constant.
};

/// Whether a routine computes this node. `has_constant_weights` is of its second operand.
bool has_product(const Node& node, bool has_constant_weights);

Product plan_product(const Node& node, bool has_constant_weights, Economy economy);

}  // namespace hardtack::solana
