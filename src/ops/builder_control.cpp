// Guards, and the nodes that have bodies.
#include <algorithm>

#include "ops/builder_state.h"
#include "ops/fold/fold.h"
#include "ops/permutation.h"
#include "ops/size_formula.h"

namespace hardtack {
namespace {

using Kind = op::Condition::Kind;

/// What a size that depends on data is taken to be when memory is planned.
constexpr std::int64_t typical_unknown_size = 16;

std::string describe_failure(const op::Condition& condition) {
  switch (condition.kind) {
    case Kind::equal: return fmt::format("{} is not {}", condition.left, condition.right);
    case Kind::at_most: return fmt::format("{} is more than {}", condition.left, condition.right);
    case Kind::broadcasts_to:
      return fmt::format("{} is neither 1 nor {}", condition.left, condition.right);
  }
  HT_UNREACHABLE();
}

/// The conditions that `flags` stand for, if they compare dimensions. These cost no kernel.
std::optional<std::vector<op::Condition>> as_conditions(Value flags) {
  const auto* elementwise = flags.as<op::Elementwise>();
  if (!elementwise) return std::nullopt;
  const ScalarOp function = elementwise->function;
  if (!is_comparison(function)) return std::nullopt;
  const auto left = known_integers(flags.operand(0));
  const auto right = known_integers(flags.operand(1));
  if (!left || !right) return std::nullopt;
  std::vector<op::Condition> conditions;
  for (std::size_t i = 0; i < left->size(); ++i) {
    conditions.push_back(comparison_condition(function, (*left)[i], (*right)[i]));
  }
  return conditions;
}

Value as_flag(Builder& b, Value flag) {
  if (flag.dtype() != DType::boolean) {
    throw UserError("a condition must be bool, but is {}", flag.dtype());
  }
  return b.reshape(flag, {});
}

/// Whether a body is better off making this value again, where it can fold, than receiving it.
bool is_literal(Value value) {
  if (value.as<op::Broadcast>()) value = value.operand(0);
  return value.as<op::Constant>() || value.as<op::Symbolic>();
}

Value copy_literal(Builder& inner, Value value) {
  Values operands;
  for (const Value operand : value.node->operands) operands.push_back(copy_literal(inner, operand));
  return inner.add_value(value.node->op, std::move(operands), value.type());
}

/// Appends to `received` the values by which a body knows `arguments`.
void receive(Builder& inner, const Values& arguments, Values& received) {
  for (const Value argument : arguments) {
    received.push_back(is_literal(argument) ? copy_literal(inner, argument)
                                            : inner.input(argument.type()));
  }
}

/// Appends to `operands` those of `arguments` for which receive() makes an input.
void send(const Values& arguments, Values& operands) {
  std::ranges::remove_copy_if(arguments, std::back_inserter(operands), is_literal);
}

std::shared_ptr<const Graph> finish_body(Builder inner, const Values& outputs) {
  return std::make_shared<const Graph>(std::move(inner).finish(outputs));
}

std::vector<TensorType> types_of(const Values& values) {
  std::vector<TensorType> types;
  for (const Value value : values) types.push_back(value.type());
  return types;
}

bool same_dtype_and_rank(const TensorType& a, const TensorType& b) {
  return a.dtype == b.dtype && a.rank() == b.rank();
}

/// A symbol for a size that is one of two.
Dim either_size(const Dim& a, const Dim& b) {
  const std::int64_t least = std::max<std::int64_t>(std::min(a.range().min, b.range().min), 0);
  const std::int64_t most = std::max({a.range().max, b.range().max, least});
  return Dim::symbol("branch", {least, most},
                     std::clamp(std::max(a.typical(), b.typical()), least, most));
}

/// Gives a new symbol to each axis of the state that an iteration changes, if it has none.
void loosen_state(std::vector<TensorType>& state, const Values& next, std::vector<Dim>& symbols) {
  for (std::size_t i = 0; i < state.size(); ++i) {
    if (!same_dtype_and_rank(state[i], next[i].type())) {
      throw UserError("a value that a loop carries changes from {} to {}", state[i], next[i].type())
          .with_hint("its sizes may change, but not its type or its rank");
    }
    for (int axis = 0; axis < state[i].rank(); ++axis) {
      Dim& size = state[i].shape[axis];
      if (size == next[i].dim(axis) || std::ranges::count(symbols, size) != 0) continue;
      size = Dim::symbol("carried", {0, Interval::highest},
                         std::max(size.typical(), typical_unknown_size));
      symbols.push_back(size);
    }
  }
}

}  // namespace

void Builder::require(const op::Condition& condition, const std::string& message) {
  const std::optional<bool> holds = decide(condition);
  if (holds == true) return;
  if (holds == false && !state_->is_conditional) {
    throw UserError("{} ({})", message, describe_failure(condition));
  }
  op::Condition mirrored{condition.kind, condition.right, condition.left};
  const bool is_guarded = condition.kind == Kind::equal &&
                          state_->numbering.find({op::Guard{std::move(mirrored), message}});
  if (!is_guarded) add_node(op::Guard{condition, message}, {}, {});
}

void Builder::require_equal(const Dim& a, const Dim& b, const std::string& message) {
  if (a != b) require({Kind::equal, a, b}, message);
}

void Builder::require_at_most(const Dim& a, const Dim& b, const std::string& message) {
  require({Kind::at_most, a, b}, message);
}

void Builder::require_all(Value flags, const std::string& message) {
  HT_ASSERT(flags.dtype() == DType::boolean);
  if (const auto conditions = as_conditions(flags)) {
    for (const op::Condition& condition : *conditions) require(condition, message);
    return;
  }
  const auto* elementwise = flags.as<op::Elementwise>();
  if (elementwise && elementwise->function == ScalarOp::bit_and &&
      as_conditions(flags.operand(0)) && as_conditions(flags.operand(1))) {
    for (const Value operand : flags.node->operands) require_all(operand, message);
    return;
  }
  const Value all =
      reshape(reduce(ScalarOp::bit_and, flags, identity_permutation(flags.rank())), {});
  if (known_splat(all) == 0.0 && !state_->is_conditional) throw UserError("{}", message);
  add_node(op::Guard{std::nullopt, message}, {all}, {});
}

Dim Builder::bind(Value scalar, Interval range, const std::string& label) {
  if (!is_integer(scalar.dtype())) {
    throw UserError("{} must be an integer, but is {}", label, scalar.dtype());
  }
  scalar = cast(reshape(scalar, {}), DType::i64);
  const auto known = known_integers(scalar);
  if (const std::optional<Dim> size = known ? known->front() : size_formula(scalar)) {
    const std::string message = fmt::format("{} is out of range", label);
    if (range.min != Interval::lowest) require_at_most(range.min, *size, message);
    if (range.max != Interval::highest) require_at_most(*size, range.max, message);
    return *size;
  }
  const auto [entry, is_new] = state_->bindings.try_emplace({scalar, range.min, range.max});
  if (is_new) {
    entry->second =
        Dim::symbol(label, range, std::clamp(typical_unknown_size, range.min, range.max));
    add_node(op::Bind{entry->second}, {scalar}, {});
  }
  return entry->second;
}

Builder Builder::nested(bool is_conditional) const {
  Builder inner;
  inner.state_->origin = state_->origin;
  inner.state_->is_conditional = is_conditional || state_->is_conditional;
  inner.state_->is_unreachable = state_->is_unreachable;
  return inner;
}

Values Builder::composite(std::string name, std::map<std::string, op::Attribute> attributes,
                          const Values& operands, const Body& body) {
  Builder inner = nested(false);
  Values inputs;
  for (const Value operand : operands) inputs.push_back(inner.input(operand.type()));
  const Values outputs = body(inner, inputs);
  std::vector<TensorType> results = types_of(outputs);
  return add_node(
      op::Composite{std::move(name), std::move(attributes), finish_body(std::move(inner), outputs)},
      operands, std::move(results));
}

Values Builder::branch(Value condition, const Values& arguments, const Body& then_body,
                       const Body& else_body) {
  condition = as_flag(*this, condition);
  if (const auto known = known_splat(condition)) {
    return (*known != 0 ? then_body : else_body)(*this, arguments);
  }
  const auto build = [&](const Body& body) {
    Builder inner = nested(true);
    Values inputs;
    receive(inner, arguments, inputs);
    const Values outputs = body(inner, inputs);
    return finish_body(std::move(inner), outputs);
  };
  op::If choice{build(then_body), build(else_body), {}};

  std::vector<TensorType> results = types_of(choice.then_body->outputs());
  const std::vector<TensorType> others = types_of(choice.else_body->outputs());
  if (results.size() != others.size()) {
    throw UserError("one branch has {} outputs and the other {}", results.size(), others.size());
  }
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (!same_dtype_and_rank(results[i], others[i])) {
      throw UserError("output {} is {} in one branch and {} in the other", i, results[i], others[i])
          .with_hint("branches may differ in size, but not in type or rank");
    }
    for (int axis = 0; axis < results[i].rank(); ++axis) {
      Dim& size = results[i].shape[axis];
      if (size == others[i].shape[axis]) continue;
      size = either_size(size, others[i].shape[axis]);
      choice.symbols.push_back(size);
    }
  }
  Values operands{condition};
  send(arguments, operands);
  return add_node(std::move(choice), std::move(operands), std::move(results));
}

Values Builder::loop(Value flag, const Values& state, const Values& invariants, const Body& body) {
  flag = as_flag(*this, flag);
  if (known_splat(flag) == 0.0) return state;

  Values operands = state;
  operands.insert(operands.begin(), flag);
  send(invariants, operands);

  std::vector<TensorType> carried = types_of(state);
  std::vector<Dim> symbols;
  while (true) {
    Builder inner = nested(true);
    Values inputs;
    for (const TensorType& type : carried) inputs.push_back(inner.input(type));
    receive(inner, invariants, inputs);
    Values outputs = body(inner, inputs);
    HT_ASSERT(outputs.size() == state.size() + 1);
    outputs[0] = as_flag(inner, outputs[0]);

    const std::size_t varying = symbols.size();
    loosen_state(carried, {outputs.begin() + 1, outputs.end()}, symbols);
    if (symbols.size() == varying) {
      return add_node(op::Loop{finish_body(std::move(inner), outputs), std::move(symbols)},
                      std::move(operands), std::move(carried));
    }
  }
}

}  // namespace hardtack
