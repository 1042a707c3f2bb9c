// Data is channels-first: [n, c, space...].
#pragma once

#include "ops/builder.h"

namespace hardtack {

/// A vector with an element for each channel of `x`, ready to be broadcast against it.
Value per_channel(Builder& b, Value vector, Value x);

/// x * scale + bias, both of which broadcast to `x`. `bias` may be empty.
Value scale_and_shift(Builder& b, Value x, Value scale, Value bias);

/// The mean of the squared distances from `mean`.
Value variance_about(Builder& b, Value x, Value mean, const Axes& axes);

/// The statistics, the scale and the bias all broadcast to `x`.
Value batch_normalize(Builder& b, Value x, Value mean, Value variance, Value scale, Value bias,
                      double epsilon);

/// Normalises each of `groups` runs of channels, together with all of space.
Value group_normalize(Builder& b, Value x, std::int64_t groups, double epsilon);

/// x / sqrt(mean(x^2) + epsilon)
Value rms_normalize(Builder& b, Value x, const Axes& axes, double epsilon);

/// x / (bias + alpha * mean of x^2 over `size` neighbouring channels)^beta
Value local_response_normalize(Builder& b, Value x, std::int64_t size, double alpha, double beta,
                               double bias);

Value log_softmax(Builder& b, Value x, const Axes& axes);

}  // namespace hardtack
