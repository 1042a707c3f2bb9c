// How a routine of any back end finds its operands: as strides, through their views.
#pragma once

#include <optional>

#include "backend/lowering/launcher.h"
#include "kernel/index.h"

namespace hardtack::lowering {

/// A node's result, seen as a batch of matrices.
struct Matrices {
  Dim batches = 1;
  Dim batch;
  Dim row;
  Dim column;
  kernel::Index batch_index;  ///< Along the axes of the batch, in terms of `batch`.
  kernel::Index index;        ///< Into the result, in terms of `batch`, `row` and `column`.

  const Dim& rows() const { return *row.as_atom()->extent; }
};

/// Takes the last axis for columns, `row_axes` before it for rows and the rest for the batch.
Matrices as_matrices(const Shape& shape, int row_axes);

/// Elements in memory. Strides count elements, and that of an axis of size 1 may be anything.
struct Strided {
  Address start;
  Shape strides;
};

/// With a stride for each axis, if the value's views allow that.
std::optional<Strided> find_strides(Launcher& launcher, Value value);

/// One matrix of a batch, whose rows go through `row_axes` axes: two strides, if they serve.
std::optional<Strided> find_matrix(Launcher& launcher, Value value, const kernel::Index& batch,
                                   int row_axes);

/// The same, of a dense copy if they do not.
Strided matrix_of(Launcher& launcher, Value value, const kernel::Index& batch, int row_axes);

/// How many axes of `a` make the rows of its product with one matrix. The batch is just more rows
/// if they are evenly spaced.
int count_row_axes(Launcher& launcher, Value a);

/// The constant behind the second operand of a convolution or a matrix product, if a routine can
/// pack it: for a product, it must be one matrix.
std::optional<Value> packed_weights(const Node& node, const Constants& constants);

/// Whether strides alone reach an operand through its views: all of a convolution's, and each
/// matrix of any other node's.
bool is_strided(const Node& node, Value operand, const Constants& constants);

}  // namespace hardtack::lowering
