#include "passes/integers/forms.h"

#include <algorithm>
#include <cmath>

#include "eval/evaluate.h"
#include "ops/composites.h"
#include "passes/integers/arithmetic.h"
#include "passes/integers/conversions.h"
#include "passes/integers/curves.h"
#include "passes/integers/movement.h"
#include "passes/integers/products.h"
#include "passes/match.h"

namespace hardtack::block_float {
namespace {

using Form = std::optional<Block>;

bool meets_input(const Window& window, std::int64_t position, std::int64_t size) {
  const std::int64_t start = position * window.stride - window.padding.value();
  const std::int64_t cell = start >= 0 ? 0 : (window.dilation - 1 - start) / window.dilation;
  return cell < window.size && start + cell * window.dilation < size;
}

/// A window that misses it would give the identity, which is beyond every bound.
bool every_window_meets_input(const Node& pool) {
  const std::vector<Window>& windows = pool.as<op::WindowReduce>()->windows;
  for (int axis = 0; axis < std::ssize(windows); ++axis) {
    for (std::int64_t position = 0; position < pool.result().dim(axis).value(); ++position) {
      if (!meets_input(windows[axis], position, pool.operands[0].dim(axis).value())) return false;
    }
  }
  return true;
}

class Former {
 public:
  Former(Operands& operands, const Node& node)
      : operands_(operands), b_(operands.builder()), node_(node), in_(node.operands) {}

  Form form() {
    // A product looks at its own weights.
    if (is_product(node_)) return has_nan(in_[0]) ? Form() : product_of_floats(operands_, node_);
    if (std::ranges::any_of(in_, [this](Value x) { return has_nan(x); })) return std::nullopt;
    if (node_.as<op::Cast>()) return cast();
    if (const auto* each = node_.as<op::Elementwise>()) return elementwise(each->function);
    if (const auto* reduction = node_.as<op::Reduce>()) {
      if (!may_combine(reduction->combine, reduction->axes)) return std::nullopt;
      return reduce(b_, reduction->combine, block(0), reduction->axes);
    }
    if (const auto* window = node_.as<op::WindowReduce>()) {
      if (!every_window_meets_input(node_) || !may_combine(window->combine, pooled_axes(node_))) {
        return std::nullopt;
      }
      return pool(b_, node_, block(0));
    }
    if (is_composite(node_, composite_name::gelu)) {
      const op::Attribute& uses_tanh = node_.as<op::Composite>()->attributes.at("tanh");
      return gelu(b_, block(0), std::get<std::int64_t>(uses_tanh) != 0, operands_.bits());
    }
    return movement();
  }

  /// Arg-max looks for the element that equals the maximum. So unless both sides are certain to be
  /// rounded alike, floats are compared.
  Value comparison(ScalarOp function) {
    const auto is_threshold = [&](Value x) {
      return function == ScalarOp::equal ? splat(x) == 0.0 : is_ordinary_constant(x);
    };
    if (is_threshold(in_[0]) || is_threshold(in_[1])) {
      return compare(b_, function, block(0), block(1));
    }
    if (!operands_.is_block(in_[0]) || !operands_.is_block(in_[1])) return {};
    const Block x = without_factors(b_, block(0));
    const Block y = without_factors(b_, block(1));
    return x.exponent == y.exponent && x.unit == y.unit ? compare(b_, function, x, y) : Value{};
  }

 private:
  Block block(int position) { return operands_.block(in_[position]); }

  Value constant_source(Value x) { return without_broadcast(operands_.plain(x)); }
  double largest_constant(Value x) {
    return largest_magnitude(evaluate_constant(constant_source(x)));
  }
  bool has_nan(Value x) {
    return is_float(x.dtype()) && operands_.is_constant(x) && std::isnan(largest_constant(x));
  }
  bool is_ordinary_constant(Value x) {
    return operands_.is_constant(x) && largest_constant(x) <= largest_ordinary_constant;
  }
  std::optional<double> splat(Value x) {
    return operands_.is_constant(x) ? known_splat(operands_.plain(x)) : std::nullopt;
  }

  Form cast() {
    const DType from = in_[0].dtype();
    if (is_approximated(from)) return block(0);
    if (is_float(from) || size_of(from) > 4) return std::nullopt;
    return from_integers(b_, operands_.plain(in_[0]));
  }

  Form elementwise(ScalarOp function) {
    const int bits = operands_.bits();
    switch (function) {
      case ScalarOp::neg: return negate(b_, block(0));
      case ScalarOp::abs: return absolute(b_, block(0));
      case ScalarOp::add:
      case ScalarOp::sub: {
        const Block first = block(0);
        return add(b_, function, first, block(1));
      }
      case ScalarOp::mul: return product();
      case ScalarOp::div: return quotient();
      case ScalarOp::min:
      case ScalarOp::max: return min_or_max(function);
      case ScalarOp::select: return choice();
      case ScalarOp::tanh: return tanh(b_, block(0), bits);
      case ScalarOp::sigmoid: return sigmoid(b_, block(0), bits);
      case ScalarOp::erf: return erf(b_, block(0), bits);
      case ScalarOp::exp: return exp(b_, block(0), bits);
      case ScalarOp::expm1: {
        const Block power = exp(b_, block(0), bits);
        const Tensor one = Tensor::from_doubles(DType::f32, Extents(power.rank(), 1), {{1.0}});
        return add(b_, ScalarOp::sub, power, broadcast(b_, from_constant(b_, one), power.shape()));
      }
      default: return std::nullopt;
    }
  }

  /// Huge factors may make a mask, as in (1 - kept) * -3e38, whose zeros are added to scores.
  Block scaled(const Block& x, Value factors) {
    const bool are_huge = largest_magnitude(evaluate_constant(factors)) > largest_ordinary_constant;
    const Block result = scale(b_, x, factors);
    return are_huge ? with_true_zeros(b_, result) : result;
  }

  Form product() {
    for (const int side : {1, 0}) {
      if (operands_.is_constant(in_[side]) && std::isfinite(largest_constant(in_[side]))) {
        return scaled(block(1 - side), b_.cast(constant_source(in_[side]), DType::f64));
      }
    }
    const Block first = block(0);
    return multiply(b_, first, block(1));
  }

  /// Multiplies by a reciprocal, if that serves many elements, as it does in a normalisation.
  Form quotient() {
    if (operands_.is_constant(in_[1])) {
      const Value divisors = b_.cast(constant_source(in_[1]), DType::f64);
      const Value factors = b_.div(b_.like(divisors, 1), divisors);
      if (!std::isfinite(largest_magnitude(evaluate_constant(factors)))) return std::nullopt;
      return scaled(block(0), factors);
    }
    if (!in_[1].as<op::Broadcast>()) return std::nullopt;
    const Value divisors = b_.cast(operands_.plain(in_[1].operand(0)), DType::f32);
    const Block reciprocals = from_floats(b_, b_.div(b_.like(divisors, 1), divisors));
    return multiply(b_, block(0), broadcast(b_, reciprocals, in_[1].shape()));
  }

  Form min_or_max(ScalarOp function) {
    if (Form clipped = clipping(function)) return clipped;
    const Block x = block(0);
    const Block y = block(1);
    if (is_ordinary_constant(in_[0]) || is_ordinary_constant(in_[1]) || x.exponent == y.exponent) {
      return extreme(b_, function, x, y);
    }
    // The one that loses may be huge.
    const Value is_less = compare(b_, ScalarOp::less, x, y);
    return function == ScalarOp::min ? select(b_, is_less, x, y) : select(b_, is_less, y, x);
  }

  Form clipping(ScalarOp function) {
    const Value inner = in_[0];
    const bool is_min = function == ScalarOp::min;
    if (!is_result_of(inner, is_min ? ScalarOp::max : ScalarOp::min) ||
        !operands_.is_block(inner.operand(0))) {
      return std::nullopt;
    }
    const std::optional<double> low = splat(is_min ? inner.operand(1) : in_[1]);
    const std::optional<double> high = splat(is_min ? in_[1] : inner.operand(1));
    if (!low || !high || !(*low < *high) || std::max(-*low, *high) > largest_ordinary_constant) {
      return std::nullopt;
    }
    return clip(b_, operands_.block(inner.operand(0)), *low, *high);
  }

  /// Floats that are not chosen may be NaN, so they are not converted.
  Form choice() {
    for (const Value x : {in_[1], in_[2]}) {
      if (!operands_.is_block(x) && !operands_.is_constant(x)) return std::nullopt;
    }
    const Value condition = without_broadcast(operands_.plain(in_[0]));
    const Block first = block(1);
    return select(b_, condition, first, block(2));
  }

  /// To find an extreme under a shared exponent would lose it beside a mask of -1e38.
  bool may_combine(ScalarOp combine, const Axes& axes) {
    if (combine != ScalarOp::min && combine != ScalarOp::max) return combine == ScalarOp::add;
    if (operands_.is_block(in_[0]) && !block(0).exponent_varies_along(axes)) return true;
    operands_.round_to_floats(in_[0]);
    return false;
  }

  Form movement() {
    const Shape& shape = node_.results[0].shape;
    if (node_.as<op::Reshape>()) return reshape(b_, block(0), shape);
    if (node_.as<op::Broadcast>()) return broadcast(b_, block(0), shape);
    if (const auto* order = node_.as<op::Transpose>()) {
      return transpose(b_, block(0), order->permutation);
    }
    if (const auto* part = node_.as<op::Slice>()) return slice(b_, block(0), *part, shape);
    if (const auto* choice = node_.as<op::Gather>()) {
      const Block x = block(0);
      return gather(b_, x, operands_.plain(in_[1]), choice->axis);
    }
    if (const auto* pad = node_.as<op::Pad>(); pad && splat(in_[1]) == 0.0) {
      return pad_with_zeros(b_, block(0), *pad);
    }
    if (const auto* joint = node_.as<op::Concat>()) return concatenation(joint->axis);
    return std::nullopt;
  }

  /// Inputs that are only passed on stay as they are, NaN and all.
  Form concatenation(int axis) {
    std::vector<Block> parts;
    for (const Value x : in_) {
      if (!operands_.is_block(x) && !operands_.is_constant(x)) return std::nullopt;
      parts.push_back(operands_.block(x));
    }
    return concat(b_, parts, axis);
  }

  Operands& operands_;
  Builder& b_;
  const Node& node_;
  const Values& in_;
};

}  // namespace

bool is_approximated(DType dtype) {
  return dtype == DType::f32 || dtype == DType::f16 || dtype == DType::bf16;
}

bool is_curve(const Node& node) {
  const auto is = [&](ScalarOp function) { return is_result_of(node.result(), function); };
  return is(ScalarOp::tanh) || is(ScalarOp::sigmoid) || is(ScalarOp::erf) || is(ScalarOp::exp) ||
         is_composite(node, composite_name::gelu);
}

std::optional<Block> block_form(Operands& operands, const Node& node) {
  const Form form = Former(operands, node).form();
  return form ? Form(tightened(operands.builder(), checked(*form))) : std::nullopt;
}

Value comparison_form(Operands& operands, const Node& node) {
  const auto* each = node.as<op::Elementwise>();
  if (!each || !is_comparison(each->function)) return {};
  return Former(operands, node).comparison(each->function);
}

}  // namespace hardtack::block_float
