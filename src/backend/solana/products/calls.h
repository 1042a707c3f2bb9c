// The C that calls each routine.
#pragma once

#include "backend/solana/products.h"
#include "backend/solana/products/layout.h"

namespace hardtack::solana {

/// Of runtime/solana/kernels/packed.h. `result` is i32 or i64.
Product call_packed(const PackedLayout& layout, DType result);

/// A tile of runtime/solana/kernels/matmul.h has the whole depth.
inline constexpr std::int64_t deepest_matmul = 2048;

/// Of runtime/solana/kernels/matmul.h, for the geometry of an op::MatMul.
Product call_matmul(const Geometry& geometry, DType result);

}  // namespace hardtack::solana
