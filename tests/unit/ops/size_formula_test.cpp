#include "ops/size_formula.h"

#include <gtest/gtest.h>

#include "ops/builder.h"

namespace hardtack {
namespace {

std::optional<Dim> scaled(const Dim& size, float scale) {
  Builder b;
  const Value product = b.mul(b.cast(b.symbolic(size), DType::f32), b.scalar(DType::f32, scale));
  return size_formula(b.cast(product, DType::i64));
}

TEST(SizeFormula, AgreesWithFloatsAtEverySize) {
  const Dim size = Dim::symbol("n", {2, 2000}, 10);
  for (const float scale : {0.1F, 1.0F / 3, 0.75F, 1.25F, 3.0F}) {
    const std::optional<Dim> formula = scaled(size, scale);
    ASSERT_TRUE(formula.has_value()) << scale;
    for (std::int64_t n = 2; n <= 2000; ++n) {
      ASSERT_EQ(formula.value_or(0).evaluate([&](const Dim&) { return n; }),
                static_cast<std::int64_t>(static_cast<float>(n) * scale))
          << n << " * " << scale;
    }
  }
}

// In floats 1.3 * 10 rounds up to 13, but 1.3 * 90 stays below 117.
TEST(SizeFormula, GivesNoneWhereRoundingIsIrregular) {
  EXPECT_TRUE(scaled(Dim::symbol("n", {1, 80}, 10), 1.3F).has_value());
  EXPECT_FALSE(scaled(Dim::symbol("n", {1, 2000}, 10), 1.3F).has_value());
}

TEST(SizeFormula, NeedsOneBoundedSize) {
  EXPECT_FALSE(scaled(Dim::symbol("n", {1, 1 << 30}, 10), 0.5F).has_value());
  Builder b;
  const auto real_size = [&] {
    return b.cast(b.symbolic(Dim::symbol("n", {1, 9}, 1)), DType::f32);
  };
  const Value sum = b.add(real_size(), real_size());
  EXPECT_FALSE(size_formula(b.cast(sum, DType::i64)).has_value());
}

}  // namespace
}  // namespace hardtack
