// The parts of attention layers. Unless it is said otherwise, data is [batch, heads, time, depth].
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "ops/builder.h"

namespace hardtack {

/// From and to [batch, time, heads * depth].
Value unpack_heads(Builder& b, Value x, std::int64_t heads);
Value pack_heads(Builder& b, Value x);

/// Repeats each head, so that there are `heads` in all.
Value share_heads(Builder& b, Value x, const Dim& heads);

/// What is done to a whole tensor of scores, [batch, heads, queries, keys].
using ScoreWeighting = std::function<Value(Value scores)>;

/// weigh(scale * q k^T) v. Neighbouring heads of `q` may share a head of `k` and `v`, and the scale
/// is 1 / sqrt(depth) unless it is given.
Value weighted_attention(Builder& b, Value q, Value k, Value v, std::optional<double> scale,
                         const ScoreWeighting& weigh);

/// The same, weighed by softmax(scores + bias), as the composite that never holds all the scores.
/// `bias` may be empty.
Value grouped_attention(Builder& b, Value q, Value k, Value v, Value bias,
                        std::optional<double> scale);

/// Turns the first pairs of elements along the last axis, one pair for each angle. A pair is two
/// neighbours if `interleaved`, and otherwise an element from each half of what is turned.
Value rotate_pairs(Builder& b, Value x, Value cosines, Value sines, bool interleaved);

/// A memory [batch, heads, key depth, value depth] that is written and read at each step in time.
struct LinearAttention {
  Value q, k, v;
  Value memory;
  /// The logarithm of what is kept of the memory. Its depth is that of the keys, or 1. May be
  /// empty.
  Value decay;
  /// Of depth 1. If it is given, what is written is this share of the error in recalling the value.
  Value rate;
  std::optional<double> scale;
};

/// Gives the output, the last memory and, if asked, [batch, time, ...] the memory after each step.
Values linear_attention(Builder& b, const LinearAttention& layer, bool keeps_history);

}  // namespace hardtack
