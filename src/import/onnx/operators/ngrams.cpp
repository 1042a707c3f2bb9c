// TfIdfVectorizer, for sequences of integers.
#include <algorithm>

#include "import/onnx/operators.h"
#include "ops/indexing.h"
#include "ops/shapes.h"

namespace hardtack::onnx {
namespace {

Value integer_constant(Builder& b, const Integers& values, Extents extents) {
  return b.constant(Tensor::from_integers(DType::i64, std::move(extents), values));
}

/// f32 [grams, rows]: how often each of grams [grams, n] occurs in each of x [rows, time], with
/// its items evenly spaced and at most `widest` apart.
Value count_grams(Builder& b, Value x, Value grams, std::int64_t widest) {
  const Dim &time = x.dim(1), &n = grams.dim(1);
  const Shape grid = {min(widest, max(time, 1)), time, n};
  const Value spacing = b.add(b.iota(grid, 0), b.symbolic(1));
  const Value times = b.add(b.iota(grid, 1), b.mul(spacing, b.iota(grid, 2)));
  const Value is_same = b.equal(b.gather(x, times, 1), b.unsqueeze(grams, {1, 2, 3}));
  const Value is_item = b.apply(ScalarOp::bit_and, {is_same, b.less(times, b.symbolic(time))});
  const Value matches = b.cast(b.reduce(ScalarOp::bit_and, is_item, {4}), DType::f32);
  return b.squeeze(b.reduce(ScalarOp::add, matches, {2, 3}), {2, 3, 4});
}

/// f32 [rows, columns]. The pool lists all 1-grams, then all 2-grams, and so on.
Value count_pool(Builder& b, NodeView& node, Value x) {
  const Integers pool = node.integers("pool_int64s");
  const Integers columns = node.integers("ngram_indexes");
  const Integers starts = joined(node.integers("ngram_counts"), {std::ssize(pool)});
  const std::int64_t shortest = node.integer("min_gram_length");
  const std::int64_t longest = node.integer("max_gram_length");
  const std::int64_t skips =
      std::clamp<std::int64_t>(node.integer("max_skip_count"), 0, max_offset);
  if (columns.empty() || std::ranges::min(columns) < 0 || starts[0] != 0 ||
      !std::ranges::is_sorted(starts)) {
    throw UserError("ngram_indexes or ngram_counts is out of range");
  }

  Value counts = b.full(DType::f32, {Dim(std::ranges::max(columns)) + 1, x.dim(0)}, 0);
  std::int64_t seen = 0;
  for (std::int64_t n = 1; n < std::ssize(starts); ++n) {
    const std::int64_t count = (starts[n] - starts[n - 1]) / n;
    if (seen + count > std::ssize(columns)) throw UserError("ngram_indexes is too short");
    if (count > 0 && n >= shortest && n <= longest) {
      const Value grams = integer_constant(b, sublist(pool, starts[n - 1], count * n), {count, n});
      const Value found = count_grams(b, x, grams, n == 1 ? 1 : skips + 1);
      counts = b.scatter(counts, integer_constant(b, sublist(columns, seen, count), {count}), found,
                         ScalarOp::add);
    }
    seen += count;
  }
  return b.transpose(counts, {1, 0});
}

Values lower_tf_idf_vectorizer(Builder& b, NodeView& node) {
  const Value x = b.cast(node.input(0), DType::i64);
  const bool is_batch = x.rank() != 1;
  Value y = count_pool(b, node, is_batch ? expect_rank(x, 2, "the input") : b.unsqueeze(x, {0}));

  enum class Mode : std::uint8_t { counts, presence, weighted_counts };
  const auto mode = node.choice<Mode>(
      "mode", {{"TF", Mode::counts}, {"IDF", Mode::presence}, {"TFIDF", Mode::weighted_counts}});
  if (mode == Mode::presence) y = b.min(y, b.like(y, 1));
  const std::vector<double> weights = node.reals("weights");
  if (mode != Mode::counts && !weights.empty()) {
    const Value table =
        b.constant(Tensor::from_doubles(DType::f32, {std::ssize(weights)}, weights));
    y = b.mul(y, gather(b, table, b.iota(y.dim(1)), 0));
  }
  return {is_batch ? y : b.squeeze(y, {0})};
}

}  // namespace

OperatorTable ngram_operators() { return {{"TfIdfVectorizer", lower_tf_idf_vectorizer}}; }

}  // namespace hardtack::onnx
