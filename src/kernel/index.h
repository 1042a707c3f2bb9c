// Indices into tensors, and the addresses that they become.
#pragma once

#include <optional>
#include <vector>

#include "ir/type.h"

namespace hardtack::kernel {

/// A position along each axis.
using Index = std::vector<Dim>;

/// A fresh symbol for each axis, except that the only position along an axis of size 1 is 0.
Index fresh_index(const Shape& shape);

/// The sum of each position times its stride, simplified.
Dim address_of(const Index& index, const Shape& strides);

/// The index that is `position` elements into `shape`, in row-major order.
Index unflatten(Dim position, const Shape& shape);

/// The index of the same element after a reshape.
Index reshape_index(const Index& index, const Shape& from, const Shape& to);

/// Puts n * (x / n) + x % n back together, wherever that saves a division.
Dim rejoin_divisions(Dim address);

/// How many divisions and remainders in it depend on an index.
int count_divisions(const Dim& dim);

struct Affine {
  Dim offset;
  Shape strides;
};

/// An address as an offset plus a stride for each symbol of `index`, if it has that form and the
/// strides depend on no index. Where `index` is 0, so is the stride.
std::optional<Affine> as_affine(const Dim& address, const Index& index);

/// Whether it depends on the index of any loop.
bool depends_on_index(const Dim& dim);

}  // namespace hardtack::kernel
