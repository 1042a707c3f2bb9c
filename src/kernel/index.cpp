#include "kernel/index.h"

#include <algorithm>

namespace hardtack::kernel {
namespace {

std::optional<Dim> rejoin_one_division(const Dim& address) {
  for (const Term& term : address.terms()) {
    for (const auto& atom : term.factors) {
      if (atom->kind != Atom::Kind::mod || !depends_on_index(atom->operands[0])) continue;
      const Dim& dividend = atom->operands[0];
      const Dim& divisor = atom->operands[1];
      Dim expanded =
          address.substitute(to_dim(atom), dividend - divisor * floor_div(dividend, divisor));
      // Expanding trades the remainder for a quotient, which either cancels or is no better.
      const auto quotients = [](const Dim& dim) {
        return std::pair(count_divisions(dim), dim.terms().size());
      };
      if (quotients(expanded) < quotients(address)) return expanded;
    }
  }
  return std::nullopt;
}

}  // namespace

Index fresh_index(const Shape& shape) {
  Index index;
  for (const Dim& size : shape) index.push_back(size == 1 ? Dim(0) : Dim::index("i", size));
  return index;
}

Dim address_of(const Index& index, const Shape& strides) {
  Dim address = 0;
  for (std::size_t axis = 0; axis < index.size(); ++axis) address += index[axis] * strides[axis];
  return rejoin_divisions(address);
}

Index unflatten(Dim position, const Shape& shape) {
  Index index(shape.size(), 0);
  const auto outermost =
      std::find_if(shape.begin(), shape.end(), [](const Dim& n) { return n != 1; });
  for (std::ptrdiff_t axis = std::ssize(shape) - 1; axis >= outermost - shape.begin(); --axis) {
    // What is left for the outermost axis is in range already.
    index[axis] = axis == outermost - shape.begin() ? position : mod(position, shape[axis]);
    position = floor_div(position, shape[axis]);
  }
  return index;
}

Index reshape_index(const Index& index, const Shape& from, const Shape& to) {
  // Runs of axes that hold equally many elements map to one another, apart from the rest.
  const auto next_runs = [&](std::size_t first_from, std::size_t first_to) {
    Dim from_count = 1;
    for (std::size_t i = first_from; i < from.size(); ++i) {
      from_count *= from[i];
      Dim to_count = 1;
      for (std::size_t j = first_to; j < to.size(); ++j) {
        to_count *= to[j];
        if (from_count == to_count) return std::pair(i + 1, j + 1);
      }
    }
    return std::pair(from.size(), to.size());
  };

  Index result;
  for (std::size_t done = 0; result.size() < to.size();) {
    const auto [from_end, to_end] = next_runs(done, result.size());
    const Dim position =
        address_of({index.begin() + done, index.begin() + from_end},
                   row_major_strides({from.begin() + done, from.begin() + from_end}));
    const Index run = unflatten(position, {to.begin() + result.size(), to.begin() + to_end});
    result.insert(result.end(), run.begin(), run.end());
    done = from_end;
  }
  return result;
}

Dim rejoin_divisions(Dim address) {
  while (std::optional<Dim> simpler = rejoin_one_division(address)) address = std::move(*simpler);
  return address;
}

int count_divisions(const Dim& dim) {
  int count = 0;
  for (const Term& term : dim.terms()) {
    for (const auto& atom : term.factors) {
      const bool divides = atom->kind == Atom::Kind::floor_div || atom->kind == Atom::Kind::mod;
      if (divides && depends_on_index(atom->operands[0])) ++count;
      for (const Dim& operand : atom->operands) count += count_divisions(operand);
    }
  }
  return count;
}

std::optional<Affine> as_affine(const Dim& address, const Index& index) {
  const auto with_only = [&](const Dim& chosen) {
    Dim result = address;
    for (const Dim& symbol : index) {
      if (symbol != 0) result = result.substitute(symbol, symbol == chosen ? 1 : 0);
    }
    return result;
  };
  Affine affine{with_only(0), {}};
  Dim rebuilt = affine.offset;
  for (const Dim& symbol : index) {
    affine.strides.push_back(with_only(symbol) - affine.offset);
    if (depends_on_index(affine.strides.back())) return std::nullopt;
    rebuilt += symbol * affine.strides.back();
  }
  return rebuilt == address ? std::optional(affine) : std::nullopt;
}

bool depends_on_index(const Dim& dim) {
  const std::vector<Dim> symbols = dim.symbols();
  return std::any_of(symbols.begin(), symbols.end(),
                     [](const Dim& symbol) { return symbol.as_atom()->extent.has_value(); });
}

}  // namespace hardtack::kernel
