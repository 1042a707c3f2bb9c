// Polynomials in canonical form. Division is in dim_division.cpp, and order in dim_bounds.cpp.
//
// A size may name an earlier one twice, which names another twice, and so on. So equal atoms are
// one object, and nothing here visits an atom more than once.
#include "ir/dim.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <unordered_map>
#include <unordered_set>

#include "ir/polynomial.h"
#include "support/error.h"

namespace hardtack {
namespace {

[[noreturn]] void fail_overflow() {
  throw UserError("a size overflows 63 bits").with_hint("check the model's shapes and those given");
}

std::int64_t checked_add(std::int64_t a, std::int64_t b) {
  std::int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) fail_overflow();
  return sum;
}

std::int64_t checked_multiply(std::int64_t a, std::int64_t b) {
  std::int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) fail_overflow();
  return product;
}

/// Higher degrees first. Multiplying both sides keeps this order, which long division relies on.
std::strong_ordering compare_factors(const Term& a, const Term& b) {
  if (const auto order = b.factors.size() <=> a.factors.size(); order != 0) return order;
  for (std::size_t i = 0; i < a.factors.size(); ++i) {
    if (const auto order = compare(*a.factors[i], *b.factors[i]); order != 0) return order;
  }
  return std::strong_ordering::equal;
}

Term multiply(const Term& a, const Term& b) {
  Term product{checked_multiply(a.coefficient, b.coefficient), {}};
  std::merge(a.factors.begin(), a.factors.end(), b.factors.begin(), b.factors.end(),
             std::back_inserter(product.factors),
             [](const AtomRef& x, const AtomRef& y) { return compare(*x, *y) < 0; });
  return product;
}

Dim make_symbol(std::string label, Interval range, std::int64_t typical,
                std::optional<Dim> extent) {
  static std::atomic<std::uint64_t> next_id = 1;
  HT_ASSERT(range.min <= range.max);
  return to_dim(std::make_shared<const Atom>(Atom{
      .range = range,
      .typical = std::clamp(typical, range.min, range.max),
      .extent = std::move(extent),
      .id = next_id++,
      .label = std::move(label),
  }));
}

Dim rebuild_atom(Atom::Kind kind, const std::vector<Dim>& operands) {
  switch (kind) {
    case Atom::Kind::floor_div: return floor_div(operands[0], operands[1]);
    case Atom::Kind::mod: return mod(operands[0], operands[1]);
    case Atom::Kind::min: return min(operands[0], operands[1]);
    case Atom::Kind::max: return max(operands[0], operands[1]);
    case Atom::Kind::broadcast: {
      Dim result = 1;
      for (const Dim& operand : operands) result = broadcast(result, operand);
      return result;
    }
    case Atom::Kind::symbol: break;
  }
  HT_UNREACHABLE();
}

/// Hashes the terms, and the operands of their atoms down to `depth`.
std::size_t hash_to_depth(const Dim& dim, int depth) {
  auto hash = static_cast<std::size_t>(dim.constant_term());
  const auto mix = [&hash](std::size_t value) { hash = (hash ^ value) * 0x100000001b3 + 1; };
  for (const Term& term : dim.terms()) {
    mix(term.coefficient);
    for (const AtomRef& atom : term.factors) {
      mix(atom->id * 8 + static_cast<std::size_t>(atom->kind));
      if (depth == 0) continue;
      for (const Dim& operand : atom->operands) mix(hash_to_depth(operand, depth - 1));
    }
  }
  return hash;
}

/// The atoms that are alive, other than symbols.
class AtomTable {
 public:
  AtomRef intern(Atom atom) {
    const std::size_t key = key_of(atom);
    for (auto [entry, end] = atoms_.equal_range(key); entry != end; ++entry) {
      AtomRef known = entry->second.lock();
      if (known && compare(*known, atom) == 0 && known->extent == atom.extent) return known;
    }
    if (atoms_.size() > next_sweep_) {
      std::erase_if(atoms_, [](const auto& entry) { return entry.second.expired(); });
      next_sweep_ = 2 * atoms_.size() + first_sweep;
    }
    AtomRef added = std::make_shared<const Atom>(std::move(atom));
    atoms_.emplace(key, added);
    return added;
  }

 private:
  static constexpr std::size_t first_sweep = 256;

  static std::size_t key_of(const Atom& atom) {
    auto key = static_cast<std::size_t>(atom.kind);
    for (const Dim& operand : atom.operands) {
      key = key * 31 + hash_to_depth(operand, 0);
      for (const Term& term : operand.terms()) {
        for (const AtomRef& factor : term.factors) key = key * 31 + std::hash<AtomRef>()(factor);
      }
    }
    return key;
  }

  std::unordered_multimap<std::size_t, std::weak_ptr<const Atom>> atoms_;
  std::size_t next_sweep_ = first_sweep;
};

/// Whether `is_wanted` holds for an atom at any depth. `opened` are those not to look into again.
template <typename Predicate>
bool any_atom(const Dim& dim, const Predicate& is_wanted, std::unordered_set<const Atom*>& opened) {
  for (const Term& term : dim.terms()) {
    for (const AtomRef& atom : term.factors) {
      if (is_wanted(atom)) return true;
      if (atom->operands.empty() || !opened.insert(atom.get()).second) continue;
      for (const Dim& operand : atom->operands) {
        if (any_atom(operand, is_wanted, opened)) return true;
      }
    }
  }
  return false;
}

class Evaluation {
 public:
  explicit Evaluation(const std::function<std::int64_t(const Dim&)>& value_of)
      : value_of_(value_of) {}

  std::int64_t operator()(const Dim& dim) {
    std::int64_t sum = dim.constant_term();
    for (const Term& term : dim.terms()) {
      std::int64_t product = term.coefficient;
      for (const AtomRef& atom : term.factors) product = checked_multiply(product, of_atom(atom));
      sum = checked_add(sum, product);
    }
    return sum;
  }

 private:
  std::int64_t of_atom(const AtomRef& atom) {
    if (atom->kind == Atom::Kind::symbol) return value_of_(to_dim(atom));
    if (const auto found = done_.find(atom.get()); found != done_.end()) return found->second;
    std::vector<std::int64_t> operands;
    for (const Dim& operand : atom->operands) operands.push_back((*this)(operand));
    return done_[atom.get()] = apply_atom(atom->kind, operands);
  }

  const std::function<std::int64_t(const Dim&)>& value_of_;
  std::unordered_map<const Atom*, std::int64_t> done_;
};

class Substitution {
 public:
  explicit Substitution(const std::function<std::optional<Dim>(const Dim&)>& replace)
      : replace_(replace) {}

  Dim operator()(const Dim& dim) {
    Dim sum = dim.constant_term();
    for (const Term& term : dim.terms()) {
      Dim product = term.coefficient;
      for (const AtomRef& atom : term.factors) product *= of_atom(atom);
      sum += product;
    }
    return sum;
  }

 private:
  Dim of_atom(const AtomRef& atom) {
    if (const auto found = done_.find(atom.get()); found != done_.end()) return found->second;
    Dim itself = to_dim(atom);
    if (std::optional<Dim> replacement = replace_(itself)) return *replacement;
    if (atom->kind == Atom::Kind::symbol) return itself;
    std::vector<Dim> operands;
    for (const Dim& operand : atom->operands) operands.push_back((*this)(operand));
    const bool is_same = operands == atom->operands;
    return done_[atom.get()] = is_same ? itself : rebuild_atom(atom->kind, operands);
  }

  const std::function<std::optional<Dim>(const Dim&)>& replace_;
  std::unordered_map<const Atom*, Dim> done_;
};

/// `budget` is how many more atoms may be spelled out. The rest are "...".
std::string spell(const Dim& dim, int& budget);

std::string spell(const Atom& atom, int& budget) {
  if (atom.kind == Atom::Kind::symbol) return atom.label.empty() ? "?" : atom.label;
  if (--budget < 0) return "...";
  std::vector<std::string> operands;
  for (const Dim& operand : atom.operands) operands.push_back(spell(operand, budget));
  if (atom.kind == Atom::Kind::floor_div || atom.kind == Atom::Kind::mod) {
    for (std::size_t i = 0; i < 2; ++i) {
      const bool bare = atom.operands[i].is_constant() || atom.operands[i].as_atom() != nullptr;
      if (!bare) operands[i] = "(" + operands[i] + ")";
    }
    return fmt::format("({})", fmt::join(operands, atom.kind == Atom::Kind::mod ? " % " : " / "));
  }
  const char* name = atom.kind == Atom::Kind::min   ? "min"
                     : atom.kind == Atom::Kind::max ? "max"
                                                    : "broadcast";
  return fmt::format("{}({})", name, fmt::join(operands, ", "));
}

std::string spell(const Dim& dim, int& budget) {
  if (dim.is_constant()) return std::to_string(dim.value());
  std::string text;
  for (const Term& term : Polynomial::all_terms(dim)) {
    const bool negative = term.coefficient < 0;
    text += text.empty() ? (negative ? "-" : "") : (negative ? " - " : " + ");
    std::vector<std::string> parts;
    const std::string magnitude = std::to_string(term.coefficient).substr(negative ? 1 : 0);
    if (magnitude != "1" || term.factors.empty()) parts.push_back(magnitude);
    for (const AtomRef& atom : term.factors) parts.push_back(spell(*atom, budget));
    text += fmt::format("{}", fmt::join(parts, "*"));
  }
  return text;
}

}  // namespace

Dim Polynomial::from_terms(std::vector<Term> terms) {
  std::sort(terms.begin(), terms.end(),
            [](const Term& a, const Term& b) { return compare_factors(a, b) < 0; });
  Dim result;
  std::vector<Term> joined;
  for (Term& term : terms) {
    if (term.factors.empty()) {
      result.constant_ = checked_add(result.constant_, term.coefficient);
    } else if (!joined.empty() && compare_factors(joined.back(), term) == 0) {
      joined.back().coefficient = checked_add(joined.back().coefficient, term.coefficient);
    } else {
      joined.push_back(std::move(term));
    }
  }
  std::erase_if(joined, [](const Term& term) { return term.coefficient == 0; });
  if (!joined.empty()) result.terms_ = std::make_shared<const std::vector<Term>>(std::move(joined));
  return result;
}

std::vector<Term> Polynomial::all_terms(const Dim& dim) {
  std::vector<Term> terms(dim.terms().begin(), dim.terms().end());
  if (dim.constant_ != 0) terms.push_back({dim.constant_, {}});
  return terms;
}

std::strong_ordering compare(const Atom& a, const Atom& b) {
  if (&a == &b) return std::strong_ordering::equal;
  if (const auto order = a.kind <=> b.kind; order != 0) return order;
  return a.kind == Atom::Kind::symbol ? a.id <=> b.id : a.operands <=> b.operands;
}

Dim make_atom(Atom::Kind kind, std::vector<Dim> operands, std::optional<Dim> extent) {
  std::vector<std::int64_t> typicals;
  typicals.reserve(operands.size());
  for (const Dim& operand : operands) typicals.push_back(operand.typical());
  const Interval range = atom_range(kind, operands);
  thread_local AtomTable table;
  return to_dim(table.intern({
      .kind = kind,
      .operands = std::move(operands),
      .range = range,
      .typical = apply_atom(kind, typicals),
      .extent = std::move(extent),
  }));
}

std::int64_t apply_atom(Atom::Kind kind, std::span<const std::int64_t> operands) {
  const std::int64_t a = operands[0];
  const std::int64_t b = operands[1];
  switch (kind) {
    case Atom::Kind::floor_div:
      if (b == 0 || b == -1) return saturating_multiply(a, b);
      return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
    case Atom::Kind::mod:
      if (b == 0 || b == -1) return 0;
      return a % b + (a % b != 0 && (a < 0) != (b < 0) ? b : 0);
    case Atom::Kind::min: return std::min(a, b);
    case Atom::Kind::max: return std::max(a, b);
    case Atom::Kind::broadcast:
      for (const std::int64_t size : operands) {
        if (size != 1) return size;
      }
      return 1;
    case Atom::Kind::symbol: break;
  }
  HT_UNREACHABLE();
}

Dim Dim::symbol(std::string label, Interval range, std::int64_t typical) {
  return make_symbol(std::move(label), range, typical, std::nullopt);
}

Dim Dim::index(std::string label, const Dim& extent) {
  const std::int64_t end = extent.range().max;
  const Interval range{0, end == Interval::highest ? end : std::max<std::int64_t>(end, 1) - 1};
  return make_symbol(std::move(label), range, saturating_add(extent.typical(), -1), extent);
}

std::optional<std::int64_t> Dim::as_constant() const {
  return is_constant() ? std::optional(constant_) : std::nullopt;
}

std::int64_t Dim::value() const {
  HT_ASSERT(is_constant());
  return constant_;
}

const Atom* Dim::as_atom() const {
  if (constant_ != 0 || terms().size() != 1) return nullptr;
  const Term& term = terms().front();
  return term.coefficient == 1 && term.factors.size() == 1 ? term.factors.front().get() : nullptr;
}

bool Dim::is_symbol() const {
  const Atom* atom = as_atom();
  return atom != nullptr && atom->kind == Atom::Kind::symbol;
}

std::span<const Term> Dim::terms() const {
  return terms_ ? std::span<const Term>(*terms_) : std::span<const Term>();
}

std::int64_t Dim::typical() const {
  std::int64_t sum = constant_;
  for (const Term& term : terms()) {
    std::int64_t product = term.coefficient;
    for (const AtomRef& atom : term.factors) product = saturating_multiply(product, atom->typical);
    sum = saturating_add(sum, product);
  }
  return sum;
}

std::int64_t Dim::evaluate(const std::function<std::int64_t(const Dim&)>& value_of) const {
  return Evaluation(value_of)(*this);
}

std::vector<Dim> Dim::symbols() const {
  std::vector<Dim> found;
  const auto collect = [&](const AtomRef& atom) {
    if (atom->kind == Atom::Kind::symbol) found.push_back(to_dim(atom));
    return false;
  };
  std::unordered_set<const Atom*> opened;
  any_atom(*this, collect, opened);
  std::sort(found.begin(), found.end());
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

bool Dim::depends_on(const Dim& symbol) const {
  const Atom* wanted = symbol.as_atom();
  HT_ASSERT(wanted != nullptr);
  std::unordered_set<const Atom*> opened;
  return any_atom(
      *this, [&](const AtomRef& atom) { return compare(*atom, *wanted) == 0; }, opened);
}

Dim Dim::substitute(const std::function<std::optional<Dim>(const Dim&)>& replace) const {
  return Substitution(replace)(*this);
}

Dim Dim::substitute(const Dim& atom, const Dim& replacement) const {
  if (!depends_on(atom)) return *this;
  return substitute([&](const Dim& candidate) {
    return candidate == atom ? std::optional(replacement) : std::nullopt;
  });
}

std::size_t Dim::hash() const { return hash_to_depth(*this, 3); }

Dim operator+(const Dim& a, const Dim& b) {
  if (a.is_constant() || b.is_constant()) {
    Dim sum = a.is_constant() ? b : a;
    sum.constant_ = checked_add(a.constant_, b.constant_);
    return sum;
  }
  std::vector<Term> terms = Polynomial::all_terms(a);
  for (Term& term : Polynomial::all_terms(b)) terms.push_back(std::move(term));
  return Polynomial::from_terms(std::move(terms));
}

Dim operator*(const Dim& a, const Dim& b) {
  if (a.is_constant() && b.is_constant()) return checked_multiply(a.constant_, b.constant_);
  if (a == 1) return b;
  if (b == 1) return a;
  std::vector<Term> terms;
  const std::vector<Term> right = Polynomial::all_terms(b);
  for (const Term& x : Polynomial::all_terms(a)) {
    for (const Term& y : right) terms.push_back(multiply(x, y));
  }
  return Polynomial::from_terms(std::move(terms));
}

Dim operator-(const Dim& a) { return a * -1; }

Dim operator-(const Dim& a, const Dim& b) { return a + -b; }

bool operator==(const Dim& a, const Dim& b) { return a.constant_ == b.constant_ && (a <=> b) == 0; }

std::strong_ordering operator<=>(const Dim& a, const Dim& b) {
  if (a.terms_ != b.terms_) {
    if (const auto order = a.terms().size() <=> b.terms().size(); order != 0) return order;
    for (std::size_t i = 0; i < a.terms().size(); ++i) {
      const Term& x = a.terms()[i];
      const Term& y = b.terms()[i];
      if (const auto order = compare_factors(x, y); order != 0) return order;
      if (const auto order = x.coefficient <=> y.coefficient; order != 0) return order;
    }
  }
  return a.constant_ <=> b.constant_;
}

Dim to_dim(const Term& term) { return Polynomial::from_terms({term}); }

Dim to_dim(const AtomRef& atom) { return to_dim(Term{1, {atom}}); }

std::string to_string(const Dim& dim) {
  int budget = 32;
  return spell(dim, budget);
}

}  // namespace hardtack
