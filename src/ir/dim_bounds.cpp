// What can be proved about the order of dimensions, and the operations that rest on it.
#include <algorithm>

#include "ir/polynomial.h"
#include "support/error.h"

namespace hardtack {
namespace {

/// How many min, max and division atoms one proof may open.
constexpr int proof_depth = 4;

Interval hull(std::initializer_list<std::int64_t> values) {
  return {std::min(values), std::max(values)};
}

Interval add(Interval a, Interval b) {
  const bool no_min = a.min == Interval::lowest || b.min == Interval::lowest;
  const bool no_max = a.max == Interval::highest || b.max == Interval::highest;
  return {no_min ? Interval::lowest : saturating_add(a.min, b.min),
          no_max ? Interval::highest : saturating_add(a.max, b.max)};
}

/// The product of two ends of intervals, either of which may be infinite.
std::int64_t multiply_ends(std::int64_t a, std::int64_t b) {
  if (a == 0 || b == 0) return 0;
  const auto infinite = [](std::int64_t x) {
    return x == Interval::lowest || x == Interval::highest;
  };
  if (infinite(a) || infinite(b)) return (a < 0) == (b < 0) ? Interval::highest : Interval::lowest;
  return saturating_multiply(a, b);
}

Interval multiply(Interval a, Interval b) {
  return hull({multiply_ends(a.min, b.min), multiply_ends(a.min, b.max),
               multiply_ends(a.max, b.min), multiply_ends(a.max, b.max)});
}

Interval quotient_range(Interval a, Interval b) {
  if (b.min < 0) return {};
  const auto divide = [](std::int64_t x, std::int64_t y) {
    if (x == Interval::lowest || x == Interval::highest) return x;
    const std::int64_t operands[] = {x, std::max<std::int64_t>(y, 1)};
    return apply_atom(Atom::Kind::floor_div, operands);
  };
  const Interval range = hull(
      {divide(a.min, b.min), divide(a.min, b.max), divide(a.max, b.min), divide(a.max, b.max)});
  return b.min == 0 ? hull({range.min, range.max, 0}) : range;
}

/// dim = slope * atom + rest.
struct Linear {
  Dim slope;
  Dim rest;
};

std::optional<Linear> as_linear(const Dim& dim, const Atom& atom) {
  std::vector<Term> slope;
  std::vector<Term> rest;
  for (Term& term : Polynomial::all_terms(dim)) {
    const auto degree =
        std::erase_if(term.factors, [&](const AtomRef& x) { return compare(*x, atom) == 0; });
    if (degree > 1) return std::nullopt;
    (degree == 1 ? slope : rest).push_back(std::move(term));
  }
  return Linear{Polynomial::from_terms(std::move(slope)), Polynomial::from_terms(std::move(rest))};
}

/// Something no greater than `dim`, with each atom that has an extent moved to its last value
/// where that lowers the result.
Dim lower_by_extents(const Dim& dim) {
  for (const Term& term : dim.terms()) {
    for (const AtomRef& atom : term.factors) {
      if (!atom->extent) continue;
      const std::optional<Linear> linear = as_linear(dim, *atom);
      if (linear && linear->slope.range().max <= 0) {
        return lower_by_extents(linear->slope * (*atom->extent - 1) + linear->rest);
      }
    }
  }
  return dim;
}

bool is_nonnegative(const Dim& dim, int depth);

/// Tries to prove slope * atom + rest >= 0 from what the atom's operands say about it.
bool is_nonnegative_by_operands(const Atom& atom, const Linear& linear, int depth) {
  const Interval slope = linear.slope.range();
  const bool rising = slope.min >= 0;
  const bool falling = slope.max <= 0;
  const auto holds_at = [&](const Dim& value) {
    return is_nonnegative(linear.slope * value + linear.rest, depth);
  };
  const std::vector<Dim>& operands = atom.operands;
  switch (atom.kind) {
    case Atom::Kind::min:
    case Atom::Kind::max:
      if (atom.kind == Atom::Kind::min ? falling : rising) {
        return std::any_of(operands.begin(), operands.end(), holds_at);
      }
      return std::all_of(operands.begin(), operands.end(), holds_at);
    case Atom::Kind::floor_div: {
      const Dim& divisor = operands[1];
      if (!divisor.is_constant() || !(rising || falling)) return false;
      const Dim scaled = rising ? operands[0] - divisor + 1 : operands[0];
      return is_nonnegative(linear.slope * scaled + linear.rest * divisor, depth);
    }
    default: return false;
  }
}

bool is_nonnegative(const Dim& dim, int depth) {
  if (dim.range().min >= 0) return true;
  if (dim.typical() < 0) return false;  // A counterexample, and it saves most of the search.
  const Dim lowered = lower_by_extents(dim);
  if (lowered.range().min >= 0) return true;
  if (depth == 0) return false;
  for (const Term& term : lowered.terms()) {
    for (const AtomRef& atom : term.factors) {
      if (atom->kind == Atom::Kind::symbol) continue;
      const std::optional<Linear> linear = as_linear(lowered, *atom);
      if (linear && is_nonnegative_by_operands(*atom, *linear, depth - 1)) return true;
    }
  }
  return false;
}

bool provably_exceeds_by(const Dim& a, const Dim& b, std::int64_t margin) {
  const Interval low = a.range();
  const Interval high = b.range();
  // Every dimension is an int64, so the ends of that type bound it too.
  if (margin == 0 ? low.max <= high.min : low.max < high.min) return true;
  try {
    return is_nonnegative(b - a - margin, proof_depth);
  } catch (const UserError&) {
    return false;  // The difference overflowed.
  }
}

Dim make_sorted_atom(Atom::Kind kind, std::vector<Dim> operands) {
  std::sort(operands.begin(), operands.end());
  operands.erase(std::unique(operands.begin(), operands.end()), operands.end());
  return operands.size() == 1 ? operands.front() : make_atom(kind, std::move(operands));
}

bool is_kind(const Dim& dim, Atom::Kind kind) {
  return dim.as_atom() != nullptr && dim.as_atom()->kind == kind;
}

}  // namespace

Interval Dim::range() const {
  Interval sum{constant_, constant_};
  for (const Term& term : terms()) {
    Interval product{term.coefficient, term.coefficient};
    for (const AtomRef& atom : term.factors) product = multiply(product, atom->range);
    sum = add(sum, product);
  }
  return sum;
}

Interval atom_range(Atom::Kind kind, std::span<const Dim> operands) {
  const Interval a = operands[0].range();
  const Interval b = operands[1].range();
  switch (kind) {
    case Atom::Kind::floor_div: return quotient_range(a, b);
    case Atom::Kind::mod:
      return b.min < 0 ? Interval{} : Interval{0, std::max<std::int64_t>(b.max, 1) - 1};
    case Atom::Kind::min: return {std::min(a.min, b.min), std::min(a.max, b.max)};
    case Atom::Kind::max: return {std::max(a.min, b.min), std::max(a.max, b.max)};
    case Atom::Kind::broadcast: {
      Interval range = a;
      for (const Dim& operand : operands) {
        range = hull({range.min, range.max, operand.range().min, operand.range().max});
      }
      return range;
    }
    case Atom::Kind::symbol: break;
  }
  HT_UNREACHABLE();
}

std::optional<Dim> strict_upper_bound(const Dim& dim) {
  const Dim bound = 1 - lower_by_extents(-dim);
  for (const Dim& symbol : bound.symbols()) {
    if (symbol.as_atom()->extent) return std::nullopt;
  }
  return bound;
}

bool provably_le(const Dim& a, const Dim& b) { return provably_exceeds_by(a, b, 0); }

bool provably_lt(const Dim& a, const Dim& b) { return provably_exceeds_by(a, b, 1); }

Dim min(const Dim& a, const Dim& b) {
  if (provably_le(a, b)) return a;
  if (provably_le(b, a)) return b;
  return make_sorted_atom(Atom::Kind::min, {a, b});
}

Dim max(const Dim& a, const Dim& b) {
  if (provably_le(a, b)) return b;
  if (provably_le(b, a)) return a;
  return make_sorted_atom(Atom::Kind::max, {a, b});
}

Dim broadcast(const Dim& a, const Dim& b) {
  if (a == b || b == 1) return a;
  if (a == 1) return b;

  // A size that cannot be 1 is the result. Constants sort first, and so are preferred.
  const auto& [first, second] = std::minmax(a, b);
  for (const Dim& size : {first, second}) {
    if (size.range().min > 1 || size.range().max < 1) return size;
  }

  std::vector<Dim> sizes;
  for (const Dim& size : {a, b}) {
    if (is_kind(size, Atom::Kind::broadcast)) {
      sizes.insert(sizes.end(), size.as_atom()->operands.begin(), size.as_atom()->operands.end());
    } else {
      sizes.push_back(size);
    }
  }
  // Beside n, min(n, limit) adds nothing, as it is 1 whenever n is. Slices of tables give this.
  const std::vector<Dim> all = sizes;
  std::erase_if(sizes, [&](const Dim& size) {
    if (!is_kind(size, Atom::Kind::min)) return false;
    const std::vector<Dim>& operands = size.as_atom()->operands;
    return operands[0].range().min >= 1 && std::count(all.begin(), all.end(), operands[1]) > 0;
  });
  return make_sorted_atom(Atom::Kind::broadcast, std::move(sizes));
}

}  // namespace hardtack
