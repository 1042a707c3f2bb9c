// Which tile of runtime/cuda/kernels/product.h suits a product.
#pragma once

#include <cstdint>

#include "ir/dtype.h"
#include "target/target.h"

namespace hardtack::cuda {

/// The part of a product that one block computes: ht_tile.
struct ProductTile {
  static constexpr int warp_size = 32;

  int rows = 0;
  int columns = 0;
  int pieces = 0;  ///< How far along the depth one step goes, in 16 bytes.

  /// How many warps share each result, by taking turns along the depth.
  int slices() const;
  int threads() const;
};

struct ProductSizes {
  std::int64_t batches = 1;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t depth = 0;
  DType dtype = DType::f32;
};

/// Any tile is right for any sizes. This one should be the fastest for these.
ProductTile choose_tile(const ProductSizes& sizes, const Gpu& gpu);

}  // namespace hardtack::cuda
