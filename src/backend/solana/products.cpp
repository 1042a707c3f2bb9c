#include "backend/solana/products.h"

#include <algorithm>
#include <limits>

#include "backend/solana/products/call.h"
#include "ops/composites.h"

namespace hardtack::solana {
namespace {

const op::Composite* as_bounded_product(const Node& node) {
  return is_composite(node, composite_name::bounded_product) ? node.as<op::Composite>() : nullptr;
}

const Node& product_of(const op::Composite& bounded) { return *bounded.body->outputs()[0].node; }

Limits limits_of(const op::Composite& bounded) {
  const auto limit = [&](const std::string& name) {
    return std::min<std::int64_t>(std::get<std::int64_t>(bounded.attributes.at(name)), 32'768);
  };
  return {limit("x_limit"), limit("y_limit")};
}

/// The routines hold sizes in 32 bits, and packing makes weights at most eight times as large.
constexpr std::int64_t largest_size = std::numeric_limits<std::int32_t>::max() / 8;

bool has_usual_size(Value value) {
  const std::int64_t bytes = value.type().bytes().value();
  return bytes > 0 && bytes <= largest_size;
}

bool has_usual_steps(const Axis& axis) {
  return std::max({axis.stride, axis.dilation, axis.padding, -axis.padding}) <= largest_size;
}

}  // namespace

bool has_product(const Node& node, bool has_constant_weights) {
  const op::Composite* bounded = as_bounded_product(node);
  if (bounded == nullptr || !has_usual_size(node.result()) ||
      !std::ranges::all_of(node.operands, has_usual_size)) {
    return false;
  }
  const DType result = node.result().dtype();
  if (result != DType::i32 && result != DType::i64) return false;

  const Node& product = product_of(*bounded);
  if (!has_constant_weights) return product.as<op::MatMul>() != nullptr;
  const Geometry geometry = geometry_of(product);
  return geometry.axes.size() <= 3 && geometry.cells() <= most_window_cells &&
         std::ranges::all_of(geometry.axes, has_usual_steps);
}

Product plan_product(const Node& node, bool has_constant_weights, Economy economy) {
  HT_ASSERT(has_product(node, has_constant_weights));
  const op::Composite& bounded = *as_bounded_product(node);
  const Geometry geometry = geometry_of(product_of(bounded));
  return call_routines(choose_layout(geometry, limits_of(bounded), has_constant_weights, economy),
                       node.result().dtype());
}

}  // namespace hardtack::solana
