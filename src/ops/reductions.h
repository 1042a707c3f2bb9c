// Reduced axes are listed in rising order, and stay with size 1.
#pragma once

#include "ops/builder.h"

namespace hardtack {

Value reduce_sum(Builder& b, Value x, const Axes& axes);
/// `extreme` is min or max. Bools are ordered too.
Value reduce_extreme(Builder& b, ScalarOp extreme, Value x, const Axes& axes);
Value reduce_mean(Builder& b, Value x, const Axes& axes);
/// (sum of |x|^p)^(1/p)
Value reduce_norm(Builder& b, Value x, const Axes& axes, std::int64_t p);
Value reduce_log_sum_exp(Builder& b, Value x, const Axes& axes);

/// The two halves of a p-norm, for sums of other kinds to stand between: |x|^p, and x^(1/p).
Value norm_terms(Builder& b, Value x, std::int64_t p);
Value norm_root(Builder& b, Value sum, std::int64_t p);

/// The i64 position of the first or the last extreme. As in NumPy, NaN is the most extreme.
Value arg_extreme(Builder& b, ScalarOp extreme, Value x, int axis, bool last);

/// A running sum or product. If `exclusive`, an element is not part of its own result.
Value accumulate(Builder& b, ScalarOp combine, Value x, int axis, bool exclusive, bool backwards);

/// The logarithm of the running sum of exp(x), which does not overflow where that sum would.
Value accumulate_log_sum_exp(Builder& b, Value x, int axis);

}  // namespace hardtack
