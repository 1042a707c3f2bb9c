#include "ir/dim.h"

#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <random>

#include "support/error.h"

namespace hardtack {

void PrintTo(const Dim& dim, std::ostream* out) { *out << to_string(dim); }

namespace {

Dim size(const std::string& label) { return Dim::symbol(label, {0, 1 << 30}, 16); }

TEST(Dim, EqualPolynomialsAreEqual) {
  const Dim a = size("a");
  const Dim b = size("b");
  EXPECT_EQ((a + b) * (a - b), a * a - b * b);
  EXPECT_EQ(a + 3 - a, 3);
  EXPECT_NE(a, size("a"));
}

TEST(Dim, StridedConvolutionsCompose) {
  const Dim h = size("h");
  const auto halve = [](const Dim& x) { return floor_div(x + 2 - 3, 2) + 1; };
  EXPECT_EQ(halve(halve(h)), ceil_div(h, 4));
  EXPECT_TRUE(provably_le(floor_div(h, 2), h));
}

TEST(Dim, DivisionUndoesLinearising) {
  const Dim m = size("m");
  const Dim n = size("n");
  const Dim i = Dim::index("i", m);
  const Dim j = Dim::index("j", n);
  const Dim k = Dim::index("k", 32);
  const Dim flat = (i * n + j) * 32 + k;
  EXPECT_EQ(floor_div(flat, 32 * n), i);
  EXPECT_EQ(mod(floor_div(flat, 32), n), j);
  EXPECT_EQ(mod(flat, 32), k);
  EXPECT_EQ(floor_div(j * 32 + k, 128), floor_div(j, 4));
  EXPECT_EQ(floor_div(m * n * 384, m * 12), n * 32);
  EXPECT_TRUE(provably_lt(floor_div(Dim::index("t", m * n), n), m));
}

TEST(Dim, BroadcastIsASet) {
  const Dim a = size("a");
  const Dim b = size("b");
  EXPECT_EQ(broadcast(broadcast(a, b), a), broadcast(b, a));
  EXPECT_EQ(broadcast(a, 1), a);
  EXPECT_EQ(broadcast(a, 5), 5);
  EXPECT_EQ(broadcast(a, min(a, 512)), a);
  EXPECT_EQ(broadcast(a, b).evaluate([&](const Dim& x) { return x == a ? 1 : 0; }), 0);
}

TEST(Dim, TheEndsOfInt64AreSafeBounds) {
  const Dim a = size("a");
  EXPECT_EQ(min(a - 2, Interval::highest), a - 2);
  EXPECT_EQ(max(a + 2, Interval::lowest), a + 2);
  EXPECT_THROW(Dim(Interval::highest) + 1, UserError);
}

using Assignment = std::map<Dim, std::int64_t>;

/// An expression, and its value under each assignment as plain arithmetic gives it.
struct Sample {
  Dim dim;
  std::vector<double> values;
};

class Sampler {
 public:
  explicit Sampler(unsigned seed) : random_(seed) {
    const Dim n = Dim::symbol("n", {1, 12}, 6);
    const Dim m = Dim::symbol("m", {0, 40}, 7);
    const Dim s = Dim::symbol("s", {-9, 9}, 2);
    symbols_ = {n, m, s, Dim::index("i", n), Dim::index("j", 4)};
    for (int i = 0; i < 24; ++i) {
      const std::int64_t extent = pick(1, 12);
      assignments.push_back({{n, extent},
                             {m, pick(0, 40)},
                             {s, pick(-9, 9)},
                             {symbols_[3], pick(0, extent - 1)},
                             {symbols_[4], pick(0, 3)}});
    }
  }

  Sample sample(int depth) {
    if (depth == 0) return leaf(pick(0, 2) == 0 ? Dim(pick(-4, 8)) : symbols_[pick(0, 4)]);
    const Sample a = sample(depth - 1);
    const Sample b = sample(static_cast<int>(pick(0, depth - 1)));
    const Sample d = leaf((pick(0, 1) == 0 ? Dim(1) : symbols_[0] + pick(0, 1)) *
                          (pick(0, 4) == 0 ? -2 : pick(1, 8)));
    switch (pick(0, 7)) {
      case 0: return join(a, b, a.dim - b.dim, std::minus());
      case 1: return join(a, b, a.dim * b.dim, std::multiplies());
      case 2: return join(a, d, a.dim * d.dim, std::multiplies());
      case 3:
        return join(a, d, floor_div(a.dim, d.dim),
                    [](double x, double y) { return std::floor(x / y); });
      case 4:
        return join(a, d, mod(a.dim, d.dim),
                    [](double x, double y) { return x - y * std::floor(x / y); });
      case 5:
        return join(a, b, min(a.dim, b.dim), [](double x, double y) { return std::min(x, y); });
      case 6:
        return join(a, b, max(a.dim, b.dim), [](double x, double y) { return std::max(x, y); });
      default: return join(a, b, a.dim + b.dim, std::plus());
    }
  }

  std::vector<Assignment> assignments;

 private:
  std::int64_t pick(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(random_() % (high - low + 1));
  }

  Sample leaf(const Dim& dim) const {
    Sample result{dim, {}};
    for (const Assignment& values : assignments) {
      result.values.push_back(dim.evaluate([&](const Dim& symbol) { return values.at(symbol); }));
    }
    return result;
  }

  static Sample join(const Sample& a, const Sample& b, const Dim& dim,
                     const std::function<double(double, double)>& function) {
    Sample result{dim, a.values};
    std::transform(a.values.begin(), a.values.end(), b.values.begin(), result.values.begin(),
                   function);
    return result;
  }

  std::mt19937 random_;
  std::vector<Dim> symbols_;
};

TEST(Dim, SimplifyingKeepsValuesAndRangesHold) {
  for (unsigned seed = 0; seed < 1500; ++seed) {
    Sampler sampler(seed);
    const Sample sample = sampler.sample(4);
    for (std::size_t i = 0; i < sample.values.size(); ++i) {
      const std::int64_t value =
          sample.dim.evaluate([&](const Dim& symbol) { return sampler.assignments[i].at(symbol); });
      ASSERT_EQ(value, sample.values[i]) << "seed " << seed << ": " << to_string(sample.dim);
      ASSERT_LE(sample.dim.range().min, value) << "seed " << seed;
      ASSERT_GE(sample.dim.range().max, value) << "seed " << seed;
    }
  }
}

TEST(Dim, SizesThatNameEachOtherTwiceStayCheap) {
  const auto nested = [](Dim size, const Dim& divisor) {
    for (int i = 0; i < 60; ++i) size = floor_div(size, divisor) + mod(size, divisor + 1);
    return size;
  };
  const Dim n = Dim::symbol("n", {0, 1000}, 7);
  const Dim m = Dim::symbol("m", {0, 1000}, 7);
  const Dim divisor = Dim::symbol("d", {1, 1000}, 1);
  const Dim size = nested(n, divisor);
  EXPECT_EQ(size.substitute(n, m), nested(m, divisor));
  EXPECT_EQ(size.hash(), nested(n, divisor).hash());
  EXPECT_EQ(size.symbols(), (std::vector{n, divisor}));
  EXPECT_EQ(size.evaluate([&](const Dim& symbol) { return symbol == n ? 7 : 1; }),
            nested(7, 1).value());
  EXPECT_LT(to_string(size).size(), 1000);
}

}  // namespace
}  // namespace hardtack
