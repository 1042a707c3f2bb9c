#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "ir/scalar_op.h"
#include "ir/tensor.h"

namespace hardtack::eval {

Tensor cast(const Tensor& x, DType to);
Tensor bitcast(const Tensor& x, DType to);
Tensor apply(ScalarOp function, std::span<const Tensor> operands);

/// The one of f32, f64, i64 and u64 in which a type's arithmetic is done. It holds every value.
DType working_type(DType type);
/// The same, except that all floats accumulate in f64.
DType accumulator_type(DType type);

/// Applies a function to `count` adjacent elements. `result` may be `a`.
using RowFunction = void (*)(const std::byte* a, const std::byte* b, std::byte* result,
                             std::int64_t count);

/// For a function of one or two operands of a working type.
RowFunction row_function(ScalarOp function, DType working);

}  // namespace hardtack::eval
