#include "eval/elementwise.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "eval/arithmetic.h"
#include "ir/element.h"

namespace hardtack::eval {
namespace {

template <typename Function>
decltype(auto) visit_working_type(DType type, Function&& function) {
  switch (type) {
    case DType::f32: return function(float{});
    case DType::f64: return function(double{});
    case DType::i64: return function(std::int64_t{});
    case DType::u64: return function(std::uint64_t{});
    default: HT_UNREACHABLE();
  }
}

/// A captureless lambda of one or two T's, as a loop.
template <typename T, typename Function>
RowFunction over_rows(Function /*function*/) {
  return [](const std::byte* a, const std::byte* b, std::byte* result, std::int64_t count) {
    const auto* left = reinterpret_cast<const T*>(a);
    const auto* right = reinterpret_cast<const T*>(b);
    const auto at = [=](std::int64_t i) {
      if constexpr (std::is_invocable_v<Function, T>) {
        return Function{}(left[i]);
      } else {
        return Function{}(left[i], right[i]);
      }
    };
    auto* out = reinterpret_cast<decltype(at(0))*>(result);
    for (std::int64_t i = 0; i < count; ++i) out[i] = at(i);
  };
}

template <typename T>
RowFunction float_function(ScalarOp function) {
  switch (function) {
    case ScalarOp::floor: return over_rows<T>([](T x) -> T { return std::floor(x); });
    case ScalarOp::ceil: return over_rows<T>([](T x) -> T { return std::ceil(x); });
    case ScalarOp::round: return over_rows<T>([](T x) -> T { return std::nearbyint(x); });
    case ScalarOp::sqrt: return over_rows<T>([](T x) -> T { return std::sqrt(x); });
    case ScalarOp::exp: return over_rows<T>([](double x) -> T { return std::exp(x); });
    case ScalarOp::expm1: return over_rows<T>([](double x) -> T { return std::expm1(x); });
    case ScalarOp::log: return over_rows<T>([](double x) -> T { return std::log(x); });
    case ScalarOp::log1p: return over_rows<T>([](double x) -> T { return std::log1p(x); });
    case ScalarOp::sin: return over_rows<T>([](double x) -> T { return std::sin(x); });
    case ScalarOp::cos: return over_rows<T>([](double x) -> T { return std::cos(x); });
    case ScalarOp::atan: return over_rows<T>([](double x) -> T { return std::atan(x); });
    case ScalarOp::tanh: return over_rows<T>([](double x) -> T { return std::tanh(x); });
    case ScalarOp::erf: return over_rows<T>([](double x) -> T { return std::erf(x); });
    case ScalarOp::sigmoid: return over_rows<T>([](double x) -> T { return sigmoid(x); });
    default: HT_UNREACHABLE();
  }
}

template <typename T>
RowFunction integer_function(ScalarOp function) {
  using Bits = std::uint64_t;
  switch (function) {
    case ScalarOp::bit_not: return over_rows<Bits>([](Bits x) { return ~x; });
    case ScalarOp::bit_and: return over_rows<Bits>([](Bits a, Bits b) { return a & b; });
    case ScalarOp::bit_or: return over_rows<Bits>([](Bits a, Bits b) { return a | b; });
    case ScalarOp::bit_xor: return over_rows<Bits>([](Bits a, Bits b) { return a ^ b; });
    case ScalarOp::shift_left: return over_rows<T>([](T a, T b) { return shift_left(a, b); });
    case ScalarOp::shift_right: return over_rows<T>([](T a, T b) { return shift_right(a, b); });
    default: HT_UNREACHABLE();
  }
}

template <typename T>
RowFunction number_function(ScalarOp function) {
  using W = Wrapping<T>;
  switch (function) {
    case ScalarOp::neg: return over_rows<T>([](T x) { return negate(x); });
    case ScalarOp::abs: return over_rows<T>([](T x) { return absolute(x); });
    case ScalarOp::add: return over_rows<W>([](W a, W b) { return a + b; });
    case ScalarOp::sub: return over_rows<W>([](W a, W b) { return a - b; });
    case ScalarOp::mul: return over_rows<W>([](W a, W b) { return a * b; });
    case ScalarOp::div: return over_rows<T>([](T a, T b) { return divide(a, b); });
    case ScalarOp::rem: return over_rows<T>([](T a, T b) { return truncated_remainder(a, b); });
    case ScalarOp::pow: return over_rows<T>([](T a, T b) { return power(a, b); });
    case ScalarOp::min: return over_rows<T>([](T a, T b) { return minimum(a, b); });
    case ScalarOp::max: return over_rows<T>([](T a, T b) { return maximum(a, b); });
    case ScalarOp::equal: return over_rows<T>([](T a, T b) { return a == b; });
    case ScalarOp::less: return over_rows<T>([](T a, T b) { return a < b; });
    case ScalarOp::less_equal: return over_rows<T>([](T a, T b) { return a <= b; });
    default:
      if constexpr (std::is_floating_point_v<T>) {
        return float_function<T>(function);
      } else {
        return integer_function<T>(function);
      }
  }
}

template <typename To, typename From>
RowFunction conversion() {
  return over_rows<From>([](From x) { return convert<To>(x); });
}

/// The C++ type of working_type().
template <typename T>
using Working =
    std::conditional_t<std::is_integral_v<T>,
                       std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>,
                       std::conditional_t<is_half<T>, float, T>>;

Tensor map_rows(RowFunction function, const Tensor& a, const Tensor& b, DType result_type) {
  HT_ASSERT(a.dtype() == b.dtype() && a.extents() == b.extents());
  Tensor result(result_type, a.extents());
  function(a.bytes().data(), b.bytes().data(), result.mutable_bytes().data(), a.size());
  return result;
}

Tensor widened(const Tensor& x) {
  const DType working = working_type(x.dtype());
  if (x.dtype() == working) return x;
  const RowFunction function =
      visit_dtype(x.dtype(), []<typename T>(T) { return conversion<Working<T>, T>(); });
  return map_rows(function, x, x, working);
}

Tensor select(const Tensor& condition, const Tensor& if_true, const Tensor& if_false) {
  HT_ASSERT(condition.extents() == if_true.extents() && if_true.type() == if_false.type());
  Tensor result(if_true.dtype(), if_true.extents());
  const std::size_t width = size_of(result.dtype());
  const std::span<const std::uint8_t> flags = condition.elements<std::uint8_t>();
  const std::byte* const sources[] = {if_false.bytes().data(), if_true.bytes().data()};
  std::byte* const out = result.mutable_bytes().data();
  for (std::size_t i = 0; i < flags.size(); ++i) {
    std::memcpy(out + i * width, sources[flags[i] != 0] + i * width, width);
  }
  return result;
}

}  // namespace

DType working_type(DType type) {
  if (is_float(type)) return type == DType::f64 ? DType::f64 : DType::f32;
  return is_signed_integer(type) ? DType::i64 : DType::u64;
}

DType accumulator_type(DType type) { return is_float(type) ? DType::f64 : working_type(type); }

RowFunction row_function(ScalarOp function, DType working) {
  return visit_working_type(working, [&]<typename T>(T) { return number_function<T>(function); });
}

// Going by way of the working type changes no value, and spares a loop for every pair of types.
Tensor cast(const Tensor& x, DType to) {
  if (x.dtype() == to) return x;
  Tensor wide = widened(x);
  if (wide.dtype() == to) return wide;
  const RowFunction function = visit_working_type(wide.dtype(), [&]<typename From>(From) {
    return visit_dtype(to, []<typename To>(To) { return conversion<To, From>(); });
  });
  return map_rows(function, wide, wide, to);
}

Tensor bitcast(const Tensor& x, DType to) {
  HT_ASSERT(size_of(x.dtype()) == size_of(to));
  const auto owner = std::make_shared<const Tensor>(x);
  return {to, x.extents(), std::shared_ptr<const std::byte>(owner, x.bytes().data())};
}

Tensor apply(ScalarOp function, std::span<const Tensor> operands) {
  HT_ASSERT(std::ssize(operands) == arity(function));
  if (function == ScalarOp::select) return select(operands[0], operands[1], operands[2]);

  const DType type = operands[0].dtype();
  if (function == ScalarOp::bit_not && type == DType::boolean) {
    const Tensor with_false[] = {operands[0], Tensor(type, operands[0].extents())};
    return apply(ScalarOp::equal, with_false);
  }
  const Tensor a = widened(operands[0]);
  const Tensor b = operands.size() == 2 ? widened(operands[1]) : a;
  const RowFunction rows = row_function(function, a.dtype());
  if (is_comparison(function)) return map_rows(rows, a, b, DType::boolean);
  return cast(map_rows(rows, a, b, a.dtype()), type);
}

}  // namespace hardtack::eval
