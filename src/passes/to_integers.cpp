// Integers begin at a product and spread forwards, for as long as nodes have an integer form. What
// no product has touched stays exact, in floats: but if a product needs it, the steps that lead to
// it are done again in integers, and the floats are dropped unless something else uses them.
#include "passes/to_integers.h"

#include <algorithm>

#include "eval/evaluate.h"
#include "ops/composites.h"
#include "ops/op_dims.h"
#include "passes/inline_composites.h"
#include "passes/integers/conversions.h"
#include "passes/integers/forms.h"
#include "passes/integers/movement.h"
#include "passes/integers/products.h"
#include "passes/match.h"

namespace hardtack {
namespace block_float {
namespace {

/// Redoing a step redoes those before it, by recursion.
constexpr int most_redone_steps = 64;

/// What an old value has become. It has a plain form, a block, or both.
struct Converted {
  Value plain;
  std::optional<Block> block;
  bool is_block = false;  ///< The block came first.
  bool is_constant = false;
  bool is_approximate = false;  ///< It depends on a product of floats.
};

bool has_fixed_sizes(const Node& node) {
  const auto is_fixed = [](const TensorType& type) {
    return is_static(type.shape) && element_count(type.shape) != 0;
  };
  return is_closed(node) && node.results.size() == 1 && is_fixed(node.results[0]) &&
         std::ranges::all_of(node.operands, [&](Value x) { return is_fixed(x.type()); });
}

/// Whether, for a product's sake, this exact node is better done in integers than converted. Nodes
/// that pick elements are not, since those that they leave may be NaN.
bool is_worth_redoing(const Node& node) {
  const Value result = node.result();
  if (const auto* reduce = node.as<op::Reduce>()) return reduce->combine == ScalarOp::add;
  if (is_result_of(result, ScalarOp::sub)) {
    // Less its maximum, the largest element must be exactly 0.
    const auto* reduce = without_broadcast(node.operands[1]).as<op::Reduce>();
    return !reduce || reduce->combine == ScalarOp::add;
  }
  return is_result_of(result, ScalarOp::add) || is_result_of(result, ScalarOp::mul) ||
         is_result_of(result, ScalarOp::div) || is_curve(node) || node.as<op::Cast>() ||
         node.as<op::Reshape>() || node.as<op::Transpose>();
}

/// Converts one graph or body.
class Converter final : public Operands {
 public:
  Converter(const Graph& source, int bits)
      : source_(source), bits_(bits), converted_(source.nodes().size()) {}

  Graph convert_model() && {
    for (const Value input : source_.inputs()) receive(input, {});
    return std::move(*this).convert_nodes();
  }

  Builder& builder() override { return b_; }
  int bits() const override { return bits_; }
  bool is_constant(Value old) const override { return at(old).is_constant; }
  bool is_block(Value old) const override { return at(old).is_block; }

  Value plain(Value old) override {
    Converted& value = at(old);
    if (!value.plain && value.block)
      value.plain = b_.cast(to_floats(b_, *value.block), old.dtype());
    return value.plain;
  }

  Block block(Value old) override {
    std::optional<Block>& block = at(old).block;
    if (!block) block = make_block(old);
    return *block;
  }

  void round_to_floats(Value old) override {
    if (is_block(old)) at(old) = {.plain = plain(old), .is_approximate = true};
  }

 private:
  Converted& at(Value old) { return converted_[old.node->id].at(old.index); }
  const Converted& at(Value old) const { return converted_[old.node->id].at(old.index); }

  Block make_block(Value old) {
    if (is_constant(old)) {
      const Tensor elements = evaluate_constant(without_broadcast(plain(old)));
      return broadcast(b_, from_constant(b_, elements), old.shape());
    }
    const Node& node = *old.node;
    const bool is_redone =
        has_fixed_sizes(node) && redoing_ < most_redone_steps &&
        (node.as<op::Broadcast>() || (!at(old).is_approximate && is_worth_redoing(node)));
    if (is_redone) {
      b_.absorb(node);
      ++redoing_;
      const std::optional<Block> form = block_form(*this, node);
      --redoing_;
      if (form) return *form;
    }
    return from_floats(b_, plain(old));
  }

  Graph convert_nodes() && {
    for (const auto& node : source_.nodes()) {
      if (node->as<op::Input>()) continue;
      b_.set_origin(node->origin);
      converted_[node->id] = convert(*node);
    }
    Values outputs;
    for (const Value output : source_.outputs()) {
      b_.set_origin(output.node->origin);
      outputs.push_back(plain(output));
    }
    return std::move(b_).finish(outputs);
  }

  std::vector<Converted> convert(const Node& node) {
    const auto any_operand = [&](bool Converted::*property) {
      return std::ranges::any_of(node.operands, [&](Value x) { return at(x).*property; });
    };
    const bool is_constant = is_closed(node) && std::ranges::all_of(node.operands, [&](Value x) {
                               return at(x).is_constant;
                             });
    const bool is_approximate = any_operand(&Converted::is_approximate);

    if (!is_constant && has_fixed_sizes(node)) {
      const bool has_blocks = any_operand(&Converted::is_block);
      const DType dtype = node.results[0].dtype;
      Value exact;
      if (is_product(node) && is_integer(dtype)) exact = product_of_integers(*this, node);
      if (has_blocks && dtype == DType::boolean) exact = comparison_form(*this, node);
      if (exact) return {{.plain = exact, .is_approximate = is_approximate}};

      if (is_approximated(dtype) &&
          (has_blocks || is_product(node) || (is_approximate && is_curve(node)))) {
        if (const std::optional<Block> form = block_form(*this, node)) {
          return {{.block = form, .is_block = true, .is_approximate = true}};
        }
      }
    }
    std::vector<Converted> results;
    for (const Value result : copy(node)) {
      results.push_back(
          {.plain = result, .is_constant = is_constant, .is_approximate = is_approximate});
    }
    return results;
  }

  // Branches and loops. What a body carries or gives is in floats. What it is only given reaches it
  // as it is, as a block or a constant, so that its products have weights to pack.

  Values copy(const Node& node) {
    Op op = node.op;
    std::size_t plain_operands = node.operands.size();
    if (auto* branch = std::get_if<op::If>(&op)) {
      plain_operands = 1;
      branch->then_body = convert_body(*branch->then_body, node, plain_operands);
      branch->else_body = convert_body(*branch->else_body, node, plain_operands);
    } else if (auto* loop = std::get_if<op::Loop>(&op)) {
      plain_operands = 1 + node.results.size();
      loop->body = convert_body(*loop->body, node, plain_operands);
    }
    Values operands;
    for (std::size_t i = 0; i < node.operands.size(); ++i) {
      const Value old = node.operands[i];
      const std::optional<Block> sent = is_block(old) ? std::optional(block(old)) : std::nullopt;
      if (i >= plain_operands && sent) {
        operands.insert(operands.end(), {without_factors(b_, *sent).mantissas, sent->exponent});
      } else if (i < plain_operands || !is_constant(old)) {
        operands.push_back(plain(old));
      }
    }
    return b_.add_node(std::move(op), std::move(operands), node.results);
  }

  std::shared_ptr<const Graph> convert_body(const Graph& body, const Node& node,
                                            std::size_t plain_operands) {
    Converter inner(body, bits_);
    for (std::size_t i = 1; i < node.operands.size(); ++i) {
      Converted given = i < plain_operands ? Converted{} : at(node.operands[i]);
      if (given.is_block) given.block = without_factors(b_, block(node.operands[i]));
      inner.receive(body.inputs()[i - 1], given);
    }
    return std::make_shared<const Graph>(std::move(inner).convert_nodes());
  }

  /// Makes the inputs for one that was `outside` in the enclosing graph.
  void receive(Value input, const Converted& outside) {
    b_.set_origin(input.node->origin);
    Converted inside{.is_block = outside.is_block,
                     .is_constant = outside.is_constant,
                     .is_approximate = outside.is_approximate};
    if (outside.is_constant) {
      const Tensor elements = evaluate_constant(without_broadcast(outside.plain));
      inside.plain = b_.broadcast_to(b_.constant(elements), input.shape());
    } else if (outside.is_block && outside.block) {
      inside.block = outside.block;
      inside.block->mantissas = b_.input(outside.block->mantissas.type());
      inside.block->exponent = b_.input(outside.block->exponent.type());
    } else {
      inside.plain = b_.input(input.type());
    }
    converted_[input.node->id] = {inside};
  }

  const Graph& source_;
  int bits_;
  int redoing_ = 0;  ///< How deep that recursion is.
  Builder b_;
  std::vector<std::vector<Converted>> converted_;  ///< By node, then by result.
};

bool is_bounded_product(const Node& composite) {
  return is_composite(composite, composite_name::bounded_product);
}

}  // namespace
}  // namespace block_float

bool has_integer_form(const Node& composite) {
  const auto& [name, attributes, body] = *composite.as<op::Composite>();
  if (name == composite_name::gelu) return true;
  // Whole, its weights get a scale for each channel, and not for each sub-pixel too.
  return name == composite_name::conv_transpose && is_float(composite.results[0].dtype) &&
         std::get<std::int64_t>(attributes.at("groups")) == 1 &&
         known_integers(composite.operands[2]).has_value();
}

Graph to_integers(const Graph& graph, int bits) {
  HT_ASSERT(bits >= 8 && bits <= 16);
  const Graph primitive = inline_composites(graph, has_integer_form);
  return inline_composites(block_float::Converter(primitive, bits).convert_model(),
                           block_float::is_bounded_product);
}

}  // namespace hardtack
