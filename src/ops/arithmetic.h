// Element-by-element functions that are not primitives. Operands broadcast.
#pragma once

#include "ops/builder.h"

namespace hardtack {

/// Throws UserError unless `x` is a float.
Value expect_float(Value x);

/// x * factor. An integer takes only a whole factor.
Value scale(Builder& b, Value x, double factor);
Value square(Builder& b, Value x);
Value sign(Builder& b, Value x);

/// Either bound may be empty. If they cross, `high` wins.
Value clip(Builder& b, Value x, Value low, Value high);

/// The remainder that has the sign of the divisor.
Value floor_mod(Builder& b, Value x, Value divisor);

/// Has the type of the base. The exponent may have any type.
Value power(Builder& b, Value base, Value exponent);

Value logical_not(Builder& b, Value x);
Value logical_and(Builder& b, Value x, Value y);
Value is_nan(Builder& b, Value x);

Value tan(Builder& b, Value x);
Value asin(Builder& b, Value x);
Value acos(Builder& b, Value x);
Value sinh(Builder& b, Value x);
Value cosh(Builder& b, Value x);
Value asinh(Builder& b, Value x);
Value acosh(Builder& b, Value x);
Value atanh(Builder& b, Value x);

}  // namespace hardtack
