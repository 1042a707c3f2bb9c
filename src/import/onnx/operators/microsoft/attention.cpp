// ONNX Runtime's attention layers.
#include "ops/attention.h"

#include <limits>

#include "import/onnx/operators.h"
#include "ops/arithmetic.h"
#include "ops/composites.h"
#include "ops/indexing.h"
#include "ops/matrices.h"
#include "ops/shapes.h"
#include "ops/slicing.h"

namespace hardtack::onnx {
namespace {

/// Not infinity, so that a query that sees no key still gives numbers.
constexpr double hidden_score = std::numeric_limits<float>::lowest();

/// Optimised models spell out every attribute, also of features that they do not use.
void expect_unused(NodeView& node, std::initializer_list<std::string_view> features) {
  for (const std::string_view name : features) {
    if (node.integer(name, 0) == 0) continue;
    throw UserError("the attribute '{}' is not supported", name)
        .with_hint("export or optimise the model without it");
  }
}

std::optional<double> scale_of(NodeView& node) {
  const double scale = node.real("scale", 0);
  return scale == 0 ? std::nullopt : std::optional(scale);
}

/// Either may be empty.
Value sum_of(Builder& b, Value first, Value second) {
  if (!first || !second) return first ? first : second;
  return b.add(first, second);
}

/// Which keys a mask lets through, ready to be broadcast to [batch, heads, queries, keys]. A vector
/// lists where each sequence ends and then, if it is twice as long, where each starts.
Value unmasked_keys(Builder& b, Value mask, const Dim& batch, const Dim& keys) {
  mask = b.cast(mask, DType::i64);
  if (mask.rank() == 2) return b.unsqueeze(b.less(b.symbolic(0), mask), {1, 2});
  if (mask.rank() == 3) return b.unsqueeze(b.less(b.symbolic(0), mask), {1});
  if (mask.rank() != 1) throw UserError("a mask of rank {} is not supported", mask.rank());
  b.require_at_most(batch, mask.dim(0), "the mask does not have a length for each sequence");
  const Value sequence = b.iota({batch, 1, 1, 1}, 0);
  const Value has_starts = b.equal(b.symbolic(mask.dim(0)), b.symbolic(2 * batch));
  const Value starts =
      b.select(has_starts, b.gather(mask, b.add(sequence, b.symbolic(batch)), 0), b.symbolic(0));
  const Value key = b.iota(keys);
  return logical_and(b, b.less_equal(starts, key), b.less(key, b.gather(mask, sequence, 0)));
}

/// What Attention and MultiHeadAttention share. The first `past` keys are from earlier calls.
Value masked_attention(Builder& b, NodeView& node, const Values& qkv, const Dim& past, Value mask,
                       Value given_bias) {
  const Value q = qkv[0];
  const Dim& queries = q.dim(2);
  const Dim keys = qkv[1].dim(2);
  const Value zero = b.like(q, 0);
  const Value masked_score = b.like(q, node.real("mask_filter_value", -10000));
  Value bias;
  if (mask) bias = b.select(unmasked_keys(b, mask, q.dim(0), keys), zero, masked_score);
  if (node.flag("unidirectional")) {
    // The last query is the latest, so it sees every key, also where the keys outnumber the
    // queries.
    const Value is_last = b.equal(b.iota({queries, 1}, 0), b.symbolic(queries - 1));
    const Value is_earlier = b.less_equal(diagonal_numbers(b, queries, keys), b.symbolic(past));
    const Value is_visible = b.apply(ScalarOp::bit_or, {is_last, is_earlier});
    bias = b.select(is_visible, bias ? bias : zero, b.like(q, hidden_score));
  }
  bias = sum_of(b, bias, given_bias);
  return pack_heads(b, grouped_attention(b, q, qkv[1], qkv[2], bias, scale_of(node)));
}

Values lower_attention(Builder& b, NodeView& node) {
  expect_unused(node, {"do_rotary", "past_present_share_buffer"});
  node.ignore({"rotary_embedding_dim"});
  const Value x = expect_rank(node.input(0), 3, "the input");
  const Value product = matrix_product(b, x, expect_rank(node.input(1), 2, "the weights"));
  const Value projected = sum_of(b, product, node.optional_input(2));
  Shape widths = to_shape(node.integers("qkv_hidden_sizes", Integers{}));
  if (widths.empty()) widths.assign(3, floor_div(product.dim(2), 3));
  if (widths.size() != 3) throw UserError("qkv_hidden_sizes must have 3 values");
  Values qkv = split(b, expect_rank(projected, 3, "the projection"), 2, widths);
  for (Value& part : qkv) part = unpack_heads(b, part, node.integer("num_heads"));

  Dim past_length = 0;
  if (const Value past = node.optional_input(4)) {
    b.require_equal(expect_rank(past, 5, "the past").dim(0), 2, "the past is not keys and values");
    past_length = past.dim(3);
    for (const int i : {1, 2}) qkv[i] = b.concat({take(b, past, 0, i - 1), qkv[i]}, 2);
  }
  const Value y =
      masked_attention(b, node, qkv, past_length, node.optional_input(3), node.optional_input(5));
  if (!node.has_output(1)) return {y};
  return {y, b.concat({b.unsqueeze(qkv[1], {0}), b.unsqueeze(qkv[2], {0})}, 0)};
}

Values lower_multi_head_attention(Builder& b, NodeView& node) {
  const Value bias = node.optional_input(3);
  Values qkv;
  Dim bias_start = 0;
  for (const int position : {0, 1, 2}) {
    Value x = node.input(position);
    // Keys and values that are in heads already come from a cache, and have had their bias.
    if (position == 0 || x.rank() != 4) {
      const Dim width = expect_rank(x, 3, "a tensor of packed heads").dim(2);
      if (bias) {
        b.require_at_most(bias_start + width, expect_rank(bias, 1, "the bias").dim(0),
                          "the bias is too short");
        x = b.add(x, b.slice(bias, 0, bias_start, width));
      }
      bias_start += width;
      x = unpack_heads(b, x, node.integer("num_heads"));
    }
    qkv.push_back(x);
  }
  Dim past_length = 0;
  if (const Value past_keys = node.optional_input(6)) {
    past_length = expect_rank(past_keys, 4, "past_key").dim(2);
    qkv[1] = b.concat({past_keys, qkv[1]}, 2);
    qkv[2] = b.concat({node.input(7), qkv[2]}, 2);
  }
  const Value y =
      masked_attention(b, node, qkv, past_length, node.optional_input(4), node.optional_input(5));
  return {y, qkv[1], qkv[2]};
}

/// Turns x [batch, heads, time, depth] by the rows of the tables at `positions` [batch, time].
Value rotate_at(Builder& b, Value x, Value positions, Value cosines, Value sines,
                bool interleaved) {
  const auto rows_of = [&](Value table) {
    return b.unsqueeze(gather(b, expect_rank(table, 2, "a table of angles"), positions, 0), {1});
  };
  const Value cosine_rows = rows_of(cosines);
  return rotate_pairs(b, x, cosine_rows, rows_of(sines), interleaved);
}

Values lower_rotary_embedding(Builder& b, NodeView& node) {
  expect_unused(node, {"is_packed_batching"});
  node.ignore({"scale"});  // No kernel of ONNX Runtime applies it.
  const Value x = node.input(0);
  const Value cosines = expect_rank(node.input(2), 2, "cos_cache");
  const std::int64_t heads = node.integer("num_heads", 0);
  const std::int64_t turned = node.integer("rotary_embedding_dim", 0);
  Value unpacked = x;
  if (x.rank() != 4 && turned != 0) {
    unpacked = unpack_heads(b, x, heads);
  } else if (x.rank() != 4) {
    const Dim depth = 2 * cosines.dim(1);
    const Dim count = floor_div(expect_rank(x, 3, "the input").dim(2), depth);
    unpacked = b.move_axis(b.reshape(x, {x.dim(0), x.dim(1), count, depth}), 2, 1);
  }
  b.require_equal(2 * cosines.dim(1), turned == 0 ? unpacked.dim(3) : turned,
                  "cos_cache does not have an angle for each pair");

  Value positions = b.cast(node.input(1), DType::i64);
  if (positions.rank() < 2) {
    positions = b.add(to_scalar(b, positions), b.iota({1, unpacked.dim(2)}, 1));
  }
  const Value y = rotate_at(b, unpacked, expect_rank(positions, 2, "position_ids"), cosines,
                            node.input(3), node.flag("interleaved"));
  return {x.rank() == 4 ? y : b.reshape(pack_heads(b, y), x.shape())};
}

/// GroupQueryAttention, whose cache has room to spare and is filled further for some sequences than
/// for others.
class GroupQueryAttention {
 public:
  GroupQueryAttention(Builder& b, NodeView& node) : b_(b), node_(node), qkv_(read_heads()) {
    const Dim batch = qkv_[0].dim(0);
    const Dim total = to_size(b, node.input(6), "total_sequence_length");
    const Value past = node.optional_input(3);
    const Dim past_room = past ? expect_rank(past, 4, "past_key").dim(2) : 0;
    room_ = max(total, past_room);
    b.require_at_most(steps(), total, "total_sequence_length is less than the input's length");

    // The first call is the one whose input is all there is. Only then may sequences be padded.
    last_ = b.reshape(b.cast(node.input(5), DType::i64), {batch, 1, 1, 1});
    is_first_call_ = b.equal(b.symbolic(total), b.symbolic(steps()));
    starts_ = b.select(is_first_call_, b.symbolic(0), b.sub(last_, b.symbolic(steps() - 1)));
    const Value most = b.symbolic(min(past_room, total - steps()));
    b.require_all(logical_and(b, b.less_equal(b.symbolic(0), starts_), b.less_equal(starts_, most)),
                  "seqlens_k does not fit the past and total_sequence_length");
    positions_ = b.add(starts_, b.iota({1, 1, steps(), 1}, 2));
  }

  Values lower() {
    rotate();
    const Value k = extend_cache(node_.optional_input(3), qkv_[1]);
    const Value v = extend_cache(node_.optional_input(4), qkv_[2]);
    return {pack_heads(b_, attend(k, v)), k, v};
  }

 private:
  const Dim& steps() const { return qkv_[0].dim(2); }

  Values read_heads() {
    const std::int64_t heads = node_.integer("num_heads");
    const std::int64_t shared = node_.integer("kv_num_heads");
    if (!node_.optional_input(1)) {
      const Dim all = Dim(heads) + 2 * Dim(shared);
      return split(b_, unpack_heads(b_, node_.input(0), all.value()), 1, {heads, shared, shared});
    }
    const Value q = unpack_heads(b_, node_.input(0), heads);
    const auto like_queries = [&](int position) {
      return b_.expect_shape(unpack_heads(b_, node_.input(position), shared),
                             {q.dim(0), shared, q.dim(2), q.dim(3)},
                             "the keys or the values do not fit the queries");
    };
    return {q, like_queries(1), like_queries(2)};
  }

  void rotate() {
    const bool interleaved = node_.flag("rotary_interleaved");
    const Value given = node_.optional_input(9);
    if (!node_.flag("do_rotary")) return;
    Value positions = b_.squeeze(positions_, {1, 3});
    if (given) {
      const Value listed = b_.cast(expect_rank(given, 2, "position_ids"), DType::i64);
      b_.require_at_most(1, element_count(listed.shape()), "position_ids is empty");
      const Value first = take(b_, take(b_, listed, 0, 0), 0, 0);
      positions = b_.select(is_first_call_, b_.add(first, positions), listed);
    }
    for (const int i : {0, 1}) {
      qkv_[i] = rotate_at(b_, qkv_[i], positions, node_.input(7), node_.input(8), interleaved);
    }
  }

  /// Each sequence's past, then its new entries, then zeros.
  Value extend_cache(Value past, Value fresh) {
    const Dim lines = fresh.dim(0) * fresh.dim(1);
    b_.require_at_most(1, steps(), "the input is empty");
    const Value step = b_.sub(b_.iota({1, 1, room_, 1}, 2), starts_);
    const Value line = b_.reshape(b_.iota(lines), {fresh.dim(0), fresh.dim(1), 1, 1});
    const Value rows = b_.squeeze(b_.add(b_.mul(line, b_.symbolic(steps())), step), {3});
    const Value placed = b_.gather(b_.reshape(fresh, {lines * steps(), fresh.dim(3)}), rows, 0);
    const Value zero = b_.like(fresh, 0);
    const Value added = b_.select(b_.less(step, b_.symbolic(steps())), placed, zero);
    if (!past) return added;
    past = b_.expect_shape(expect_rank(past, 4, "the past"),
                           {fresh.dim(0), fresh.dim(1), node_.input(3).dim(2), fresh.dim(3)},
                           "the past does not fit the keys and the values");
    const Value old = b_.pad(past, {0, 0, 0, 0}, {0, 0, room_ - past.dim(2), 0}, zero);
    return b_.select(b_.less(step, b_.symbolic(0)), old, added);
  }

  Value score_bias() {
    const Value key = b_.iota(room_);
    Value is_visible = b_.less_equal(key, last_);
    if (node_.flag("causal", true)) {
      is_visible = logical_and(b_, is_visible, b_.less_equal(key, positions_));
    }
    if (const std::int64_t window = node_.integer("local_window_size", -1); window > 0) {
      const Value is_recent = b_.less(b_.sub(positions_, key), b_.symbolic(window));
      is_visible = logical_and(b_, is_visible, is_recent);
    }
    const Value zero = b_.like(qkv_[0], 0);
    Value bias = node_.optional_input(10);
    if (bias) {
      const Dim total = expect_rank(bias, 4, "attention_bias").dim(3);
      b_.require_at_most(total, room_, "attention_bias has too many keys");
      bias = b_.pad(bias, {0, 0, 0, 0}, {0, 0, 0, room_ - total}, zero);
    }
    return b_.select(is_visible, bias ? bias : zero, b_.like(zero, hidden_score));
  }

  /// For each head, the score of a key that has no value. Empty if there is none.
  Value sinks() {
    const bool is_smooth = node_.integer("smooth_softmax", 0) == 1;
    if (const Value given = node_.optional_input(11)) {
      return along_axis(b_, expect_rank(given, 1, "head_sink"), 1, 4);
    }
    return is_smooth ? b_.like(qkv_[0], 0) : Value{};
  }

  Value attend(Value k, Value v) {
    const Value bias = score_bias();
    const Value sink = sinks();
    const double cap = node_.real("softcap", 0);
    if (cap <= 0 && !sink) return grouped_attention(b_, qkv_[0], k, v, bias, scale_of(node_));
    return weighted_attention(b_, qkv_[0], k, v, scale_of(node_), [&](Value scores) {
      if (cap > 0) scores = scale(b_, b_.apply(ScalarOp::tanh, {scale(b_, scores, 1 / cap)}), cap);
      scores = b_.add(scores, b_.broadcast_to(bias, scores.shape()));
      if (!sink) return softmax(b_, scores, {3});
      const Value extra = b_.broadcast_to(sink, joined(sub_shape(scores.shape(), 0, 3), {1}));
      return b_.slice(softmax(b_, b_.concat({scores, extra}, 3), {3}), 3, 0, room_);
    });
  }

  Builder& b_;
  NodeView& node_;
  Values qkv_;
  Dim room_;  ///< The length of the cache that is given back.
  Value is_first_call_;
  // Places in the cache, ready to be broadcast to [batch, heads, queries, keys].
  Value starts_;
  Value positions_;
  Value last_;
};

Values lower_group_query_attention(Builder& b, NodeView& node) {
  expect_unused(node, {"kv_cache_bit_width", "qk_output", "sliding_window_cache"});
  for (const std::string_view name : {"k_quant_type", "v_quant_type"}) {
    node.choice<bool>(name, {{"NONE", false}});
  }
  // These belong to inputs that are refused.
  node.ignore({"k_norm_epsilon", "q_norm_epsilon", "qk_norm_epsilon"});
  return GroupQueryAttention(b, node).lower();
}

}  // namespace

OperatorTable fused_attention_operators() {
  const OperatorTable table = {
      {"Attention", lower_attention},
      {"GroupQueryAttention", lower_group_query_attention},
      {"MultiHeadAttention", lower_multi_head_attention},
      {"RotaryEmbedding", lower_rotary_embedding},
  };
  return in_domain(domain::microsoft, table);
}

}  // namespace hardtack::onnx
