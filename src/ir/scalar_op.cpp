#include "ir/scalar_op.h"

#include <cmath>

namespace hardtack {
namespace {

enum class Domain { numbers, floats, integers, bits, comparable, anything };

struct Row {
  ScalarOp op;
  std::string_view name;
  int arity;
  Domain domain;
  bool costly = false;
};

constexpr bool costly = true;

constexpr Row rows[] = {
    {ScalarOp::neg, "neg", 1, Domain::numbers},
    {ScalarOp::abs, "abs", 1, Domain::numbers},
    {ScalarOp::add, "add", 2, Domain::numbers},
    {ScalarOp::sub, "sub", 2, Domain::numbers},
    {ScalarOp::mul, "mul", 2, Domain::numbers},
    {ScalarOp::div, "div", 2, Domain::numbers, costly},
    {ScalarOp::rem, "rem", 2, Domain::numbers, costly},
    {ScalarOp::pow, "pow", 2, Domain::numbers, costly},
    {ScalarOp::min, "min", 2, Domain::numbers},
    {ScalarOp::max, "max", 2, Domain::numbers},
    {ScalarOp::floor, "floor", 1, Domain::floats},
    {ScalarOp::ceil, "ceil", 1, Domain::floats},
    {ScalarOp::round, "round", 1, Domain::floats},
    {ScalarOp::sqrt, "sqrt", 1, Domain::floats, costly},
    {ScalarOp::exp, "exp", 1, Domain::floats, costly},
    {ScalarOp::expm1, "expm1", 1, Domain::floats, costly},
    {ScalarOp::log, "log", 1, Domain::floats, costly},
    {ScalarOp::log1p, "log1p", 1, Domain::floats, costly},
    {ScalarOp::sin, "sin", 1, Domain::floats, costly},
    {ScalarOp::cos, "cos", 1, Domain::floats, costly},
    {ScalarOp::atan, "atan", 1, Domain::floats, costly},
    {ScalarOp::tanh, "tanh", 1, Domain::floats, costly},
    {ScalarOp::erf, "erf", 1, Domain::floats, costly},
    {ScalarOp::sigmoid, "sigmoid", 1, Domain::floats, costly},
    {ScalarOp::bit_not, "bit_not", 1, Domain::bits},
    {ScalarOp::bit_and, "bit_and", 2, Domain::bits},
    {ScalarOp::bit_or, "bit_or", 2, Domain::bits},
    {ScalarOp::bit_xor, "bit_xor", 2, Domain::bits},
    {ScalarOp::shift_left, "shift_left", 2, Domain::integers},
    {ScalarOp::shift_right, "shift_right", 2, Domain::integers},
    {ScalarOp::equal, "equal", 2, Domain::comparable},
    {ScalarOp::less, "less", 2, Domain::comparable},
    {ScalarOp::less_equal, "less_equal", 2, Domain::comparable},
    {ScalarOp::select, "select", 3, Domain::anything},
};

const Row& row_of(ScalarOp op) {
  const Row& row = rows[static_cast<int>(op)];
  HT_ASSERT(row.op == op);
  return row;
}

}  // namespace

std::string_view to_string(ScalarOp op) { return row_of(op).name; }

int arity(ScalarOp op) { return row_of(op).arity; }

bool accepts(ScalarOp op, DType operand) {
  const bool computable = !is_storage_only(operand);
  switch (row_of(op).domain) {
    case Domain::numbers: return computable && operand != DType::boolean;
    case Domain::floats: return computable && is_float(operand);
    case Domain::integers: return computable && is_integer(operand);
    case Domain::bits: return computable && !is_float(operand);
    case Domain::comparable: return computable;
    case Domain::anything: return true;
  }
  HT_UNREACHABLE();
}

DType result_type(ScalarOp op, DType operand) {
  return is_comparison(op) ? DType::boolean : operand;
}

bool is_comparison(ScalarOp op) { return row_of(op).domain == Domain::comparable; }

bool is_costly(ScalarOp op) { return row_of(op).costly; }

Tensor identity_of(ScalarOp op, DType dtype) {
  // Conversion saturates, so the infinities also give the ends of the integer types.
  const auto from = [dtype](double value) { return Tensor::from_doubles(dtype, {}, {&value, 1}); };
  const std::int64_t all_ones = -1;
  switch (op) {
    case ScalarOp::add:
    case ScalarOp::bit_or: return from(0);
    case ScalarOp::mul: return from(1);
    case ScalarOp::min: return from(HUGE_VAL);
    case ScalarOp::max: return from(-HUGE_VAL);
    case ScalarOp::bit_and: return Tensor::from_integers(dtype, {}, {&all_ones, 1});
    default: HT_UNREACHABLE();
  }
}

}  // namespace hardtack
