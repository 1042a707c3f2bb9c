#include "ops/normalization.h"

#include "ops/arithmetic.h"
#include "ops/composites.h"
#include "ops/reductions.h"
#include "ops/shapes.h"

namespace hardtack {

Value per_channel(Builder& b, Value vector, Value x) {
  expect_rank(vector, 1, "a parameter for each channel");
  expect_min_rank(x, 2, "the input");
  vector = b.expect_shape(vector, {x.dim(1)}, "a parameter does not have one value per channel");
  return along_axis(b, vector, 1, x.rank());
}

Value scale_and_shift(Builder& b, Value x, Value scale, Value bias) {
  const auto fit = [&](Value parameter) {
    return b.broadcast_to(b.cast(parameter, x.dtype()), x.shape());
  };
  const Value scaled = b.mul(x, fit(scale));
  return bias ? b.add(scaled, fit(bias)) : scaled;
}

Value variance_about(Builder& b, Value x, Value mean, const Axes& axes) {
  return reduce_mean(b, square(b, b.sub(x, mean)), axes);
}

Value batch_normalize(Builder& b, Value x, Value mean, Value variance, Value scale, Value bias,
                      double epsilon) {
  const auto as_x = [&](Value parameter) { return b.cast(parameter, x.dtype()); };
  const Value deviation = b.apply(ScalarOp::sqrt, {b.add(as_x(variance), b.like(x, epsilon))});
  const Value factor = b.div(as_x(scale), deviation);
  return scale_and_shift(b, x, factor, b.sub(as_x(bias), b.mul(as_x(mean), factor)));
}

Value group_normalize(Builder& b, Value x, std::int64_t groups, double epsilon) {
  expect_min_rank(x, 2, "the input");
  if (groups < 1) throw UserError("there are {} groups, but there must be at least one", groups);
  const Dim channels = floor_div(x.dim(1), groups);
  b.require_equal(channels * groups, x.dim(1), "the channels do not fill whole groups");
  const Dim members = channels * element_count(sub_shape(x.shape(), 2, x.rank()));
  const Value grouped = b.reshape(x, {x.dim(0), groups, members});
  return b.reshape(normalize(b, grouped, {2}, epsilon), x.shape());
}

Value rms_normalize(Builder& b, Value x, const Axes& axes, double epsilon) {
  const Value mean_square = reduce_mean(b, square(b, x), axes);
  return b.div(x, b.apply(ScalarOp::sqrt, {b.add(mean_square, b.like(x, epsilon))}));
}

Value local_response_normalize(Builder& b, Value x, std::int64_t size, double alpha, double beta,
                               double bias) {
  expect_min_rank(expect_float(x), 2, "the input");
  if (size < 1 || size > max_axis_size) throw UserError("{} is not a number of channels", size);
  std::vector<Window> windows(x.rank());
  windows[1] = {.size = size, .padding = (size - 1) / 2};
  const Value sum = b.window_reduce(ScalarOp::add, square(b, x), windows, x.shape());
  const Value base = b.add(b.like(x, bias), scale(b, sum, alpha / static_cast<double>(size)));
  return b.div(x, power(b, base, b.like(x, beta)));
}

Value log_softmax(Builder& b, Value x, const Axes& axes) {
  const Value shifted = b.sub(x, b.reduce(ScalarOp::max, x, axes));
  // The largest term of the sum is 1. It is left out, lest it swamp the others.
  const Value is_largest = b.equal(shifted, b.like(x, 0));
  const Value terms = b.select(is_largest, b.like(x, 0), b.apply(ScalarOp::exp, {shifted}));
  const Value ties = b.sub(reduce_sum(b, b.cast(is_largest, x.dtype()), axes), b.like(x, 1));
  return b.sub(shifted, b.apply(ScalarOp::log1p, {b.add(reduce_sum(b, terms, axes), ties)}));
}

}  // namespace hardtack
