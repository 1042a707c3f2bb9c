#pragma once

#include "backend/lowering/packing.h"
#include "backend/solana/products/layout.h"

namespace hardtack::solana {

/// Turns i16 weights into the panels of runtime/solana/kernels/packed.h: for each group, for each
/// slice, those of all its columns.
Packing packing_for(const PackedLayout& layout);

}  // namespace hardtack::solana
