#include "backend/solana/fit_products.h"

#include "backend/lowering/constants.h"
#include "ops/composites.h"
#include "passes/rewrite.h"

namespace hardtack::solana {
namespace {

/// `node` once more, on these operands, of which the weights have only `columns` of the columns.
Value narrower(Builder& b, const Node& node, Value x, Value weights, const Dim& columns) {
  TensorType result = node.results[0];
  result.shape.back() = columns;
  const auto product = [&](Builder& inner, Value left, Value right) {
    return inner.add_value(product_in(node)->op, {left, right}, result);
  };
  const auto* composite = node.as<op::Composite>();
  if (composite == nullptr) return product(b, x, weights);
  const auto limit = [&](const char* name) {
    return std::get<std::int64_t>(composite->attributes.at(name));
  };
  return bounded_product(b, x, weights, limit("x_limit"), limit("y_limit"), product);
}

class Fitter {
 public:
  explicit Fitter(const Options& options) : options_(options) {}

  Value split(Rewriter& rewriter, const Node& node) {
    const Node* product = product_in(node);
    if (product == nullptr || !has_constant_weights(rewriter, node)) return {};
    const auto* conv = product->as<op::Conv>();
    const std::int64_t bytes = weights_bytes(node);
    if (bytes <= options_.largest_weights_part || (conv && conv->groups != 1)) return {};
    const Dim columns = node.results[0].shape.back();
    // Half an account leaves room for the padding of each piece.
    const Dim width = ceil_div(columns, ceil_div(Dim(2 * bytes), options_.largest_weights_part));

    Builder& b = rewriter.builder();
    const Value weights = rewriter[node.operands[1]];
    Values pieces;
    for (std::int64_t first = 0; first < columns.value(); first += width.value()) {
      const Dim count = min(width, columns - first);
      const Value part = b.slice(weights, conv ? 0 : weights.rank() - 1, first, count);
      pieces.push_back(narrower(b, node, rewriter[node.operands[0]], part, count));
    }
    return b.concat(pieces, node.results[0].rank() - 1);
  }

  std::optional<Values> inline_if_plain(Rewriter& rewriter, const Node& node) {
    const auto* composite = node.as<op::Composite>();
    if (composite == nullptr) return std::nullopt;
    if (product_in(node) && has_product(node, has_constant_weights(rewriter, node)))
      return std::nullopt;
    return rewriter.inline_body(*composite->body, rewriter[node.operands]);
  }

 private:
  bool has_constant_weights(const Rewriter& rewriter, const Node& node) {
    const Graph& graph = rewriter.source();
    return constants_.try_emplace(&graph, graph).first->second.is_packable(node.operands[1]);
  }

  std::int64_t weights_bytes(const Node& node) const {
    if (has_product(node, true)) {
      if (const auto packing = plan_product(node, true, options_.economy).packing)
        return packing->bytes;
    }
    return node.operands[1].type().bytes().value();
  }

  const Options& options_;
  std::map<const Graph*, lowering::Constants> constants_;
};

}  // namespace

const Node* product_in(const Node& node) {
  const bool is_bounded = is_composite(node, composite_name::bounded_product);
  const Node& inner = is_bounded ? *node.as<op::Composite>()->body->outputs()[0].node : node;
  return inner.as<op::MatMul>() || inner.as<op::Conv>() ? &inner : nullptr;
}

Graph fit_products(const Graph& graph, const Options& options) {
  Fitter fitter(options);
  const Graph split = rewrite_values(
      graph, [&](Rewriter& rewriter, const Node& node) { return fitter.split(rewriter, node); });
  return rewrite(split, [&](Rewriter& rewriter, const Node& node) {
    return fitter.inline_if_plain(rewriter, node);
  });
}

}  // namespace hardtack::solana
