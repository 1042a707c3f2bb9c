/* The tiled product, which serves matrices and, through its loaders, convolutions.
 *
 * A block computes one tile, in steps along the depth. While it multiplies one step from shared
 * memory, the next is on its way into registers. A tile with too few results to occupy the block is
 * computed by several slices of warps, each over a part of every step. Their sums meet in shared
 * memory, in a fixed order. */
#ifndef HT_CUDA_KERNELS_PRODUCT_H
#define HT_CUDA_KERNELS_PRODUCT_H

#include "cuda/kernels/lines.h"
#include "cuda/kernels/warp_product.h"

template <int tile_rows, int tile_columns, int step_pieces, int depth_slices>
struct ht_tile {
  static constexpr int rows = tile_rows;
  static constexpr int columns = tile_columns;
  static constexpr int pieces = step_pieces;
  static constexpr int slices = depth_slices;

  static constexpr int warp_rows = rows < 32 ? rows : 32;
  static constexpr int warp_columns = columns < 32 ? columns : 32;
  static constexpr int warps_across = columns / warp_columns;
  static constexpr int warps_of_slice = rows / warp_rows * warps_across;
  static constexpr int threads = ht_warp_size * warps_of_slice * slices;
  static_assert(pieces % (2 * slices) == 0, "a warp takes two pieces at a time");

  /* The padding spreads lines over the banks. */
  static constexpr int pitch = pieces + 1;
  static constexpr int sums_pitch = columns + 8;

  union alignas(32) memory {
    uint4 steps[2][(rows + columns) * pitch]; /* The lines of a, and then those of b. */
    float sums[slices][rows * sums_pitch];
  };
};

/* The pieces that one thread carries to shared memory in each step, of `lines` lines. */
template <typename Tile, int lines, typename Loader>
struct ht_carrier {
  static constexpr int total = lines * Tile::pieces;
  static constexpr int count = (total + Tile::threads - 1) / Tile::threads;
  static constexpr bool goes_across = Loader::access == ht_across_lines;

  typename Loader::position positions[count];
  uint4 pieces[count];

  /* Written so that the compiler sees what all of a thread's pieces have in common. */
  static __device__ __forceinline__ int line(int i) {
    if (!goes_across) return threadIdx.x / Tile::pieces + i * (Tile::threads / Tile::pieces);
    return threadIdx.x % lines;
  }

  static __device__ __forceinline__ int piece(int i) {
    if (!goes_across) return threadIdx.x % Tile::pieces;
    return threadIdx.x / lines + i * (Tile::threads / lines);
  }

  static __device__ __forceinline__ bool has_work() {
    return total >= Tile::threads || (int)threadIdx.x < total;
  }

  /* Lines beyond the last repeat it. Their results are never stored. */
  __device__ __forceinline__ ht_carrier(const Loader& loader, ht_index first, ht_index end)
      : pieces() {
#pragma unroll
    for (int i = 0; i < count; ++i) positions[i] = loader.line(ht_min(first + line(i), end - 1));
  }

  __device__ __forceinline__ void fetch(const Loader& loader, ht_index k) {
    if (!has_work()) return;
#pragma unroll
    for (int i = 0; i < count; ++i) {
      pieces[i] =
          loader.load(positions[i], k + piece(i) * ht_piece<typename Loader::element>::length);
    }
  }

  __device__ __forceinline__ void deliver(uint4* to) const {
    if (!has_work()) return;
#pragma unroll
    for (int i = 0; i < count; ++i) to[line(i) * Tile::pitch + piece(i)] = pieces[i];
  }
};

/* Leaves each slice's sums in shared memory. */
template <typename Tile, typename A, typename B>
HT_DEVICE void ht_multiply_tile(const ht_product_problem<A, B>& problem, ht_index first_row,
                                ht_index first_column, typename Tile::memory& shared) {
  typedef typename A::element T;
  constexpr int step = Tile::pieces * ht_piece<T>::length;
  const int warp = threadIdx.x / ht_warp_size;
  const int slice = warp / Tile::warps_of_slice;
  const int row = warp % Tile::warps_of_slice / Tile::warps_across * Tile::warp_rows;
  const int column = warp % Tile::warps_across * Tile::warp_columns;

  ht_carrier<Tile, Tile::rows, A> a(problem.a, first_row, problem.rows);
  ht_carrier<Tile, Tile::columns, B> b(problem.b, first_column, problem.columns);
  ht_warp_product<T, Tile::warp_rows, Tile::warp_columns, Tile::pitch> product;
  a.fetch(problem.a, 0);
  b.fetch(problem.b, 0);
  int turn = 0;
#pragma unroll 1
  for (ht_index k = 0; k < problem.depth; k += step, turn ^= 1) {
    uint4* const a_lines = shared.steps[turn];
    uint4* const b_lines = a_lines + Tile::rows * Tile::pitch;
    a.deliver(a_lines);
    b.deliver(b_lines);
    /* One barrier is enough: whoever has passed it is done with the other buffer. */
    __syncthreads();
    if (k + step < problem.depth) {
      a.fetch(problem.a, k + step);
      b.fetch(problem.b, k + step);
    }
#pragma unroll
    for (int i = 0; i < Tile::pieces / (2 * Tile::slices); ++i) {
      const int piece = 2 * (i * Tile::slices + slice);
      product.add(a_lines + row * Tile::pitch + piece, b_lines + column * Tile::pitch + piece);
    }
  }
  __syncthreads(); /* The sums take the place of the lines. */
  product.store(shared.sums[slice] + row * Tile::sums_pitch + column, Tile::sums_pitch);
  __syncthreads();
}

/* Adds up the slices. Neighbouring threads take results that are neighbours in memory. */
template <typename Tile, typename Epilogue>
HT_DEVICE void ht_finish_tile(const typename Tile::memory& shared, ht_index first_row,
                              ht_index first_column, int rows, int columns,
                              const Epilogue& epilogue) {
  constexpr bool goes_down = Epilogue::has_adjacent_rows;
  constexpr int width = goes_down ? Tile::rows : Tile::columns;
  constexpr int stride = Tile::threads / width;
  constexpr int count = Tile::rows * Tile::columns / Tile::threads;
  constexpr int together = count < 4 ? count : 4;

  const int inner = threadIdx.x % width;
  const int outer_end = goes_down ? columns : rows;
  if (inner >= (goes_down ? rows : columns)) return;
#pragma unroll 1
  for (int first = threadIdx.x / width; first < outer_end; first += together * stride) {
    decltype(epilogue.finish(0, 0, 0.0f)) results[together];
#pragma unroll
    for (int i = 0; i < together; ++i) {
      /* To repeat the first, where there are no more, spares a branch between the loads. */
      const int outer = first + i * stride < outer_end ? first + i * stride : first;
      const int row = goes_down ? inner : outer;
      const int column = goes_down ? outer : inner;
      float sum = shared.sums[0][row * Tile::sums_pitch + column];
#pragma unroll
      for (int slice = 1; slice < Tile::slices; ++slice) {
        sum += shared.sums[slice][row * Tile::sums_pitch + column];
      }
      results[i] = epilogue.finish(first_row + row, first_column + column, sum);
    }
#pragma unroll
    for (int i = 0; i < together; ++i) results[i].store();
  }
}

template <typename Tile, typename A, typename B, typename Epilogue>
HT_DEVICE void ht_product(const ht_product_problem<A, B>& problem, unsigned block,
                          const Epilogue& epilogue) {
  static_assert(Tile::threads % Tile::rows == 0 && Tile::threads % Tile::columns == 0 &&
                    Tile::threads % Tile::pieces == 0,
                "each thread keeps to one line or to one piece");
  __shared__ typename Tile::memory shared;

  /* Blocks that run together share their part of the larger operand, so that it is read once. */
  const unsigned down = (unsigned)ht_ceil_div(problem.rows, Tile::rows);
  const unsigned across = (unsigned)ht_ceil_div(problem.columns, Tile::columns);
  const bool is_wide = problem.rows < problem.columns;
  const ht_index first_row = (ht_index)(is_wide ? block % down : block / across) * Tile::rows;
  const ht_index first_column = (ht_index)(is_wide ? block / down : block % across) * Tile::columns;

  ht_multiply_tile<Tile>(problem, first_row, first_column, shared);
  ht_finish_tile<Tile>(shared, first_row, first_column,
                       (int)ht_min(problem.rows - first_row, Tile::rows),
                       (int)ht_min(problem.columns - first_column, Tile::columns), epilogue);
}

#endif
