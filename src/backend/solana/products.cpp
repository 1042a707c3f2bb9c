#include "backend/solana/products.h"

#include "ops/composites.h"

namespace hardtack::solana {

bool has_product(const Node& node, bool /*has_constant_weights*/) {
  const auto* composite = node.as<op::Composite>();
  return composite != nullptr && composite->name == composite_name::bounded_product &&
         composite->body->outputs()[0].as<op::MatMul>() != nullptr &&
         element_count(node.results[0].shape) != 0;
}

Product plan_product(const Node& node, bool /*has_constant_weights*/, Economy /*economy*/) {
  const Value result = node.result();
  const std::int64_t columns = result.dim(-1).value();
  const std::int64_t blocks = (columns + 15) / 16;
  Product product;
  product.kind = "matmul";
  product.header = "solana/kernels/matmul.h";
  product.call = fmt::format(
      "static const ht_matmul_problem problem = {{{}, {}, {}, {}, 16, {:d}}};\n"
      "const ht_matmul_operands operands = {{&problem, in0, in1, out}};\n"
      "ht_matmul(&operands, begin, end);\n",
      result.dim(-2), columns, node.operands[0].dim(-1), blocks, result.dtype() == DType::i64);
  product.tiles = element_count(result.shape()).value() / columns * blocks;
  return product;
}

}  // namespace hardtack::solana
