#include "eval/contraction.h"

#include <algorithm>
#include <numeric>

#include "eval/elementwise.h"
#include "eval/movement.h"

namespace hardtack::eval {
namespace {

template <typename T>
T dot(const T* a, const T* b, std::int64_t length) {
  // Separate partial sums let the compiler vectorise without reordering any of them.
  constexpr int lanes = 8;
  T partial[lanes] = {};
  std::int64_t i = 0;
  for (; i + lanes <= length; i += lanes) {
    for (int lane = 0; lane < lanes; ++lane) partial[lane] += a[i + lane] * b[i + lane];
  }
  T sum = 0;
  for (int lane = 0; lane < lanes / 2; ++lane) sum += partial[lane] + partial[lane + lanes / 2];
  for (; i < length; ++i) sum += a[i] * b[i];
  return sum;
}

/// A row of the input, and the row of the result that it adds to.
struct RowPair {
  std::int64_t input;
  std::int64_t output;
};

/// Both primitives multiply rows of an input [..., groups * depth] by one of a stack of matrices
/// [..., columns, depth], and add the products to rows of the result [..., columns].
class Contraction {
 public:
  Contraction(const Tensor& input, const Tensor& matrices, std::int64_t groups, DType type,
              const Extents& extents)
      : type_(type),
        input_(cast(cast(input, type), sum_type())),
        matrices_(cast(cast(matrices, type), sum_type())),
        sums_(sum_type(), extents),
        groups_(groups) {
    HT_ASSERT(input.extents().back() == groups * matrices.extents().back());
  }

  void add(std::int64_t matrix, std::span<const RowPair> rows) {
    // A few rows at a time, so that they stay in the cache while the matrix goes by.
    constexpr std::size_t block = 16;
    for (std::size_t first = 0; first < rows.size(); first += block) {
      const auto some = rows.subspan(first, std::min(block, rows.size() - first));
      is_float(type_) ? add_products<double>(matrix, some)
                      : add_products<std::uint64_t>(matrix, some);
    }
  }

  Tensor result() const { return cast(sums_, type_); }

 private:
  DType sum_type() const { return is_float(type_) ? DType::f64 : DType::u64; }

  template <typename T>
  void add_products(std::int64_t matrix, std::span<const RowPair> rows) {
    const std::int64_t columns = sums_.extents().back();
    const std::int64_t depth = matrices_.extents().back();
    const T* const input = input_.elements<T>().data();
    const T* const weights = matrices_.elements<T>().data() + matrix * columns * depth;
    T* const sums = sums_.mutable_elements<T>().data();
    for (std::int64_t column = 0; column < columns; ++column) {
      const std::int64_t group = column / (columns / groups_);
      for (const RowPair& row : rows) {
        sums[row.output * columns + column] +=
            dot(input + (row.input * groups_ + group) * depth, weights + column * depth, depth);
      }
    }
  }

  DType type_;
  Tensor input_;
  Tensor matrices_;
  Tensor sums_;
  std::int64_t groups_;
};

Axes all_axes(const Tensor& x) {
  Axes axes(x.rank());
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

/// The pixels that one cell of the window joins. Cells and pixels are numbered in row-major order.
std::vector<RowPair> pixels_of_cell(std::int64_t cell, std::span<const FixedWindow> windows,
                                    const Extents& input, const Extents& output) {
  Extents position(windows.size());
  for (std::size_t axis = windows.size(); axis-- > 0;) {
    position[axis] = cell % windows[axis].size;
    cell /= windows[axis].size;
  }

  std::vector<RowPair> pairs(input[0]);
  for (std::int64_t image = 0; image < input[0]; ++image) pairs[image] = {image, image};
  for (std::size_t axis = 0; axis < windows.size(); ++axis) {
    const std::int64_t inputs = input[axis + 1];
    const std::int64_t outputs = output[axis + 1];
    std::vector<RowPair> finer;
    for (const RowPair& pair : pairs) {
      for (std::int64_t i = 0; i < outputs; ++i) {
        if (const auto source = windows[axis].input_at(i, position[axis], inputs)) {
          finer.push_back({pair.input * inputs + *source, pair.output * outputs + i});
        }
      }
    }
    pairs = std::move(finer);
  }
  return pairs;
}

}  // namespace

Tensor matmul(const Tensor& a, const Tensor& b, DType type, const Extents& extents) {
  if (element_count(extents) == 0) return {type, extents};
  Axes swapped = all_axes(b);
  std::swap(swapped[b.rank() - 2], swapped[b.rank() - 1]);
  Contraction contraction(a, transpose(b, swapped), 1, type, extents);

  const AxisSplit split(extents, a.rank() - 2);
  std::vector<RowPair> rows(split.size);
  for (std::int64_t batch = 0; batch < split.outer; ++batch) {
    for (std::int64_t i = 0; i < split.size; ++i) {
      rows[i] = {batch * split.size + i, batch * split.size + i};
    }
    contraction.add(batch, rows);
  }
  return contraction.result();
}

Tensor conv(const Tensor& x, const Tensor& weights, std::span<const FixedWindow> windows,
            std::int64_t groups, DType type, const Extents& extents) {
  if (element_count(extents) == 0) return {type, extents};
  Axes window_first = all_axes(weights);
  std::rotate(window_first.begin(), window_first.begin() + 2, window_first.end());
  Contraction contraction(x, transpose(weights, window_first), groups, type, extents);

  const std::int64_t cells = AxisSplit(weights.extents(), 1).inner;
  for (std::int64_t cell = 0; cell < cells; ++cell) {
    contraction.add(cell, pixels_of_cell(cell, windows, x.extents(), extents));
  }
  return contraction.result();
}

}  // namespace hardtack::eval
