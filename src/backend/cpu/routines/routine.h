// Heavy kernels are hand-written C, in runtime/kernels/. This is where the back end describes a
// problem and is told which routine solves it, in how many tiles, with its weights packed how.
// Data is f32 unless a function says otherwise, and strides count elements.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "backend/lowering/packing.h"
#include "ir/op.h"
#include "target/target.h"

namespace hardtack::cpu {

/// How far it is, in a routine's order, from a result to one that comes a little later.
struct Lookahead {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
};

/// Tiles that go through the rows of the result in order: each block of `rows` is the next `tiles`.
struct RowBlocks {
  Dim rows;
  Dim tiles;
  bool are_lines = false;  ///< Whether a block is one line of an image.
};

/// The generated code for a routine `f` is
///
///     const f_problem problem = {.operand = pointer, ..., .field = value, ...};
///     f(&problem, begin, end, scratch, epilogue, epilogue_args);
struct Routine {
  std::string function;  ///< "ht_matmul"
  std::string header;    ///< "kernels/matmul.h"
  /// The names of the problem's pointers, in the order that the choose_ function documents.
  std::vector<std::string> operands;
  std::vector<std::pair<std::string, Dim>> sizes;
  std::vector<std::pair<std::string, float>> factors;
  Dim tiles;
  std::optional<RowBlocks> row_blocks;  ///< If it may run as one stage of several: see bands.h.
  Dim scratch_bytes;  ///< For each thread. It arrives aligned to 64, holding anything.
  /// For the second operand, if that is constant and the routine wants it packed.
  std::optional<Packing> packing;
  /// If there is one, the epilogue prefetches what it will then read and write.
  std::optional<Lookahead> lookahead;
};

struct MatrixStrides {
  Dim row;
  Dim column;
};

/// a [rows, depth] times b [depth, columns]. The back end loops over any batch.
struct MatMulProblem {
  Dim rows;
  Dim columns;
  Dim depth;
  MatrixStrides a;
  /// Absent if b is constant. It is then handed to the packing as a dense [depth, columns].
  std::optional<MatrixStrides> b;
};

/// Operands: a, b. The epilogue's row and column are those of the product.
Routine choose_matmul(const MatMulProblem& problem, const Target& target);

/// op::Conv over two axes of space, with constant weights [filters, channels / groups, h, w].
struct ConvProblem {
  Dim batch;
  Dim height;
  Dim width;
  std::int64_t channels = 0;
  Dim out_height;
  Dim out_width;
  std::int64_t filters = 0;
  std::int64_t groups = 1;
  Window vertical;
  Window horizontal;
  Shape input_strides;  ///< Of batch, height, width and channel.
};

/// Operands: input, weights. The epilogue's row counts output pixels through the whole batch, and
/// its column is the filter. Gives nothing only if the input is not dense and it should be.
std::optional<Routine> choose_conv(const ConvProblem& problem, const Target& target);

/// One head of the attention composite. The back end loops over batch and heads.
struct AttentionProblem {
  Dim queries;
  Dim keys;
  Dim depth;
  Dim width;
  float scale = 1;
  MatrixStrides q;
  MatrixStrides k;
  MatrixStrides v;
  std::optional<MatrixStrides> bias;
  bool zeroes_nan_rows = false;
  float mask_limit = 0;
};

/// Operands: q, k, v, and bias if there is one. The epilogue's row is the query.
Routine choose_attention(const AttentionProblem& problem, const Target& target);

}  // namespace hardtack::cpu
