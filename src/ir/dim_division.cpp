// floor_div() and mod(). Their rules are what turn (i * n + j) / n back into i, and so make
// reshapes free.
#include <algorithm>
#include <numeric>

#include "ir/polynomial.h"

namespace hardtack {
namespace {

/// Removes one copy of `atom` from the factors, if it is among them.
bool remove_factor(std::vector<AtomRef>& factors, const Atom& atom) {
  const auto found = std::find_if(factors.begin(), factors.end(),
                                  [&](const AtomRef& x) { return compare(*x, atom) == 0; });
  if (found == factors.end()) return false;
  factors.erase(found);
  return true;
}

std::optional<Term> divide_exactly(Term term, const Term& divisor) {
  if (divisor.coefficient < 0 || term.coefficient % divisor.coefficient != 0) return std::nullopt;
  term.coefficient /= divisor.coefficient;
  for (const AtomRef& atom : divisor.factors) {
    if (!remove_factor(term.factors, *atom)) return std::nullopt;
  }
  return term;
}

/// dividend = quotient * divisor + remainder.
struct Division {
  Dim quotient;
  Dim remainder;
};

/// Long division of polynomials, by a divisor that is not the constant 0.
Division divide(const Dim& dividend, const Dim& divisor) {
  const Term leading = Polynomial::all_terms(divisor).front();
  Division result{0, dividend};
  for (bool progress = true; progress;) {
    progress = false;
    for (const Term& term : result.remainder.terms()) {
      if (const std::optional<Term> step = divide_exactly(term, leading)) {
        result.quotient += to_dim(*step);
        result.remainder = result.remainder - to_dim(*step) * divisor;
        progress = true;
        break;
      }
    }
  }
  if (divisor.is_constant()) {
    const std::int64_t constant = result.remainder.constant_term();
    result.quotient += floor_div(constant, divisor);
    result.remainder = result.remainder - constant + mod(constant, divisor);
  }
  return result;
}

bool is_below(const Dim& remainder, const Dim& divisor) {
  return remainder == 0 || (provably_le(0, remainder) && provably_lt(remainder, divisor));
}

bool is_monomial(const Dim& dim) { return Polynomial::all_terms(dim).size() == 1; }

/// Takes out the multiples of the divisor, where that leaves something simpler.
Division reduce(const Dim& dividend, const Dim& divisor) {
  Division division = divide(dividend, divisor);
  if (is_monomial(divisor) || is_below(division.remainder, divisor)) return division;
  return {0, dividend};
}

/// dividend = factor * high + low and divisor = factor * rest, where low is below the factor and
/// so has no say in the quotient.
struct CommonFactor {
  Dim factor;
  Dim high;
  Dim low;
  Dim rest;
};

std::optional<CommonFactor> find_common_factor(const Dim& dividend, const Dim& divisor) {
  if (!is_monomial(divisor) || divisor.range().min < 0) return std::nullopt;
  const Term whole = Polynomial::all_terms(divisor).front();
  for (Term term : dividend.terms()) {
    Term common{std::gcd(term.coefficient, whole.coefficient), {}};
    for (const AtomRef& atom : whole.factors) {
      if (atom->range.min >= 0 && remove_factor(term.factors, *atom))
        common.factors.push_back(atom);
    }
    const Dim factor = to_dim(common);
    if (factor == 1 || factor == divisor) continue;
    const Division split = divide(dividend, factor);
    if (is_below(split.remainder, factor)) {
      return CommonFactor{factor, split.quotient, split.remainder,
                          divide(divisor, factor).quotient};
    }
  }
  return std::nullopt;
}

/// (x / c + k) / d is (x + k * c) / (c * d).
std::optional<Dim> join_divisions(const Dim& dividend, const Dim& divisor) {
  const Dim offset = dividend.constant_term();
  const Dim without_offset = dividend - offset;
  const Atom* inner = without_offset.as_atom();
  if (inner == nullptr || inner->kind != Atom::Kind::floor_div) return std::nullopt;
  const Dim& inner_divisor = inner->operands[1];
  if (divisor.range().min < 0 || inner_divisor.range().min < (offset == 0 ? 0 : 1)) {
    return std::nullopt;
  }
  return floor_div(inner->operands[0] + offset * inner_divisor, inner_divisor * divisor);
}

/// If x is below n * d, then x / d is below n.
std::optional<Dim> quotient_extent(const Dim& dividend, const Dim& divisor) {
  const std::optional<Dim> bound = strict_upper_bound(dividend);
  if (!bound || divisor.range().min < 0) return std::nullopt;
  const Division division = divide(*bound, divisor);
  if (division.remainder != 0 || *bound == dividend + 1) return std::nullopt;
  return division.quotient;
}

std::int64_t apply(Atom::Kind kind, const Dim& a, const Dim& b) {
  const std::int64_t operands[] = {a.value(), b.value()};
  return apply_atom(kind, operands);
}

}  // namespace

Dim floor_div(const Dim& a, const Dim& b) {
  if (b == 0) return 0;
  if (b == 1) return a;
  if (a.is_constant() && b.is_constant()) return apply(Atom::Kind::floor_div, a, b);
  if (b.range().max < 0) return floor_div(-a, -b);

  const auto [quotient, rest] = reduce(a, b);
  if (is_below(rest, b)) return quotient;
  if (const auto common = find_common_factor(rest, b)) {
    return quotient + floor_div(common->high, common->rest);
  }
  if (const auto joined = join_divisions(rest, b)) return quotient + *joined;

  const Dim atom = make_atom(Atom::Kind::floor_div, {rest, b}, quotient_extent(rest, b));
  const Interval range = atom.range();
  return quotient + (range.min == range.max ? range.min : atom);
}

Dim ceil_div(const Dim& a, const Dim& b) { return floor_div(a + b - 1, b); }

Dim mod(const Dim& a, const Dim& b) {
  if (b == 0 || b == 1) return 0;
  if (a.is_constant() && b.is_constant()) return apply(Atom::Kind::mod, a, b);
  if (b.range().max < 0) return -mod(-a, -b);

  Dim rest = reduce(a, b).remainder;
  if (is_below(rest, b)) return rest;
  if (const auto common = find_common_factor(rest, b)) {
    return common->factor * mod(common->high, common->rest) + common->low;
  }
  // (x % (n * b)) % b is x % b.
  const Atom* inner = rest.as_atom();
  if (inner != nullptr && inner->kind == Atom::Kind::mod && inner->operands[1].range().min > 0 &&
      divide(inner->operands[1], b).remainder == 0) {
    return mod(inner->operands[0], b);
  }
  // Only an index can be given the divisor as its extent: where there is one, it is not zero.
  const bool bounded = b.range().min > 0 || (b.range().min == 0 && strict_upper_bound(a) != a + 1);
  return make_atom(Atom::Kind::mod, {rest, b}, bounded ? std::optional(b) : std::nullopt);
}

}  // namespace hardtack
