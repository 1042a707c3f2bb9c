// What the files that implement Dim share.
#pragma once

#include "ir/dim.h"
#include "support/saturating.h"

namespace hardtack {

using AtomRef = std::shared_ptr<const Atom>;

struct Polynomial {
  /// Sorts and joins terms. One with no factors is a constant.
  static Dim from_terms(std::vector<Term> terms);
  /// Every term, the constant too unless it is 0. The leading term comes first.
  static std::vector<Term> all_terms(const Dim& dim);
};

std::strong_ordering compare(const Atom& a, const Atom& b);

/// Makes an atom as it is, working out its range and its typical value.
Dim make_atom(Atom::Kind kind, std::vector<Dim> operands, std::optional<Dim> extent = {});

/// The value of an atom other than a symbol.
std::int64_t apply_atom(Atom::Kind kind, std::span<const std::int64_t> operands);

Interval atom_range(Atom::Kind kind, std::span<const Dim> operands);

/// Something greater than `dim` in which each index is at its end, if one can be found.
std::optional<Dim> strict_upper_bound(const Dim& dim);

}  // namespace hardtack
