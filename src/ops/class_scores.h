// What classical models do with their scores, which are [rows, classes].
#pragma once

#include <cstdint>

#include "ops/builder.h"

namespace hardtack {

/// A softmax in which a score of 0, give or take 1e-7, stays 0.
Value softmax_of_nonzero(Builder& b, Value scores);

/// The quantile function of the normal distribution, by Winitzki's approximation of erf's inverse.
/// That is good to about 2e-3, and is how ONNX's reference and ONNX Runtime both compute it.
Value probit(Builder& b, Value p);

// A one-against-one classifier has a score for each pair of classes i < j, in row-major order.

/// How many pairs each class wins, as floats. A positive score is a win for i.
Value pairwise_wins(Builder& b, Value scores, std::int64_t classes);

/// The probability of each class, from that of i within each pair: the second method of Wu, Lin
/// and Weng (2004). It is iterative, and stops where LIBSVM does.
Value couple_probabilities(Builder& b, Value pairwise, std::int64_t classes);

}  // namespace hardtack
