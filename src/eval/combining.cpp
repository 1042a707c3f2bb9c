#include "eval/combining.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "eval/elementwise.h"
#include "eval/movement.h"

namespace hardtack::eval {
namespace {

/// Folds rows of one tensor into rows of another. Without a function, it overwrites them.
class RowCombiner {
 public:
  RowCombiner(std::optional<ScalarOp> combine, const Tensor& source, Tensor& target,
              std::int64_t row_length)
      : function_(combine ? row_function(*combine, source.dtype()) : nullptr),
        source_(source.bytes().data()),
        target_(target.mutable_bytes().data()),
        row_length_(row_length),
        row_bytes_(row_length * size_of(source.dtype())) {}

  void operator()(std::int64_t source_row, std::int64_t target_row) const {
    const std::byte* const from = source_ + source_row * row_bytes_;
    std::byte* const to = target_ + target_row * row_bytes_;
    if (function_ != nullptr) {
      function_(to, from, to, row_length_);
    } else {
      std::memcpy(to, from, row_bytes_);
    }
  }

 private:
  RowFunction function_;
  const std::byte* source_;
  std::byte* target_;
  std::int64_t row_length_;
  std::size_t row_bytes_;
};

Tensor accumulable(const Tensor& x) { return cast(x, accumulator_type(x.dtype())); }

Tensor reduce_along(ScalarOp combine, const Tensor& identity, const Tensor& x, int axis,
                    const FixedWindow& window, std::int64_t outputs) {
  Extents extents = x.extents();
  extents[axis] = outputs;
  Tensor result = filled(identity, extents);
  if (result.size() == 0) return result;
  const AxisSplit split(x.extents(), axis);
  const RowCombiner combine_rows(combine, x, result, split.inner);
  for (std::int64_t outer = 0; outer < split.outer; ++outer) {
    for (std::int64_t output = 0; output < outputs; ++output) {
      for (std::int64_t cell = 0; cell < window.size; ++cell) {
        if (const auto input = window.input_at(output, cell, split.size)) {
          combine_rows(outer * split.size + *input, outer * outputs + output);
        }
      }
    }
  }
  return result;
}

}  // namespace

Tensor reduce(ScalarOp combine, const Tensor& x, const Axes& axes) {
  const Tensor identity = accumulable(identity_of(combine, x.dtype()));
  Tensor result = accumulable(x);
  for (const int axis : axes) {
    const FixedWindow everything{x.extents()[axis], 1, 1, 0};
    result = reduce_along(combine, identity, result, axis, everything, 1);
  }
  return cast(result, x.dtype());
}

// A window is a box, so it can be reduced one axis at a time.
Tensor window_reduce(ScalarOp combine, const Tensor& x, std::span<const FixedWindow> windows,
                     const Extents& extents) {
  const Tensor identity = accumulable(identity_of(combine, x.dtype()));
  Tensor result = accumulable(x);
  for (int axis = 0; axis < x.rank(); ++axis) {
    const FixedWindow& window = windows[axis];
    const bool changes_nothing = window.size == 1 && window.stride == 1 && window.padding == 0 &&
                                 extents[axis] == x.extents()[axis];
    if (changes_nothing) continue;
    result = reduce_along(combine, identity, result, axis, window, extents[axis]);
  }
  return cast(result, x.dtype());
}

Tensor prefix_scan(ScalarOp combine, const Tensor& x, int axis) {
  if (x.size() == 0) return x;
  Tensor result = copy_of(accumulable(x));
  const AxisSplit split(x.extents(), axis);
  const RowCombiner combine_rows(combine, result, result, split.inner);
  for (std::int64_t outer = 0; outer < split.outer; ++outer) {
    const std::int64_t first = outer * split.size;
    for (std::int64_t i = 1; i < split.size; ++i) combine_rows(first + i - 1, first + i);
  }
  return cast(result, x.dtype());
}

Tensor scatter(const Tensor& x, const Tensor& indices, const Tensor& updates,
               std::optional<ScalarOp> combine) {
  if (x.size() == 0) return x;
  // The order is fixed, so floats round at each step, as they do in a back end.
  const DType type = combine ? working_type(x.dtype()) : x.dtype();
  const Tensor source = cast(updates, type);
  Tensor result = copy_of(cast(x, type));
  const AxisSplit split(x.extents(), 0);
  HT_ASSERT(updates.size() == indices.size() * split.inner);
  const RowCombiner combine_rows(combine, source, result, split.inner);
  std::int64_t update = 0;
  for (const std::int64_t index : indices.elements<std::int64_t>()) {
    combine_rows(update++, std::clamp<std::int64_t>(index, 0, split.size - 1));
  }
  return cast(result, x.dtype());
}

Tensor sort(const Tensor& keys) {
  Tensor result(DType::i64, keys.extents());
  const std::int64_t length = keys.extents().back();
  for (std::int64_t first = 0; first < keys.size(); first += length) {
    const auto row = keys.elements<std::int64_t>().subspan(first, length);
    const auto order = result.mutable_elements<std::int64_t>().subspan(first, length);
    std::iota(order.begin(), order.end(), std::int64_t{0});
    std::stable_sort(order.begin(), order.end(),
                     [&](std::int64_t a, std::int64_t b) { return row[a] < row[b]; });
  }
  return result;
}

}  // namespace hardtack::eval
