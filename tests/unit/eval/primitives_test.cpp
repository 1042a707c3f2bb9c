#include <cmath>
#include <limits>

#include "tensors.h"

namespace hardtack {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr std::int64_t lowest = std::numeric_limits<std::int64_t>::min();
constexpr std::int64_t highest = std::numeric_limits<std::int64_t>::max();

Tensor run(Op op, const std::vector<Tensor>& operands, const TensorType& type) {
  return evaluate(Node{.op = std::move(op), .results = {type}}, operands).at(0);
}

testing::AssertionResult gives(Op op, const std::vector<Tensor>& operands, const Tensor& expected) {
  const Tensor found = run(std::move(op), operands, expected.type());
  if (found == expected) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "it gave " << testing::PrintToString(found);
}

struct IntegerCase {
  ScalarOp function;
  DType type;
  std::vector<std::int64_t> operands;
  std::int64_t expected;
};

TEST(Elementwise, IntegersAreDefinedEverywhere) {
  const IntegerCase cases[] = {
      {ScalarOp::add, DType::i8, {127, 1}, -128},
      {ScalarOp::sub, DType::u8, {0, 1}, 255},
      {ScalarOp::mul, DType::i64, {highest, 2}, -2},
      {ScalarOp::neg, DType::i64, {lowest}, lowest},
      {ScalarOp::abs, DType::i8, {-128}, -128},
      {ScalarOp::abs, DType::i32, {-5}, 5},
      {ScalarOp::abs, DType::u64, {-1}, -1},
      {ScalarOp::div, DType::i32, {-7, 2}, -3},
      {ScalarOp::div, DType::i32, {7, 0}, 0},
      {ScalarOp::div, DType::i16, {-32768, -1}, -32768},
      {ScalarOp::div, DType::i64, {lowest, -1}, lowest},
      {ScalarOp::div, DType::u64, {5, -1}, 0},
      {ScalarOp::rem, DType::i32, {-7, 2}, -1},
      {ScalarOp::rem, DType::u8, {7, 0}, 0},
      {ScalarOp::rem, DType::i64, {lowest, -1}, 0},
      {ScalarOp::pow, DType::u8, {3, 6}, 729 % 256},
      {ScalarOp::pow, DType::i32, {0, 0}, 1},
      {ScalarOp::pow, DType::i32, {2, -1}, 0},
      {ScalarOp::pow, DType::i32, {0, -1}, 0},
      {ScalarOp::pow, DType::i32, {-1, -3}, -1},
      {ScalarOp::min, DType::i64, {-1, 1}, -1},
      {ScalarOp::min, DType::u64, {-1, 1}, 1},
      {ScalarOp::max, DType::i8, {-1, 1}, 1},
      {ScalarOp::shift_left, DType::i8, {1, 7}, -128},
      {ScalarOp::shift_left, DType::i8, {1, 8}, 0},
      {ScalarOp::shift_left, DType::i64, {1, 64}, 0},
      {ScalarOp::shift_left, DType::i32, {1, -1}, 0},
      {ScalarOp::shift_right, DType::i8, {-8, 1}, -4},
      {ScalarOp::shift_right, DType::i8, {-8, -1}, -1},
      {ScalarOp::shift_right, DType::u64, {-1, 64}, 0},
      {ScalarOp::bit_not, DType::u8, {1}, 254},
      {ScalarOp::bit_not, DType::boolean, {1}, 0},
      {ScalarOp::bit_not, DType::boolean, {0}, 1},
      {ScalarOp::bit_and, DType::i16, {12, 10}, 8},
      {ScalarOp::bit_or, DType::i16, {12, 10}, 14},
      {ScalarOp::bit_xor, DType::boolean, {1, 1}, 0},
      {ScalarOp::less, DType::u64, {1, -1}, 1},
      {ScalarOp::less_equal, DType::i8, {1, -1}, 0},
      {ScalarOp::equal, DType::i64, {highest, highest - 1}, 0},
  };
  for (const IntegerCase& c : cases) {
    std::vector<Tensor> operands;
    operands.reserve(c.operands.size());
    for (const std::int64_t value : c.operands) operands.push_back(integers({}, {value}, c.type));
    const Tensor expected = integers({}, {c.expected}, result_type(c.function, c.type));
    EXPECT_TRUE(gives(op::Elementwise{c.function}, operands, expected))
        << to_string(c.function) << ' ' << to_string(c.type) << ' ' << to_string(c.operands);
  }
}

struct FloatCase {
  ScalarOp function;
  std::vector<double> operands;
  double expected;
};

TEST(Elementwise, FunctionsOfFloats) {
  const FloatCase cases[] = {
      {ScalarOp::neg, {2}, -2},
      {ScalarOp::abs, {-2}, 2},
      {ScalarOp::div, {1, 0}, infinity},
      {ScalarOp::rem, {-7.5, 2}, -1.5},
      {ScalarOp::pow, {-2, -3}, -0.125},
      {ScalarOp::floor, {-1.5}, -2},
      {ScalarOp::ceil, {-1.5}, -1},
      {ScalarOp::round, {2.5}, 2},
      {ScalarOp::round, {-3.5}, -4},
      {ScalarOp::sqrt, {2}, 1.4142135623730951},
      {ScalarOp::exp, {1}, 2.718281828459045},
      {ScalarOp::expm1, {1}, 1.718281828459045},
      {ScalarOp::log, {2}, 0.6931471805599453},
      {ScalarOp::log1p, {1}, 0.6931471805599453},
      {ScalarOp::sin, {1}, 0.8414709848078965},
      {ScalarOp::cos, {1}, 0.5403023058681398},
      {ScalarOp::atan, {1}, 0.7853981633974483},
      {ScalarOp::tanh, {1}, 0.7615941559557649},
      {ScalarOp::erf, {1}, 0.8427007929497149},
      {ScalarOp::sigmoid, {1}, 0.7310585786300049},
      {ScalarOp::sigmoid, {-720}, 2.0322308024e-313},
  };
  for (const FloatCase& c : cases) {
    const auto result_in = [&](DType type) {
      std::vector<Tensor> operands;
      operands.reserve(c.operands.size());
      for (const double value : c.operands) operands.push_back(floats({}, {value}, type));
      return run(op::Elementwise{c.function}, operands, {type, {}}).double_at(0);
    };
    EXPECT_DOUBLE_EQ(result_in(DType::f64), c.expected) << to_string(c.function);
    EXPECT_FLOAT_EQ(result_in(DType::f32), c.expected) << to_string(c.function);
  }
}

TEST(Elementwise, MinAndMaxPassNanOn) {
  for (const ScalarOp function : {ScalarOp::min, ScalarOp::max}) {
    const Tensor result = run(op::Elementwise{function},
                              {floats({2}, {NAN, 1}), floats({2}, {1, NAN})}, {DType::f32, {2}});
    EXPECT_TRUE(std::isnan(result.double_at(0)) && std::isnan(result.double_at(1)));
  }
}

TEST(Elementwise, SelectMovesAnyType) {
  EXPECT_TRUE(gives(op::Elementwise{ScalarOp::select},
                    {integers({2}, {1, 0}, DType::boolean), floats({2}, {1, 2}, DType::f16),
                     floats({2}, {3, 4}, DType::f16)},
                    floats({2}, {1, 4}, DType::f16)));
}

TEST(Cast, SaturatesFloatsAndWrapsIntegers) {
  const Tensor x = floats({5}, {-1.9, 300, -infinity, NAN, 0});
  EXPECT_TRUE(gives(op::Cast{}, {x}, integers({5}, {-1, 127, -128, 0, 0}, DType::i8)));
  EXPECT_TRUE(gives(op::Cast{}, {x}, integers({5}, {1, 1, 1, 1, 0}, DType::boolean)));
  const Tensor y = integers({2}, {-1, 256}, DType::i16);
  EXPECT_TRUE(gives(op::Cast{}, {y}, integers({2}, {255, 0}, DType::u8)));
  EXPECT_TRUE(gives(op::Cast{}, {y}, floats({2}, {-1, 256}, DType::bf16)));
  EXPECT_TRUE(gives(op::Cast{}, {integers({}, {-1}, DType::u64)}, floats({}, {0x1p64})));
  EXPECT_TRUE(gives(op::Bitcast{}, {floats({}, {1})}, integers({}, {0x3f800000}, DType::u32)));
}

TEST(Views, MoveElementsOfEverySize) {
  for (const DType type : {DType::u8, DType::f16, DType::f32, DType::i64}) {
    const auto of = [&](Extents extents, const std::vector<std::int64_t>& values) {
      return integers(std::move(extents), values, type);
    };
    EXPECT_TRUE(gives(op::Transpose{{2, 0, 1}}, {counting({2, 2, 3}, type)},
                      of({3, 2, 2}, {0, 3, 6, 9, 1, 4, 7, 10, 2, 5, 8, 11})));
    EXPECT_TRUE(gives(op::Broadcast{}, {counting({1, 2, 1}, type)},
                      of({2, 2, 2}, {0, 0, 1, 1, 0, 0, 1, 1})));
    EXPECT_TRUE(
        gives(op::Slice{{2, 1}, {-2, 2}}, {counting({3, 4}, type)}, of({2, 2}, {9, 11, 1, 3})));
    EXPECT_TRUE(gives(op::Pad{{1, 0}, {0, 1}}, {counting({1, 2}, type), of({}, {9})},
                      of({2, 3}, {9, 9, 9, 0, 1, 9})));
    EXPECT_TRUE(gives(op::Concat{1}, {of({2, 1}, {8, 9}), of({2, 0}, {}), counting({2, 2}, type)},
                      of({2, 3}, {8, 0, 1, 9, 2, 3})));
  }
}

TEST(Gather, ClampsIndices) {
  EXPECT_TRUE(gives(op::Gather{1}, {counting({2, 3}), integers({1, 3}, {-4, 1, 7})},
                    floats({2, 1, 3}, {0, 1, 2, 3, 4, 5})));
  EXPECT_TRUE(gives(op::Gather{0}, {counting({0, 3}), integers({0}, {})}, counting({0, 3})));
}

TEST(Scatter, GoesInOrderAndLeavesItsOperandAlone) {
  const std::vector<Tensor> operands = {counting({3, 2}), integers({3}, {2, -1, 9}),
                                        floats({3, 2}, {10, 20, 30, 40, 50, 60})};
  EXPECT_TRUE(gives(op::Scatter{}, operands, floats({3, 2}, {30, 40, 2, 3, 50, 60})));
  EXPECT_TRUE(gives(op::Scatter{ScalarOp::add}, operands, floats({3, 2}, {30, 41, 2, 3, 64, 85})));
  EXPECT_EQ(operands[0], counting({3, 2}));
}

TEST(Reduce, CombinesSeveralAxes) {
  EXPECT_TRUE(
      gives(op::Reduce{ScalarOp::add, {0, 2}}, {counting({2, 2, 2})}, floats({1, 2, 1}, {10, 18})));
  EXPECT_TRUE(gives(op::Reduce{ScalarOp::bit_and, {1}},
                    {integers({2, 2}, {1, 1, 1, 0}, DType::boolean)},
                    integers({2, 1}, {1, 0}, DType::boolean)));
}

TEST(Reduce, OfNothingIsTheIdentity) {
  EXPECT_TRUE(gives(op::Reduce{ScalarOp::max, {0}}, {counting({0})}, floats({1}, {-infinity})));
  EXPECT_TRUE(gives(op::Reduce{ScalarOp::min, {0}}, {counting({0}, DType::i8)},
                    integers({1}, {127}, DType::i8)));
}

TEST(Reduce, SumsInDoublePrecision) {
  EXPECT_TRUE(
      gives(op::Reduce{ScalarOp::add, {0}}, {floats({3}, {1e9, 1, -1e9})}, floats({1}, {1})));
}

TEST(PrefixScan, IncludesEachElement) {
  const Tensor x = counting({2, 3}, DType::i64);
  EXPECT_TRUE(gives(op::PrefixScan{ScalarOp::add, 1}, {x}, integers({2, 3}, {0, 1, 3, 3, 7, 12})));
  EXPECT_TRUE(gives(op::PrefixScan{ScalarOp::mul, 0}, {x}, integers({2, 3}, {0, 1, 2, 0, 4, 10})));
}

TEST(WindowReduce, LeavesOutCellsBeyondTheInput) {
  const Window strided{.size = 2, .stride = 2, .padding = 1};
  const Window dilated{.size = 2, .dilation = 2};
  EXPECT_TRUE(gives(op::WindowReduce{ScalarOp::add, {strided, dilated}}, {counting({3, 4})},
                    floats({2, 3}, {2, 4, 2, 28, 32, 16})));
  EXPECT_TRUE(gives(op::WindowReduce{ScalarOp::max, {strided}}, {floats({2}, {-1, -2})},
                    floats({3}, {-1, -2, -infinity})));
}

TEST(MatMul, MultipliesEachBatch) {
  EXPECT_TRUE(gives(op::MatMul{}, {counting({2, 1, 3}), counting({2, 3, 2})},
                    floats({2, 1, 2}, {10, 13, 100, 112})));
  // The sum of the squares below 19.
  EXPECT_TRUE(gives(op::MatMul{}, {counting({1, 19}), counting({19, 1})}, floats({1, 1}, {2109})));
  EXPECT_TRUE(gives(op::MatMul{}, {counting({40, 1}), floats({1, 1}, {1})}, counting({40, 1})));
  EXPECT_TRUE(gives(op::MatMul{}, {counting({1, 0}), counting({0, 2})}, floats({1, 2}, {0, 0})));
}

TEST(MatMul, AccumulatesInTheResultsType) {
  EXPECT_TRUE(
      gives(op::MatMul{},
            {integers({1, 2}, {255, 255}, DType::u8), integers({2, 1}, {-128, -1}, DType::i8)},
            integers({1, 1}, {-32895}, DType::i32)));
}

TEST(Conv, FollowsItsWindows) {
  const Window strided{.size = 2, .stride = 2, .padding = 1};
  const Window dilated{.size = 2, .dilation = 2};
  EXPECT_TRUE(gives(op::Conv{{strided, dilated}},
                    {counting({1, 3, 4, 1}), floats({1, 1, 2, 2}, {1, 10, 100, 1000})},
                    floats({1, 2, 2, 1}, {2000, 3100, 10864, 11975})));
}

TEST(Conv, KeepsGroupsAndImagesApart) {
  EXPECT_TRUE(gives(op::Conv{{Window{}}, 2}, {counting({2, 1, 4}), counting({4, 2, 1})},
                    floats({2, 1, 4}, {1, 3, 23, 33, 5, 23, 59, 85})));
}

TEST(Sort, IsStableInEachRow) {
  EXPECT_TRUE(gives(op::Sort{}, {integers({2, 4}, {5, lowest, 5, 0, 1, 1, highest, 1})},
                    integers({2, 4}, {1, 3, 0, 2, 0, 1, 3, 2})));
}

}  // namespace
}  // namespace hardtack
