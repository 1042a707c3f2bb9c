#include "ops/suppression.h"

#include "ops/arithmetic.h"
#include "ops/ordering.h"
#include "ops/selection.h"

namespace hardtack {
namespace {

Value is_positive(Builder& b, Value x) { return b.less(b.like(x, 0), x); }

/// Boxes [n, 4] as suppress_overlaps takes them.
Value ordered_corners(Builder& b, Value boxes, bool centered) {
  const Value first = b.slice(boxes, 1, 0, 2);
  const Value second = b.slice(boxes, 1, 2, 2);
  if (!centered) return b.concat({b.min(first, second), b.max(first, second)}, 1);
  const Value half = b.mul(second, b.like(second, 0.5));
  return b.concat({b.sub(first, half), b.add(first, half)}, 1);
}

/// The intersection over union of box `chosen` with each box of `sides` [4, n].
Value overlaps_with(Builder& b, Value sides, Value chosen) {
  Value area = b.like(sides, 1);
  Value chosen_area = area;
  Value intersection = area;
  for (const int axis : {0, 1}) {
    const Value low = flatten(b, b.slice(sides, 0, axis, 1));
    const Value high = flatten(b, b.slice(sides, 0, axis + 2, 1));
    const Value chosen_low = b.gather(low, chosen, 0);
    const Value chosen_high = b.gather(high, chosen, 0);
    const Value shared = b.sub(b.min(high, chosen_high), b.max(low, chosen_low));
    area = b.mul(area, b.sub(high, low));
    chosen_area = b.mul(chosen_area, b.sub(chosen_high, chosen_low));
    intersection = b.mul(intersection, b.max(shared, b.like(shared, 0)));
  }
  return b.div(intersection, b.sub(b.add(area, chosen_area), intersection));
}

/// A step of suppress_overlaps: keeps the box `next`, and finds the one to keep after it.
Values keep_next_box(Builder& b, const Values& in) {
  const Value kept = in[0];
  const Value undecided = in[1];
  const Value next = in[2];
  const Value room = b.sub(in[3], b.like(in[3], 1));
  const Value sides = in[4];
  const Value threshold = in[5];

  const Value box = b.iota(kept.dim(0));
  const Value end = b.symbolic(kept.dim(0));
  // Two empty boxes overlap by 0 / 0, which is not above any threshold.
  const Value suppressed = b.less(threshold, overlaps_with(b, sides, next));
  const Value remaining =
      logical_and(b, logical_and(b, undecided, b.less(next, box)), logical_not(b, suppressed));
  const Value after = b.reshape(b.reduce(ScalarOp::min, b.select(remaining, box, end), {0}), {});
  return {logical_and(b, b.less(after, end), is_positive(b, room)),
          b.apply(ScalarOp::bit_or, {kept, b.equal(box, next)}), remaining, after, room};
}

Value suppress_overlaps(Builder& b, Value boxes, Value limit, Value threshold) {
  const auto body = [](Builder& inner, const Values& in) {
    const Dim& count = in[0].dim(0);
    const Value any = is_positive(inner, inner.min(inner.symbolic(count), in[1]));
    const Values state = {inner.full(DType::boolean, {count}, 0),
                          inner.full(DType::boolean, {count}, 1), inner.symbolic(0), in[1]};
    return Values{
        inner.loop(any, state, {inner.transpose(in[0], {1, 0}), in[2]}, keep_next_box)[0]};
  };
  return b.composite(std::string(composite_name::suppress_overlaps), {}, {boxes, limit, threshold},
                     body)[0];
}

/// The boxes [n, 4] that one class selects by its scores [n], best first.
Value select_boxes(Builder& b, Value boxes, Value scores, const Suppression& options) {
  Value candidates = options.score_threshold
                         ? true_positions(b, b.less(options.score_threshold, scores))
                         : b.iota(scores.dim(0));
  const Value best_first = b.sort(sort_keys(b, b.gather(scores, candidates, 0), true));
  candidates = b.gather(candidates, best_first, 0);
  const Value corners = ordered_corners(b, b.gather(boxes, candidates, 0), options.centered);
  const Value kept =
      suppress_overlaps(b, corners, options.most_per_class, options.overlap_threshold);
  return compress(b, candidates, kept, 0);
}

}  // namespace

Value non_max_suppression(Builder& b, Value boxes, Value scores, const Suppression& options) {
  if (scores.rank() != 3) {
    throw UserError("the scores must be [batch, classes, boxes], but are {}", scores.shape());
  }
  boxes = b.expect_shape(boxes, {scores.dim(0), scores.dim(2), 4},
                         "the boxes must be [batch, boxes, 4], with the sizes of the scores");
  const Value overlap = options.overlap_threshold;
  b.require_all(logical_and(b, b.less_equal(b.like(overlap, 0), overlap),
                            b.less_equal(overlap, b.like(overlap, 1))),
                "the threshold of overlap must be from 0 to 1");

  // A round is one class of one image.
  const Dim& classes = scores.dim(1);
  const Dim rounds = scores.dim(0) * classes;
  Values invariants = {boxes, b.reshape(scores, {rounds, scores.dim(2)}),
                       b.cast(options.most_per_class, DType::i64), overlap};
  if (options.score_threshold) invariants.push_back(options.score_threshold);

  const auto play_round = [&](Builder& inner, const Values& in) {
    const Value selected = in[0];
    const Value round = in[1];
    const Suppression received = {in[4], in[5], options.score_threshold ? in[6] : Value{},
                                  options.centered};
    const Value image = inner.div(round, inner.symbolic(classes));
    const Value category = inner.apply(ScalarOp::rem, {round, inner.symbolic(classes)});
    const Value chosen =
        select_boxes(inner, inner.gather(in[2], image, 0), inner.gather(in[3], round, 0), received);
    const Shape column = {chosen.dim(0), 1};
    const Value rows =
        inner.concat({inner.broadcast_to(image, column), inner.broadcast_to(category, column),
                      inner.reshape(chosen, column)},
                     1);
    const Value next = inner.add(round, inner.symbolic(1));
    return Values{inner.less(next, inner.symbolic(rounds)), inner.concat({selected, rows}, 0),
                  next};
  };
  const Values state = {b.full(DType::i64, {0, 3}, 0), b.symbolic(0)};
  return b.loop(is_positive(b, b.symbolic(rounds)), state, invariants, play_round)[0];
}

}  // namespace hardtack
