#include "backend/solana/module.h"

#include "backend/c_names.h"
#include "backend/lowering/launcher.h"
#include "backend/lowering/lower.h"
#include "backend/solana/fit_products.h"
#include "backend/solana/stage_reductions.h"
#include "kernel/c_syntax.h"
#include "kernel/print_c.h"
#include "kernel/transforms.h"
#include "support/text.h"

namespace hardtack::solana {
namespace {

using kernel::CWriter;

constexpr std::int64_t word_bytes = 8;
/// In software floats, a row this long may cost a tenth of a transaction.
constexpr kernel::Granularity granularity{.longest_row = 256};

struct Array {
  std::string name;
  std::string type;  ///< Of a pointer to it.
};

Array input_array(std::size_t position, DType dtype) {
  return {fmt::format("in{}", position),
          fmt::format("const {}*", kernel::c_type(dtype, kernel::integer_c()))};
}

Array output_array(DType dtype) {
  return {"out", fmt::format("{}*", kernel::c_type(dtype, kernel::integer_c()))};
}

/// `code`, after a local for each of the arrays that it uses.
std::string with_locals(const std::vector<Array>& arrays, std::string_view code) {
  CWriter out(1);
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    if (mentions(code, arrays[i].name))
      out.line("{0} {1} = ({0})arrays[{2}];", arrays[i].type, arrays[i].name, i);
  }
  if (!mentions(code, "begin") || !mentions(code, "end")) out.line("(void)begin, (void)end;");
  out.append(code);
  return out.text();
}

/// Two for each multiply-add.
Dim operations_of(const Node& product) {
  const Shape& result = product.results[0].shape;
  const Dim depth = product_in(product)->as<op::Conv>()
                        ? element_count(std::span(product.operands[1].shape()).subspan(1))
                        : product.operands[0].dim(-1);
  return 2 * element_count(result) * depth;
}

std::vector<std::string> names_of(const std::vector<Array>& arrays) {
  std::vector<std::string> names;
  names.reserve(arrays.size());
  for (const Array& array : arrays) names.push_back(array.name);
  return names;
}

}  // namespace

Module::Module(const Graph& graph, Economy economy)
    : lowering::Module(word_bytes), economy_(economy) {
  lowering::lower(graph, *this);
}

bool Module::has_routine(const Node& node, const lowering::Constants& constants) const {
  return product_in(node) != nullptr && has_product(node, constants.is_packable(node.operands[1]));
}

bool Module::packs_weights(const Node& node, const lowering::Constants& constants) const {
  return constants.is_packable(node.operands[1]);
}

bool Module::ends_kernel(const Node& node) const { return is_long_reduction(node); }

void Module::launch_chain(const std::vector<const Node*>& chain, const lowering::Location& to,
                          lowering::Launcher& launcher) {
  const Node& node = *chain.front();
  const TensorType& type = node.results[0];
  const Value x = node.operands[0];
  const Value y = node.operands[1];
  const bool is_constant = packs_weights(node, launcher.constants());
  const Product product = plan_product(node, is_constant, economy_);

  const plan::Pointer left = launcher.dense(x);
  const plan::Pointer right = is_constant ? add_weights(y, product.packing) : launcher.dense(y);
  const lowering::Location result = is_dense(to, type.shape) ? to : allocate(type);
  plan::Launch launch{.pointers = {left, right, result.start},
                      .tiles = product.tiles,
                      .result = type,
                      .operations = operations_of(node),
                      .bytes_moved = x.type().bytes() + y.type().bytes() + type.bytes()};
  const std::vector<Array> arrays = {input_array(0, x.dtype()),
                                     input_array(1, product.packing ? DType::u8 : y.dtype()),
                                     output_array(type.dtype),
                                     {"scratch", "void*"}};
  CWriter call(1);
  for (const std::string& line : split(product.call, '\n')) {
    if (!line.empty()) call.line("{}", line);
  }
  if (mentions(product.call, "scratch"))
    launch.pointers.push_back(allocate({DType::u8, {product.scratch_bytes}}).start);
  launch.function = functions.add({.kind = product.kind,
                                   .pointers = names_of(arrays),
                                   .text = with_locals(arrays, call.text()),
                                   .origin = node.origin},
                                  {product.header});
  program.steps.push_back({std::move(launch), node.origin});
  copy(type, result, to, node.origin);
}

void Module::schedule(std::string_view kind, kernel::Kernel kernel, plan::Launch& launch,
                      const Origin& origin) {
  kernel::split_long_sums(kernel);
  kernel::unroll(kernel);
  const kernel::Tiling tiling = kernel::tile(kernel, granularity);
  std::vector<Array> arrays;
  std::size_t inputs = 0;
  for (const kernel::Array& array : kernel.arrays) {
    arrays.push_back(array.written ? output_array(array.dtype)
                                   : input_array(inputs++, array.dtype));
  }
  const std::vector<std::string> names = names_of(arrays);
  kernel::FunctionScope scope(kernel::integer_c());
  scope.name_local(tiling.begin, "begin");
  scope.name_local(tiling.end, "end");
  CWriter body(1);
  kernel::print_body(kernel, names, scope, body);
  HT_ASSERT(scope.sizes().empty());

  launch.function = functions.add({.kind = std::string(kind),
                                   .pointers = names,
                                   .text = with_locals(arrays, body.text()),
                                   .origin = origin},
                                  scope.headers());
  launch.tiles = tiling.count;
}

}  // namespace hardtack::solana
