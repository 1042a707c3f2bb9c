// Attention, and the other operators that language models keep a state or a cache for.
#include "ops/attention.h"

#include <limits>

#include "import/onnx/operators.h"
#include "import/onnx/scope.h"
#include "ops/activations.h"
#include "ops/arithmetic.h"
#include "ops/composites.h"
#include "ops/indexing.h"
#include "ops/shapes.h"
#include "ops/windows.h"

namespace hardtack::onnx {
namespace {

constexpr double hidden = -std::numeric_limits<double>::infinity();

std::optional<double> given_scale(NodeView& node) {
  if (!node.has("scale")) return std::nullopt;
  return node.real("scale");
}

/// What attention computes in: never less than f32.
DType working_type(NodeView& node) {
  const DType dtype = expect_float(node.input(0)).dtype();
  const bool is_wide = node.dtype("softmax_precision", dtype) == DType::f64 || dtype == DType::f64;
  return is_wide ? DType::f64 : DType::f32;
}

/// The mask input, as what is added to the scores. Keys beyond its end are hidden.
Value mask_bias(Builder& b, Value mask, const Dim& keys, DType dtype) {
  const int last = expect_min_rank(mask, 1, "the mask").rank() - 1;
  mask = mask.dtype() == DType::boolean
             ? b.select(mask, b.scalar(dtype, 0), b.scalar(dtype, hidden))
             : b.cast(mask, dtype);
  b.require_at_most(mask.dim(last), keys, "the mask is longer than the keys");
  const std::vector<Dim> none(mask.rank(), 0);
  std::vector<Dim> after = none;
  after[last] = keys - mask.dim(last);
  return b.pad(mask, none, after, b.like(mask, hidden));
}

/// What is added to the scores, for the mask and for all limits on which keys a query sees. Empty
/// if there are none. `past` keys come before the first query.
Value attention_bias(Builder& b, NodeView& node, Value q, const Dim& keys, const Dim& past) {
  const Value key = b.iota(keys);
  Value first_query = b.symbolic(past);
  Values conditions;
  if (Value lengths = node.optional_input(6)) {
    if (node.optional_input(4)) throw UserError("nonpad_kv_seqlen cannot be used with past_key");
    lengths = along_axis(b, lengths, 0, 4);
    conditions.push_back(b.less(key, lengths));
    first_query = b.sub(lengths, b.symbolic(q.dim(2)));
  }
  const Value ahead = b.sub(key, b.add(b.unsqueeze(b.iota(q.dim(2)), {1}), first_query));
  const auto limit = [&](std::string_view name, Value distance) {
    const std::int64_t reach = node.integer(name, -1);
    if (reach < -1) throw UserError("{} is {}, but must be -1 or more", name, reach);
    if (reach >= 0) conditions.push_back(b.less_equal(distance, b.symbolic(reach)));
  };
  limit("left_window_size", b.apply(ScalarOp::neg, {ahead}));
  limit("right_window_size", ahead);
  if (node.flag("is_causal")) conditions.push_back(b.less_equal(ahead, b.symbolic(0)));

  const Value mask = node.optional_input(3);
  if (!mask && conditions.empty()) return {};
  Value bias = mask ? mask_bias(b, mask, keys, q.dtype()) : b.like(q, 0);
  for (const Value is_seen : conditions) bias = b.select(is_seen, bias, b.like(q, hidden));
  return bias;
}

/// A query that sees no key gives zeros.
Value clear_blind_rows(Builder& b, Value x, Value bias) {
  if (!bias) return x;
  const Value best = b.reduce(ScalarOp::max, bias, {bias.rank() - 1});
  return b.select(b.equal(best, b.like(best, hidden)), b.like(x, 0), x);
}

Values lower_attention(Builder& b, NodeView& node) {
  const bool is_packed = node.input(0).rank() == 3;
  const auto heads = [&](int position, std::string_view count) {
    const Value x = node.input(position);
    if (is_packed) return unpack_heads(b, x, node.integer(count));
    expect_rank(x, 4, "a tensor of heads");
    if (node.has(count)) b.require_equal(x.dim(1), node.integer(count), "the heads are miscounted");
    return x;
  };
  const Value past_keys = node.optional_input(4);
  const auto cache = [&](int position, int past_position) {
    const Value x = heads(position, "kv_num_heads");
    if (!past_keys) return x;
    return b.concat({expect_rank(node.input(past_position), 4, "the cache"), x}, 2);
  };
  const Value all_keys = cache(1, 4);
  const Value all_values = cache(2, 5);
  const DType dtype = working_type(node);
  const Value q = b.cast(heads(0, "q_num_heads"), dtype);
  const Value k = b.cast(all_keys, dtype);
  const Value v = b.cast(all_values, dtype);
  const Value bias = attention_bias(b, node, q, k.dim(2), past_keys ? past_keys.dim(2) : Dim(0));
  const double cap = node.real("softcap", 0);
  const std::int64_t shown = node.integer("qk_matmul_output_mode", 0);
  if (shown < 0 || shown > 3) throw UserError("qk_matmul_output_mode must be from 0 to 3");

  Values stages;
  const auto weigh = [&](Value scores) {
    const Value capped =
        cap > 0 ? scale(b, b.apply(ScalarOp::tanh, {scale(b, scores, 1 / cap)}), cap) : scores;
    const Value biased = bias ? b.add(capped, b.broadcast_to(bias, scores.shape())) : capped;
    stages = {scores, capped, biased, clear_blind_rows(b, softmax(b, biased, {3}), bias)};
    return stages.back();
  };
  const Value y =
      cap > 0 || node.has_output(3)
          ? weighted_attention(b, q, k, v, given_scale(node), weigh)
          : clear_blind_rows(b, grouped_attention(b, q, k, v, bias, given_scale(node)), bias);
  for (const int output : {0, 3}) node.set_output_type(output, node.input(0).dtype());
  return {is_packed ? pack_heads(b, y) : y, all_keys, all_values,
          stages.empty() ? Value{} : stages[shown]};
}

Values lower_flex_attention(Builder& b, NodeView& node) {
  const DType dtype = working_type(node);
  const Value q = b.cast(node.input(0), dtype);
  const Value k = b.cast(node.input(1), dtype);
  const Value v = b.cast(node.input(2), dtype);
  node.set_output_type(0, node.input(0).dtype());
  if (!node.has("score_mod") && !node.has("prob_mod")) {
    return {grouped_attention(b, q, k, v, {}, given_scale(node))};
  }
  const auto modified = [&](std::string_view name, Value x) {
    if (!node.has(name)) return x;
    const Subgraph modifier(node, name);
    const Values results = modifier.import_into(
        b, {b.cast(x, node.dtype("softmax_precision", dtype))}, modifier.captures());
    if (results.size() != 1) throw UserError("{} must have one output", name);
    return b.expect_shape(b.cast(expect_rank(results[0], 4, name), dtype), x.shape(),
                          "a modifier changes the shape of the scores");
  };
  return {weighted_attention(b, q, k, v, given_scale(node), [&](Value scores) {
    return modified("prob_mod", softmax(b, modified("score_mod", scores), {3}));
  })};
}

Values lower_rotary_embedding(Builder& b, NodeView& node) {
  const Value given = node.input(0);
  const bool is_packed = given.rank() == 3;
  const std::int64_t heads = node.integer("num_heads", 0);
  const Value x = is_packed ? unpack_heads(b, given, heads) : expect_rank(given, 4, "the input");
  const std::int64_t stated = node.integer("rotary_embedding_dim", 0);
  const Dim turned = stated == 0 ? x.dim(3) : Dim(stated);
  const auto angles = [&](int position) {
    Value table = expect_min_rank(node.input(position), 2, "a cache");
    if (const Value times = node.optional_input(3)) table = gather(b, table, times, 0);
    expect_rank(table, 3, "the tensor of angles");
    b.require_equal(2 * table.dim(2), turned, "a cache does not have an angle for each pair");
    return b.unsqueeze(table, {1});
  };
  const Value cosines = angles(1);
  const Value y = rotate_pairs(b, x, cosines, angles(2), node.flag("interleaved"));
  return {is_packed ? pack_heads(b, y) : y};
}

Values lower_linear_attention(Builder& b, NodeView& node) {
  struct Rule {
    bool decays;
    bool corrects;
  };
  const auto rule = node.choice<Rule>("update_rule", {{"gated_delta", {true, true}},
                                                      {"linear", {false, false}},
                                                      {"gated", {true, false}},
                                                      {"delta", {false, true}}});
  node.ignore({"chunk_size"});
  const auto input = [&](int position, std::int64_t count) {
    return unpack_heads(b, b.cast(expect_float(node.input(position)), DType::f32), count);
  };
  const std::int64_t key_heads = node.integer("kv_num_heads");
  const std::int64_t value_heads = node.integer("v_num_heads", 0);
  const std::int64_t heads = value_heads == 0 ? key_heads : value_heads;

  LinearAttention layer;
  layer.v = input(2, heads);
  layer.k = share_heads(b, input(1, key_heads), heads);
  layer.q = input(0, node.integer("q_num_heads"));
  if (value_heads != 0) layer.q = share_heads(b, layer.q, heads);
  const Value past = node.optional_input(3);
  const Shape memory = {layer.q.dim(0), heads, layer.q.dim(3), layer.v.dim(3)};
  layer.memory = past ? b.cast(past, DType::f32) : b.full(DType::f32, memory, 0);
  if (rule.decays) layer.decay = input(4, heads);
  if (rule.corrects) {
    if (!rule.decays && node.optional_input(4)) throw UserError("this update rule takes no decay");
    layer.rate = b.transpose(input(5, 1), {0, 3, 2, 1});
  }
  if (node.real("scale", 0) != 0) layer.scale = node.real("scale");

  Values results = linear_attention(b, layer, node.has_output(2));
  results[0] = pack_heads(b, results[0]);
  node.set_output_type(0, node.input(0).dtype());
  for (const int output : {1, 2})
    node.set_output_type(output, (past ? past : node.input(0)).dtype());
  return results;
}

Values lower_causal_conv_with_state(Builder& b, NodeView& node) {
  const Value x = expect_rank(node.input(0), 3, "the input");
  const Value weights = expect_rank(node.input(1), 3, "the tensor of weights");
  if (!is_static(weights.shape())) {
    throw UserError("the weights {} have no fixed size", weights.type())
        .with_hint("fix it with --shape");
  }
  const std::int64_t size = weights.dim(2).value();
  const std::int64_t dilation = node.integer("dilation", 1);
  if (size < 1 || dilation < 1) throw UserError("the window and its dilation must be positive");
  const Shape state = {x.dim(0), x.dim(1), Dim(size - 1) * dilation};
  const Value given = node.optional_input(3);
  const Value past =
      given ? b.expect_shape(expect_rank(given, 3, "the state"), state, "the state does not fit")
            : b.full(x.dtype(), state, 0);
  const Value samples = b.concat({past, x}, 2);

  // One cell of padding leaves room for a window even if the input is empty.
  const Sliding sliding{{{.size = size, .dilation = size == 1 ? 1 : dilation, .after = 1}}};
  const Value sums =
      convolve(b, samples, weights, node.optional_input(2), sliding, weights.dim(0).value());
  const Value y = b.slice(sums, 2, 0, x.dim(2));
  const bool is_gated =
      node.choice<bool>("activation", {{"none", false}, {"silu", true}, {"swish", true}});
  return {is_gated ? swish(b, y, 1) : y, b.slice(samples, 2, x.dim(2), state[2])};
}

Values lower_tensor_scatter(Builder& b, NodeView& node) {
  const Value cache = node.input(0);
  const int axis = node.axis(cache.rank(), -2);
  if (axis == 0) throw UserError("the axis must not be that of the batch");
  Shape shape = cache.shape();
  shape[axis] = expect_rank(node.input(1), cache.rank(), "the update").dim(axis);
  const Value update = b.expect_shape(node.input(1), shape, "the update does not fit the cache");
  b.require_at_most(shape[axis], cache.dim(axis), "the update is longer than the cache");

  const Shape grid = {shape[0], element_count(sub_shape(shape, 1, axis)), shape[axis]};
  const Value capacity = b.symbolic(cache.dim(axis));
  Value times = b.iota(grid, 2);
  if (const Value starts = node.optional_input(2)) {
    times = b.add(times, b.broadcast_to(along_axis(b, starts, 0, 3), grid));
  }
  if (node.choice<bool>("mode", {{"linear", false}, {"circular", true}})) {
    times = floor_mod(b, times, capacity);
  } else {
    b.require_all(logical_and(b, b.less_equal(b.symbolic(0), times), b.less(times, capacity)),
                  "the update goes beyond the cache");
  }
  const Dim series = grid[0] * grid[1];
  const Value first_rows = b.mul(b.reshape(b.iota(series), {grid[0], grid[1], 1}), capacity);
  const Dim row = element_count(sub_shape(shape, axis + 1, cache.rank()));
  const Value written = b.scatter(b.reshape(cache, {series * cache.dim(axis), row}),
                                  b.reshape(b.add(first_rows, times), {element_count(grid)}),
                                  b.reshape(update, {element_count(grid), row}));
  return {b.reshape(written, cache.shape())};
}

}  // namespace

OperatorTable attention_operators() {
  return {
      {"Attention", lower_attention, Halves::kept},
      {"CausalConvWithState", lower_causal_conv_with_state},
      {"FlexAttention", lower_flex_attention, Halves::kept, domain::preview},
      {"LinearAttention", lower_linear_attention, Halves::kept},
      {"RotaryEmbedding", lower_rotary_embedding},
      {"TensorScatter", lower_tensor_scatter, Halves::kept},
  };
}

}  // namespace hardtack::onnx
