// How a kernel runs on a GPU.
//
// Its outer parallel loops become rows, and each row has a team of threads. All of a team compute
// the row's plain statements, and they share out the turns of its loops. So an elementwise kernel
// has teams of one, and a softmax has a warp for each row.
#pragma once

#include "kernel/kernel.h"

namespace hardtack::kernel {

struct GpuSize {
  int multiprocessors = 1;
  int largest_block = 1024;
};

struct Deal {
  /// How many of the parallel loops make the rows.
  std::size_t depth = 0;
  /// Teams for each row. Each repeats the row's reductions, and writes a part of its results.
  int parts = 1;
  Team team;
  int threads = warp_size;  ///< In a block.
};

/// For a kernel that is scalar and serial, and whose long sums have not been split.
Deal choose_deal(const Kernel& kernel, const GpuSize& gpu);

struct Grid {
  /// None where there is nothing to write.
  Dim blocks;
  /// The symbols for a block's place in the grid, and a thread's in the block.
  Dim block;
  Dim thread;
};

/// Makes the kernel what one thread does.
Grid deal_to_threads(Kernel& kernel, const Deal& deal);

/// Has a thread that makes several short passes over a row load all that they need first, and once.
/// It then waits for memory once rather than in every turn. nvcc does not do this itself, because a
/// division or a barrier ends what it can reorder.
void preload_rows(Kernel& kernel, const Deal& deal);

/// Whether 32 bits provably hold every index of a kernel, and every step on the way to one.
bool has_narrow_indices(const Kernel& kernel);

}  // namespace hardtack::kernel
