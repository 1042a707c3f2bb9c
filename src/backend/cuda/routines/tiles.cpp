#include "backend/cuda/routines/tiles.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "backend/cuda/routines/product.h"
#include "support/rounding.h"

namespace hardtack::cuda {
namespace {

/// Each with the longest step of which two fit in 48 kB of shared memory. The narrow ones serve
/// groups and thin layers, and the small ones fill a large GPU with a small product.
constexpr ProductTile tiles[] = {{128, 64, 4}, {64, 64, 8},  {128, 32, 8}, {128, 16, 8},
                                 {32, 32, 16}, {16, 32, 16}, {16, 16, 32}};

constexpr int most_warps = 8;
constexpr int largest_warp_side = 32;
/// Tensor cores go 16 halves along the depth at a time.
constexpr int pieces_of_a_fragment = 2;

// Round figures for one multiprocessor, from NVIDIA's descriptions of its hardware. None has been
// fitted to a measurement.
constexpr double load_latency = 500;  // Cycles.
constexpr double step_overhead = 64;  // Cycles, for addresses and the barrier.
constexpr double global_bytes_a_cycle = 32;
constexpr double shared_bytes_a_cycle = 128;
constexpr double results_a_cycle = 8;
constexpr double plain_multiplications_a_cycle = 64;
constexpr double tensor_multiplications_a_cycle = 512;
constexpr int resident_threads = 768;

int warp_rows(const ProductTile& tile) { return std::min(tile.rows, largest_warp_side); }
int warp_columns(const ProductTile& tile) { return std::min(tile.columns, largest_warp_side); }

int warps_of_a_slice(const ProductTile& tile) {
  return (tile.rows / warp_rows(tile)) * (tile.columns / warp_columns(tile));
}

/// Of the busiest multiprocessor. Blocks that it holds at once wait for memory at the same time.
double estimate_cycles(const ProductTile& tile, const ProductSizes& sizes, const Gpu& gpu) {
  const auto count = [](std::int64_t size, std::int64_t part) {
    return static_cast<double>(divide_up(std::max<std::int64_t>(size, 1), part));
  };
  const double blocks = std::ceil(count(sizes.batches, 1) * count(sizes.rows, tile.rows) *
                                  count(sizes.columns, tile.columns) / gpu.multiprocessors);
  const std::int64_t step = tile.pieces * piece_length(sizes.dtype);
  const double steps = count(sizes.depth, step);
  const double results = tile.rows * tile.columns;

  const bool on_tensor_cores = sizes.dtype == DType::f16 && gpu.has_tensor_cores();
  const double multiplying =
      results * static_cast<double>(step) /
      (on_tensor_cores ? tensor_multiplications_a_cycle : plain_multiplications_a_cycle);
  const auto line_bytes = static_cast<double>(tile.pieces * vector_bytes);
  const double loading = (tile.rows + tile.columns) * line_bytes / global_bytes_a_cycle;
  // Fragments read each byte once, but the lanes of a plain product read many of the same.
  const int lines_read = warps_of_a_slice(tile) * (warp_rows(tile) + warp_columns(tile));
  const double reading = (on_tensor_cores ? 1 : 3) * lines_read * line_bytes / shared_bytes_a_cycle;
  const double finishing = results / results_a_cycle +
                           2 * tile.slices() * results * sizeof(float) / shared_bytes_a_cycle;

  const double waves = std::ceil(blocks * tile.threads() / resident_threads);
  return waves * (steps + 1) * load_latency +
         blocks * (steps * (step_overhead + multiplying + loading + reading) + finishing);
}

}  // namespace

int ProductTile::slices() const {
  return std::min(most_warps / warps_of_a_slice(*this), pieces / pieces_of_a_fragment);
}

int ProductTile::threads() const { return warp_size * warps_of_a_slice(*this) * slices(); }

ProductTile choose_tile(const ProductSizes& sizes, const Gpu& gpu) {
  ProductTile best;
  double least = std::numeric_limits<double>::infinity();
  for (ProductTile tile : tiles) {
    for (; tile.pieces >= pieces_of_a_fragment; tile.pieces /= 2) {
      const double cycles = estimate_cycles(tile, sizes, gpu);
      if (cycles < least) {
        least = cycles;
        best = tile;
      }
    }
  }
  return best;
}

}  // namespace hardtack::cuda
