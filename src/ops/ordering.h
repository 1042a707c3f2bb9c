// Operations that put elements in order. NaN is the largest float, and -0 equals +0.
#pragma once

#include <string_view>

#include "ops/builder.h"

namespace hardtack {

namespace composite_name {
inline constexpr std::string_view top_k = "top_k";
}  // namespace composite_name

/// i64 keys that rise as `x` does, or as it falls.
Value sort_keys(Builder& b, Value x, bool descending);

struct TopK {
  Value values;
  Value indices;
};

/// The k largest or smallest along an axis, best first. Of equals, the earliest comes first.
/// The composite works on the last axis, and takes k as a second operand. Attribute: "largest".
TopK top_k(Builder& b, Value x, const Dim& k, int axis, bool largest);

struct Unique {
  Value values;
  Value first_indices;  ///< Where in `x` each of the values first occurs.
  Value inverse;        ///< Which of the values each slice of `x` is.
  Value counts;
};

/// The distinct slices along an axis, in lexicographic order or else in that of first occurrence.
Unique unique(Builder& b, Value x, int axis, bool sorted);

}  // namespace hardtack
