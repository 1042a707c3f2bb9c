#include "ops/slicing.h"

#include <algorithm>

#include "ops/arithmetic.h"
#include "ops/shapes.h"

namespace hardtack {
namespace {

/// TensorFlow's exporter writes "to the end" as this, which an axis could in principle exceed.
constexpr std::int64_t far_end = 1'000'000'000;

/// Counts a negative position from the end, and clamps it to [low, high].
Dim clamp_position(const Dim& position, const Dim& size, const Dim& low, const Dim& high) {
  // Exporters write "to the end" as a huge number.
  if (provably_le(max_offset, position) || provably_le(size, position)) return high;
  if (provably_le(position, -max_offset)) return min(low, high);
  return min(max(position + is_negative(position) * size, low), high);
}

/// How deep minima and maxima are nested in it.
int clamp_depth(const Dim& dim) {
  int depth = 0;
  for (const Term& term : dim.terms()) {
    for (const auto& atom : term.factors) {
      const bool clamps = atom->kind == Atom::Kind::min || atom->kind == Atom::Kind::max;
      for (const Dim& operand : atom->operands) {
        depth = std::max(depth, clamp_depth(operand) + (clamps ? 1 : 0));
      }
    }
  }
  return depth;
}

/// How much of an axis lies between two positions, in a formula that names the size only once,
/// unless the start counts from the back and the end from the front.
Dim distance_between(std::int64_t start, std::int64_t end, const Dim& size) {
  start = std::clamp(start, -max_offset, max_offset);
  end = std::clamp(end, -max_offset, max_offset);
  if (start >= 0) {
    return max((end == max_offset ? size : end < 0 ? size + end : min(size, end)) - start, 0);
  }
  if (end == max_offset) return min(size, -start);
  return max(end < 0 ? min(size + end, end - start) : min(size, end) - max(size + start, 0), 0);
}

/// For each position of the padded axis, the position of the input that it repeats.
Value source_positions(Builder& b, Value size, Value before, const Dim& padded, PadMode mode) {
  const Value position = b.sub(b.iota(padded), before);
  if (mode == PadMode::wrap) return floor_mod(b, position, size);
  const Value last = b.sub(size, b.symbolic(1));
  if (mode == PadMode::edge) return clip(b, position, b.symbolic(0), last);
  const Value period = b.add(last, last);
  const Value phase = b.apply(ScalarOp::rem, {b.apply(ScalarOp::abs, {position}), period});
  return b.min(phase, b.sub(period, phase));
}

std::vector<Dim> positive_parts(std::vector<Dim> amounts) {
  for (Dim& amount : amounts) amount = max(amount, 0);
  return amounts;
}

/// Applies the amounts of padding that are negative.
Value cut(Builder& b, Value x, const std::vector<Dim>& before, const std::vector<Dim>& after) {
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Dim start = max(-before[axis], 0);
    const Dim removed = start + max(-after[axis], 0);
    b.require_at_most(removed, x.dim(axis), "negative padding removes more than the axis has");
    x = b.slice(x, axis, start, x.dim(axis) - removed);
  }
  return x;
}

/// A start or an end. One that comes from data is brought near the axis first, where it means the
/// same: "to the end" is a number that a 32-bit machine's sizes cannot hold.
Dim to_position(Builder& b, Value position, const Dim& size, const std::string& label) {
  if (!known_integers(position))
    position = clip(b, position, b.symbolic(-size - 1), b.symbolic(size));
  return to_offset(b, position, label);
}

}  // namespace

Value slice_range(Builder& b, Value x, int axis, const Dim& start, const Dim& end,
                  std::int64_t step) {
  if (step == 0) throw UserError("the step of a slice must not be 0");
  const Dim& size = x.dim(axis);
  const bool is_forward = step > 0;
  if (is_forward && end == far_end && !size.is_constant()) {
    b.require_at_most(size, end, "an axis is too long for a slice that is meant to reach its end");
    return slice_range(b, x, axis, start, max_offset, step);
  }
  const Dim last = is_forward ? size : size - 1;
  const Dim from = clamp_position(start, size, 0, last);
  const Dim to = clamp_position(end, size, is_forward ? 0 : -1, last);
  // Differences of clamped positions let the parts of an axis add up to it again, but they name
  // the size twice, and so the formula would double with each slice of a slice.
  const bool is_deep =
      is_forward && start.is_constant() && end.is_constant() && clamp_depth(size) >= 3;
  const Dim distance = is_deep ? distance_between(start.value(), end.value(), size)
                               : max(is_forward ? to - from : from - to, 0);
  if (distance == Dim(0)) return b.slice(x, axis, 0, 0);

  // A step beyond the axis takes one element, and would overflow a stride.
  const std::int64_t longest = std::min(size.range().max, max_offset);
  if (step > longest || step < -longest) return b.slice(x, axis, from, min(distance, 1));
  return b.slice(x, axis, from, ceil_div(distance, std::abs(step)), step);
}

Value slice_between(Builder& b, Value x, int axis, Value start, Value end, std::int64_t step) {
  const Dim from = to_position(b, start, x.dim(axis), "start");
  return slice_range(b, x, axis, from, to_position(b, end, x.dim(axis), "end"), step);
}

Value gather_range(Builder& b, Value x, int axis, Value start, Value end, Value step) {
  const Value zero = b.symbolic(0);
  const Value size = b.symbolic(x.dim(axis));
  b.require_all(logical_not(b, b.equal(step, zero)), "the step of a slice must not be 0");
  step = clip(b, step, b.symbolic(-max_offset), b.symbolic(max_offset));
  const Value before_first = b.select(b.less(zero, step), zero, b.symbolic(-1));
  const auto position = [&](Value given, Value low) {
    const Value counted = b.select(b.less(given, zero), b.add(given, size), given);
    return clip(b, counted, low, b.add(size, before_first));
  };
  const Value from = position(start, zero);
  const Value distance = b.mul(b.sub(position(end, before_first), from), sign(b, step));
  const Value stride = b.apply(ScalarOp::abs, {step});
  const Value count = b.div(b.add(b.max(distance, zero), b.sub(stride, b.symbolic(1))), stride);
  return b.gather(x, b.add(from, b.mul(b.iota(to_size(b, count, "length")), step)), axis);
}

Value take(Builder& b, Value x, int axis, const Dim& index) {
  return b.squeeze(b.slice(x, axis, index, 1), {axis});
}

Value reverse(Builder& b, Value x, int axis) {
  return slice_range(b, x, axis, max_offset, -max_offset, -1);
}

Values split(Builder& b, Value x, int axis, const Shape& sizes) {
  Dim total = 0;
  for (const Dim& size : sizes) {
    b.require_at_most(0, size, "a part has a negative size");
    total += size;
  }
  b.require_equal(total, x.dim(axis), "the parts do not add up to the axis that is split");
  Values parts;
  Dim start = 0;
  for (const Dim& size : sizes) {
    parts.push_back(b.slice(x, axis, start, size));
    start += size;
  }
  return parts;
}

Value pad(Builder& b, Value x, const std::vector<Dim>& before, const std::vector<Dim>& after,
          PadMode mode, Value fill) {
  const std::vector<Dim> added_before = positive_parts(before);
  const std::vector<Dim> added_after = positive_parts(after);
  // A cut may reach into the constant padding of the other end.
  if (mode == PadMode::constant) {
    return cut(b, b.pad(x, added_before, added_after, fill), before, after);
  }
  x = cut(b, x, before, after);
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Dim& size = x.dim(axis);
    const Dim padded = added_before[axis] + size + added_after[axis];
    if (padded == size) continue;
    b.require_at_most(min(padded, 1), size, "an empty axis has nothing to be padded with");
    const Value shift = b.symbolic(added_before[axis]);
    x = b.gather(x, source_positions(b, b.symbolic(size), shift, padded, mode), axis);
  }
  return x;
}

Value gather_padded(Builder& b, Value x, int axis, Value before, Value after, PadMode mode,
                    Value fill) {
  const Value zero = b.symbolic(0);
  const Value size = b.symbolic(x.dim(axis));
  for (Value* amount : {&before, &after}) {
    *amount = clip(b, *amount, b.symbolic(-max_offset), b.symbolic(max_offset));
  }
  const Dim padded = to_size(b, b.add(size, b.add(before, after)), "size");
  if (mode == PadMode::constant) {
    // All padding reads one extra cell at the end.
    const std::vector<Dim> none(x.rank(), 0);
    std::vector<Dim> extra = none;
    extra[axis] = 1;
    const Value position = b.sub(b.iota(padded), before);
    const Value source = b.select(b.less(position, zero), size, b.min(position, size));
    return b.gather(b.pad(x, none, extra, fill), source, axis);
  }
  const Value kept = b.add(size, b.add(b.min(before, zero), b.min(after, zero)));
  b.require_all(b.less_equal(b.symbolic(min(padded, 1)), kept),
                "nothing is left of an axis to pad it with");
  const Value source = source_positions(b, kept, b.max(before, zero), padded, mode);
  return b.gather(x, b.sub(source, b.min(before, zero)), axis);
}

}  // namespace hardtack
