#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace hardtack {

struct Atom;
struct Term;

/// Bounds, both inclusive. The ends of int64 stand for "unbounded".
struct Interval {
  static constexpr std::int64_t lowest = std::numeric_limits<std::int64_t>::min();
  static constexpr std::int64_t highest = std::numeric_limits<std::int64_t>::max();

  std::int64_t min = lowest;
  std::int64_t max = highest;
};

/// An integer that may depend on symbols: a size, a stride or an index.
///
/// It is a polynomial over atoms, kept in one canonical form, so `==` means "provably equal".
/// `<=>` is an arbitrary order for containers: to compare sizes, use provably_le().
/// Arithmetic that overflows 63 bits throws UserError.
class Dim {
 public:
  Dim() = default;
  Dim(std::int64_t value) : constant_(value) {}  // Implicit, so that formulas read as formulas.

  /// A fresh unknown. `label` is for people; two symbols with one label are still two.
  static Dim symbol(std::string label, Interval range, std::int64_t typical);
  /// A fresh unknown that is at least 0 and less than `extent`.
  static Dim index(std::string label, const Dim& extent);

  bool is_constant() const { return terms_ == nullptr; }
  std::optional<std::int64_t> as_constant() const;
  /// The value of a dimension that must be constant.
  std::int64_t value() const;

  /// The atom, if this is one atom and nothing more.
  const Atom* as_atom() const;
  bool is_symbol() const;

  /// The polynomial is constant_term() plus the sum of terms().
  std::int64_t constant_term() const { return constant_; }
  std::span<const Term> terms() const;

  Interval range() const;
  /// Its value when every symbol is at its typical size.
  std::int64_t typical() const;
  /// Its value, given that of each symbol.
  std::int64_t evaluate(const std::function<std::int64_t(const Dim& symbol)>& value_of) const;

  /// The symbols in it, each once, oldest first.
  std::vector<Dim> symbols() const;
  bool depends_on(const Dim& symbol) const;

  /// Replaces the atoms for which `replace` gives something, outermost first, and simplifies.
  Dim substitute(const std::function<std::optional<Dim>(const Dim& atom)>& replace) const;
  Dim substitute(const Dim& atom, const Dim& replacement) const;

  std::size_t hash() const;

  friend Dim operator+(const Dim& a, const Dim& b);
  friend Dim operator*(const Dim& a, const Dim& b);
  friend bool operator==(const Dim& a, const Dim& b);
  friend std::strong_ordering operator<=>(const Dim& a, const Dim& b);

 private:
  friend struct Polynomial;

  std::int64_t constant_ = 0;
  std::shared_ptr<const std::vector<Term>> terms_;
};

/// What a polynomial cannot take apart.
struct Atom {
  enum class Kind : std::uint8_t { symbol, floor_div, mod, min, max, broadcast };

  Kind kind = Kind::symbol;
  std::vector<Dim> operands;
  Interval range;
  std::int64_t typical = 0;
  std::optional<Dim> extent;  ///< What it is less than, if it is an index or a part of one.

  // Of symbols only.
  std::uint64_t id = 0;  ///< Grows with age. It orders symbols, and is never printed.
  std::string label;
};

/// A coefficient times a sorted product of atoms.
struct Term {
  std::int64_t coefficient = 1;
  std::vector<std::shared_ptr<const Atom>> factors;
};

Dim to_dim(const Term& term);
Dim to_dim(const std::shared_ptr<const Atom>& atom);

Dim operator-(const Dim& a);
Dim operator-(const Dim& a, const Dim& b);
inline Dim& operator+=(Dim& a, const Dim& b) { return a = a + b; }
inline Dim& operator*=(Dim& a, const Dim& b) { return a = a * b; }

/// Rounds down. Common factors cancel, and what is left gives 0 when it divides by zero.
Dim floor_div(const Dim& a, const Dim& b);
/// Rounds up, for a positive divisor.
Dim ceil_div(const Dim& a, const Dim& b);
/// The remainder of floor_div(), and 0 for a divisor of 0.
Dim mod(const Dim& a, const Dim& b);
Dim min(const Dim& a, const Dim& b);
Dim max(const Dim& a, const Dim& b);
/// The size that two axes broadcast to, provided that they are equal or one of them is 1.
Dim broadcast(const Dim& a, const Dim& b);

/// True only if it holds for every value of the symbols.
bool provably_le(const Dim& a, const Dim& b);
bool provably_lt(const Dim& a, const Dim& b);

std::string to_string(const Dim& dim);

}  // namespace hardtack
