#include <algorithm>
#include <cmath>
#include <limits>

#include "kernel/threads.h"

namespace hardtack::kernel {
namespace {

/// In whatever order its factors and terms are taken.
bool fits(const Dim& dim) {
  const auto size = [](std::int64_t value) { return std::abs(static_cast<double>(value)); };
  double reach = size(dim.constant_term());
  for (const Term& term : dim.terms()) {
    double product = size(term.coefficient);
    for (const auto& atom : term.factors) {
      if (!std::ranges::all_of(atom->operands, fits)) return false;
      product *= std::max({size(atom->range.min), size(atom->range.max), 1.0});
    }
    reach += product;
  }
  return reach < std::numeric_limits<std::int32_t>::max();
}

}  // namespace

bool has_narrow_indices(const Kernel& kernel) {
  return std::ranges::all_of(flatten(kernel, kernel.body), [&](Ref ref) {
    const auto* choose = kernel[ref].as<Choose>();
    return choose ? fits(*choose->symbol.as_atom()->extent)
                  : std::ranges::all_of(dims_of(kernel[ref]), fits);
  });
}

}  // namespace hardtack::kernel
