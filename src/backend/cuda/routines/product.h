// What matrix products and convolutions have in common. Each multiplies every line of one operand
// by every line of another, and differs only in the loaders of cuda/kernels/lines.h that it uses.
#pragma once

#include "backend/cuda/routines/routine.h"

namespace hardtack::cuda {

/// An operand of a product: its rows or its columns, each of which runs along the depth.
struct Lines {
  std::string loader;  ///< Its type in CUDA.
  lowering::Address start;
  std::vector<std::pair<std::string, Dim>> sizes;
  bool has_adjacent_lines = false;  ///< Whether it is read across its lines, and not along them.
  bool needs_few_registers = false;
};

struct Product {
  std::string kind;  ///< Of its tiled kernel.
  lowering::Matrices result;
  DType dtype;  ///< Of both operands.
  Dim depth;
  Lines a;
  Lines b;
};

/// How many elements a thread loads at once.
std::int64_t piece_length(DType dtype);

/// The name of an ht_access.
std::string_view loader_access(bool whole_pieces, bool across);

/// Lines whose elements are evenly spaced.
Lines strided_lines(const lowering::Address& start, const Dim& line_stride, const Dim& depth_stride,
                    const Dim& depth, DType dtype, const plan::Program& program);

/// Constant weights, stored as aligned lines that end in zeros. They are first seen as an array of
/// `extents`, whose axes `order` puts in the order of the line and then the depth. The loader
/// starts at `first_line`.
Lines packed_lines(Value weights, const Extents& extents, const Axes& order, const Dim& first_line,
                   lowering::Launcher& launcher);

/// A kernel for few rows, a tiled one, or both if the number of rows is open.
std::vector<RoutineCall> plan_product(const Product& product, const Gpu& gpu);

}  // namespace hardtack::cuda
