// Random numbers without state: each element is a hash of the run's seed, a stream and its place.
// Every back end therefore draws the same numbers, on any number of threads.
//
// A stream is a u64 scalar. Draws from different streams are independent.
#pragma once

#include <cstdint>

#include "ops/builder.h"

namespace hardtack {

Value random_stream(Builder& b, std::uint64_t name);

/// In [0, 1), for f32 or f64.
Value random_uniform(Builder& b, Value stream, DType dtype, const Shape& shape);

/// With mean 0 and variance 1, for f32 or f64.
Value random_normal(Builder& b, Value stream, DType dtype, const Shape& shape);

/// i64 [batch, count]: classes drawn with the probabilities softmax(logits [batch, classes]).
Value random_classes(Builder& b, Value stream, Value logits, const Dim& count);

}  // namespace hardtack
