#pragma once

#include <cstdint>
#include <string_view>

#include "ir/dtype.h"
#include "ir/tensor.h"

namespace hardtack {

/// Operations on single elements, with one meaning in the evaluator and in every back end.
/// Integers wrap. All operands have one type, except for the condition of `select`.
enum class ScalarOp : std::uint8_t {
  // Of numbers.
  neg,
  abs,
  add,
  sub,
  mul,
  div,  ///< Integers truncate; x / 0 is 0, and INT_MIN / -1 is INT_MIN.
  rem,  ///< Has the sign of the dividend, as in C. For integers, x % 0 and INT_MIN % -1 are 0.
  pow,  ///< For integers, a negative power is 1 / x^-n, truncated, and 0 if x is 0.
  min,  ///< NaN if either operand is.
  max,
  // Of floats.
  floor,
  ceil,
  round,  ///< Ties go to even.
  sqrt,
  exp,
  expm1,
  log,
  log1p,
  sin,
  cos,
  atan,
  tanh,
  erf,
  sigmoid,
  // Of integers and bools.
  bit_not,
  bit_and,
  bit_or,
  bit_xor,
  // Of integers. A count that is negative, or the width or more, shifts every bit out.
  shift_left,
  shift_right,  ///< Arithmetic if the type is signed.
  // Of any type that has arithmetic, giving bool.
  equal,
  less,
  less_equal,
  /// select(condition, if_true, if_false), of any type.
  select,
};

std::string_view to_string(ScalarOp op);
int arity(ScalarOp op);
bool accepts(ScalarOp op, DType operand);
DType result_type(ScalarOp op, DType operand);
bool is_comparison(ScalarOp op);
/// Whether it costs many times more than an addition.
bool is_costly(ScalarOp op);

/// The scalar that a reduction by `op` starts from: for add, mul, min, max, bit_and and bit_or.
Tensor identity_of(ScalarOp op, DType dtype);

}  // namespace hardtack
