#pragma once

#include "backend/solana/products.h"
#include "backend/solana/products/layout.h"

namespace hardtack::solana {

/// `result` is i32 or i64.
Product call_routines(const PackedLayout& layout, DType result);

}  // namespace hardtack::solana
