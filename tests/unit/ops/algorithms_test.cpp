// What the table of cases cannot ask of ONNX Runtime: orders that it leaves open, and random
// numbers.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "../eval/tensors.h"
#include "ir/check.h"
#include "ops/ordering.h"
#include "ops/random.h"
#include "ops/selection.h"
#include "ops/suppression.h"

namespace hardtack {
namespace {

using Tensors = std::vector<Tensor>;

/// Builds `body` with every axis symbolic, and runs it.
Tensors run_dynamic(const Tensors& inputs, const Builder::Body& body, std::uint64_t seed = 0) {
  Builder b;
  Values values;
  for (const Tensor& input : inputs) {
    TensorType type = input.type();
    for (Dim& size : type.shape) size = Dim::symbol("n", {0, Interval::highest}, 4);
    values.push_back(b.input(type));
  }
  const Values outputs = body(b, values);
  const Graph graph = std::move(b).finish(outputs);
  check(graph);
  return evaluate(graph, inputs, seed);
}

Tensor order_of(const Tensor& x, bool descending) {
  return run_dynamic({x}, [&](Builder& b, const Values& in) {
    return Values{b.sort(sort_keys(b, in[0], descending))};
  })[0];
}

TEST(SortKeys, PutNanLastAndTieTheZeros) {
  for (const DType type : {DType::f16, DType::f32, DType::f64}) {
    const Tensor x = floats({7}, {-NAN, 0.0, -0.0, INFINITY, -1, -INFINITY, NAN}, type);
    EXPECT_EQ(order_of(x, false), integers({7}, {5, 4, 1, 2, 3, 0, 6}));
    EXPECT_EQ(order_of(x, true), integers({7}, {0, 6, 3, 1, 2, 4, 5}));
  }
}

TEST(SortKeys, SpanAllOfTheWidestIntegers) {
  const std::vector<std::int64_t> bits = {-1, Interval::lowest, Interval::highest, 0};
  EXPECT_EQ(order_of(integers({4}, bits), true), integers({4}, {2, 3, 0, 1}));
  EXPECT_EQ(order_of(integers({4}, bits, DType::u64), false), integers({4}, {3, 2, 1, 0}));
}

TEST(TopK, PrefersTheEarlierOfEqualsAndChecksK) {
  const auto best_two = [](Builder& b, const Values& in) {
    const TopK best = top_k(b, in[0], 2, 0, true);
    return Values{best.values, best.indices};
  };
  EXPECT_EQ(run_dynamic({floats({3, 2}, {1, 5, 3, 5, 3, 7})}, best_two),
            (Tensors{floats({2, 2}, {3, 7, 3, 5}), integers({2, 2}, {1, 2, 2, 0})}));
  EXPECT_THROW(run_dynamic({counting({1, 2})}, best_two), UserError);
}

TEST(Unique, OrdersRowsOrKeepsTheirFirstOccurrence) {
  const auto unique_rows = [](const Tensor& x, bool sorted) {
    return run_dynamic({x}, [&](Builder& b, const Values& in) {
      const Unique found = unique(b, in[0], 0, sorted);
      return Values{found.values, found.first_indices, found.inverse, found.counts};
    });
  };
  const Tensor x = floats({4, 2}, {2, 0, 1, 9, 2, 0, 1, 3});
  EXPECT_EQ(unique_rows(x, true),
            (Tensors{floats({3, 2}, {1, 3, 1, 9, 2, 0}), integers({3}, {3, 1, 0}),
                     integers({4}, {2, 1, 2, 0}), integers({3}, {1, 1, 2})}));
  EXPECT_EQ(unique_rows(x, false),
            (Tensors{floats({3, 2}, {2, 0, 1, 9, 1, 3}), integers({3}, {0, 1, 3}),
                     integers({4}, {0, 1, 0, 2}), integers({3}, {2, 1, 1})}));
  EXPECT_EQ(unique_rows(counting({0, 2}), false)[0], counting({0, 2}));
}

TEST(NonZero, CountsNanAndHandlesEmptyResults) {
  const auto body = [](Builder& b, const Values& in) { return Values{nonzero(b, in[0])}; };
  EXPECT_EQ(run_dynamic({floats({2, 3}, {0, NAN, -0.0, 2, 0, 1})}, body)[0],
            integers({2, 3}, {0, 1, 1, 1, 0, 2}));
  EXPECT_EQ(run_dynamic({counting({2, 0})}, body)[0], integers({2, 0}, {}));
  EXPECT_EQ(run_dynamic({floats({}, {3})}, body)[0], integers({0, 1}, {}));
}

TEST(Compress, RefusesToSelectBeyondTheAxis) {
  const auto body = [](Builder& b, const Values& in) {
    return Values{compress(b, in[0], in[1], 0)};
  };
  EXPECT_EQ(run_dynamic({counting({2}), integers({3}, {0, 1, 0}, DType::boolean)}, body)[0],
            floats({1}, {1}));
  EXPECT_THROW(run_dynamic({counting({2}), integers({3}, {0, 0, 1}, DType::boolean)}, body),
               UserError);
}

TEST(NonMaxSuppression, ASuppressedBoxSuppressesNothing) {
  const auto body = [](Builder& b, const Values& in) {
    return Values{non_max_suppression(b, in[0], in[1], {b.symbolic(9), b.like(in[0], 0.3)})};
  };
  // Each box overlaps the next by a third.
  const Tensor boxes = floats({1, 3, 4}, {0, 0, 1, 2, 0, 1, 1, 3, 0, 2, 1, 4});
  EXPECT_EQ(run_dynamic({boxes, floats({1, 2, 3}, {1, 2, 3, 1, 3, 2})}, body)[0],
            integers({3, 3}, {0, 0, 2, 0, 0, 0, 0, 1, 1}));
  EXPECT_EQ(run_dynamic({counting({1, 0, 4}), counting({1, 2, 0})}, body)[0], integers({0, 3}, {}));
}

constexpr std::int64_t draws = 40000;
/// Five standard errors of a mean of that many numbers of variance 1.
constexpr double chance = 5.0 / 200;

std::vector<double> draw(decltype(random_uniform) distribution, DType type, std::uint64_t stream,
                         std::uint64_t seed) {
  const auto body = [&](Builder& b, const Values&) {
    return Values{b.cast(distribution(b, random_stream(b, stream), type, {draws}), DType::f64)};
  };
  const Tensor drawn = run_dynamic({}, body, seed)[0];
  return {drawn.elements<double>().begin(), drawn.elements<double>().end()};
}

double share_below(const std::vector<double>& x, double bound) {
  return static_cast<double>(std::ranges::count_if(x, [&](double v) { return v < bound; })) / draws;
}

double mean_product(const std::vector<double>& x, const std::vector<double>& y) {
  return std::inner_product(x.begin(), x.end(), y.begin(), 0.0) / draws;
}

TEST(Random, FollowsItsDistribution) {
  for (const DType type : {DType::f32, DType::f64}) {
    const std::vector<double> uniform = draw(random_uniform, type, 0, 0);
    EXPECT_EQ(share_below(uniform, 0), 0);
    EXPECT_EQ(share_below(uniform, 1), 1);
    for (const double p : {0.1, 0.5, 0.8}) EXPECT_NEAR(share_below(uniform, p), p, chance / 2);

    const std::vector<double> normal = draw(random_normal, type, 0, 0);
    for (const double x : {-2.0, -0.5, 0.0, 1.0}) {
      EXPECT_NEAR(share_below(normal, x), std::erfc(-x / std::sqrt(2)) / 2, chance / 2);
    }
  }
}

TEST(Random, RepeatsOnlyForTheSameSeedAndStream) {
  const std::vector<double> x = draw(random_normal, DType::f32, 1, 2);
  EXPECT_EQ(x, draw(random_normal, DType::f32, 1, 2));
  EXPECT_NEAR(mean_product(x, draw(random_normal, DType::f32, 1, 3)), 0, chance);
  EXPECT_NEAR(mean_product(x, draw(random_normal, DType::f32, 2, 2)), 0, chance);
  EXPECT_NEAR(mean_product(x, draw(random_normal, DType::f32, 2, 1)), 0, chance);
}

TEST(Random, DrawsClassesByTheirWeights) {
  const auto body = [](Builder& b, const Values& in) {
    return Values{b.cast(random_classes(b, random_stream(b, 0), in[0], draws), DType::f64)};
  };
  const Tensor logits = floats({1, 4}, {-INFINITY, 1000, 1000 + std::log(3), -INFINITY});
  const Tensor drawn = run_dynamic({logits}, body)[0];
  const std::vector<double> classes(drawn.elements<double>().begin(),
                                    drawn.elements<double>().end());
  EXPECT_EQ(share_below(classes, 1), 0);
  EXPECT_NEAR(share_below(classes, 2), 0.25, chance / 2);
  EXPECT_EQ(share_below(classes, 3), 1);
}

}  // namespace
}  // namespace hardtack
