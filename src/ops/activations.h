// Each of these passes NaN on, unless it compares with a threshold.
#pragma once

#include "ops/builder.h"

namespace hardtack {

Value relu(Builder& b, Value x);
/// The slope broadcasts to `x`.
Value leaky_relu(Builder& b, Value x, Value slope);
Value thresholded_relu(Builder& b, Value x, double threshold);
Value elu(Builder& b, Value x, double alpha);
Value celu(Builder& b, Value x, double alpha);
/// clip(slope * x + offset, 0, 1)
Value hard_sigmoid(Builder& b, Value x, double slope, double offset);
Value hard_swish(Builder& b, Value x);
/// x * sigmoid(alpha * x)
Value swish(Builder& b, Value x, double alpha);
Value softplus(Builder& b, Value x);
Value softsign(Builder& b, Value x);
Value mish(Builder& b, Value x);
/// Moves what is beyond the threshold towards 0 by `bias`, and makes the rest 0.
Value shrink(Builder& b, Value x, double threshold, double bias);

}  // namespace hardtack
