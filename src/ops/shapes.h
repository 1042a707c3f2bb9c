// Axes, sizes, and the operators that only rearrange them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ops/builder.h"
#include "ops/lists.h"

namespace hardtack {

/// The most that an axis may be when only an input's shape or data decides it.
inline constexpr std::int64_t max_axis_size = 0x7fffffff;
/// A position beyond any axis that fits in memory, yet small enough for sums not to overflow.
inline constexpr std::int64_t max_offset = std::int64_t{1} << 48;

/// A negative axis counts from the end. These throw UserError for an axis that does not exist or
/// is listed twice.
int normalize_axis(std::int64_t axis, int rank);
Axes normalize_axes(std::span<const std::int64_t> axes, int rank);

/// first, first + 1, ... end - 1.
Axes axis_range(int first, int end);

/// The sizes of the axes from `first` up to `end`.
Shape sub_shape(const Shape& shape, int first, int end);

/// Of channels-last data: all but the first axis and the last.
Shape space_of(const Shape& image);
/// All but the last two axes.
Shape batch_of(const Shape& matrices);

/// These throw UserError, calling the value `name`, unless it has such a rank.
Value expect_rank(Value x, int rank, std::string_view name);
Value expect_min_rank(Value x, int rank, std::string_view name);

/// A tensor of one element, at rank 0.
Value to_scalar(Builder& b, Value x);

/// A vector that lies along `axis` of a tensor of that rank, ready to be broadcast.
Value along_axis(Builder& b, Value vector, int axis, int rank);

/// A dimension as a scalar of any type.
Value dim_as(Builder& b, const Dim& dim, DType dtype);

/// The elements of an integer vector of fixed length, as i64 scalars.
Values split_integers(Builder& b, Value vector);

/// An integer of one element as a dimension. The run ends if it is negative.
Dim to_size(Builder& b, Value scalar, const std::string& label);
Shape to_sizes(Builder& b, Value vector, const std::string& label);

/// An integer of one element as a dimension of either sign, clamped to max_offset.
Dim to_offset(Builder& b, Value scalar, const std::string& label);

/// 1 if it is negative, else 0.
Dim is_negative(const Dim& dim);

/// Reshapes to the sizes in a vector. One may be -1, which stands for what is left over. If
/// `zero_copies`, 0 stands for the size that `x` has at that axis.
Value reshape_to(Builder& b, Value x, Value sizes, bool zero_copies);

/// Repeats each axis as a whole.
Value tile(Builder& b, Value x, const Shape& repeats);

/// Repeats each element along an axis.
Value repeat_each(Builder& b, Value x, int axis, const Dim& times);

/// Between [n, c * block * block, h, w] and [n, c, h * block, w * block]. If `channel_major`, the
/// depth is ordered (c, row, column), and otherwise (row, column, c).
Value depth_to_space(Builder& b, Value x, std::int64_t block, bool channel_major);
Value space_to_depth(Builder& b, Value x, std::int64_t block, bool channel_major);

}  // namespace hardtack
