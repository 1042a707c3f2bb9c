#include "backend/cpu/routine_calls.h"

#include <algorithm>

#include "backend/cpu/routines/forest.h"
#include "backend/cpu/routines/integer.h"
#include "backend/cpu/weight_words.h"
#include "eval/evaluate.h"
#include "kernel/index_map.h"
#include "ops/composites.h"
#include "ops/quantized_products.h"
#include "passes/match.h"

namespace hardtack::cpu {
namespace {

using kernel::Index;

bool is_all_f32(const Node& node) {
  return node.results[0].dtype == DType::f32 &&
         std::all_of(node.operands.begin(), node.operands.end(),
                     [](Value operand) { return operand.dtype() == DType::f32; });
}

bool is_attention(const Node& node) {
  return is_composite(node, composite_name::attention) && is_all_f32(node);
}

/// Whether bytes were quantised without a zero point, as they are after a Relu.
bool counts_from_zero(Value x) {
  while (is_view(*x.node) || x.as<op::WindowReduce>() || x.as<op::Concat>() || x.as<op::Pad>())
    x = x.operand(0);
  return x.dtype() == DType::u8 && x.as<op::Cast>() && is_result_of(x.operand(0), ScalarOp::round);
}

class CallPlanner {
 public:
  CallPlanner(const Node& node, const Target& target, lowering::Launcher& launcher)
      : node_(node), shape_(node.results[0].shape), target_(target), launcher_(launcher) {}

  RoutineCall plan_matmul() && {
    const Value a = node_.operands[0];
    const std::optional<Value> weights = lowering::packed_weights(node_, launcher_.constants());
    const int row_axes = weights ? lowering::count_row_axes(launcher_, a) : 1;
    const Index batch = start(row_axes);

    MatMulProblem problem{.rows = call_.rows(),
                          .columns = shape_.back(),
                          .depth = a.dim(-1),
                          .a = add_matrix(a, batch, row_axes)};
    if (!weights) problem.b = add_matrix(node_.operands[1], batch, 1);
    call_.routine = a.dtype() == DType::f32
                        ? choose_matmul(problem, target_)
                        : choose_integer_matmul(problem, types_with(*weights), target_);
    if (weights) {
      std::optional<Packing> packing = call_.routine.packing;
      if (packing) {
        packing->pack = [pack = packing->pack, problem](const Tensor& tensor) {
          return pack(tensor.reshaped({problem.depth.value(), problem.columns.value()}));
        };
      }
      call_.operands.push_back({launcher_.pack(*weights, packing), 0});
    }
    call_.operations = 2 * element_count(shape_) * problem.depth;
    return std::move(call_);
  }

  RoutineCall plan_widening_matmul(const WordLayout& layout) && {
    const Value a = node_.operands[0];
    const int row_axes = lowering::count_row_axes(launcher_, a);
    const Index batch = start(row_axes);
    const MatMulProblem problem{.rows = call_.rows(),
                                .columns = layout.columns,
                                .depth = layout.depth,
                                .a = add_matrix(a, batch, row_axes)};
    call_.routine = choose_widening_matmul(problem, layout, target_);
    for (const Value part : std::span(node_.operands).subspan(1))
      call_.operands.push_back({launcher_.dense(part), 0});
    call_.operations = 2 * element_count(shape_) * problem.depth;
    return std::move(call_);
  }

  RoutineCall plan_conv() && {
    const Value x = node_.operands[0];
    const Value weights = node_.operands[1];
    start(x.rank() - 1);
    if (!try_conv()) {
      launcher_.make_dense(x);
      const bool chosen = try_conv();
      HT_ASSERT(chosen);
    }
    std::optional<Packing> packing = call_.routine.packing;
    if (packing && x.rank() == 3) {
      packing->pack = [pack = packing->pack](const Tensor& tensor) {
        const Extents& extents = tensor.extents();
        return pack(tensor.reshaped({extents[0], extents[1], 1, extents[2]}));
      };
    }
    call_.operands.push_back({launcher_.pack(weights, packing), 0});
    call_.operations = 2 * call_.rows() * element_count(weights.shape());
    return std::move(call_);
  }

  RoutineCall plan_attention() && {
    const Values& operands = node_.operands;
    const Index batch = start(1);
    const auto& attributes = node_.as<op::Composite>()->attributes;
    const double scale = std::get<double>(attributes.at("scale"));
    AttentionProblem problem{.queries = operands[0].dim(-2),
                             .keys = operands[1].dim(-2),
                             .depth = operands[0].dim(-1),
                             .width = shape_.back(),
                             .scale = static_cast<float>(scale),
                             .q = add_matrix(operands[0], batch, 1),
                             .k = add_matrix(operands[1], batch, 1),
                             .v = add_matrix(operands[2], batch, 1)};
    if (operands.size() > 3) problem.bias = add_matrix(operands[3], batch, 1);
    problem.zeroes_nan_rows = attributes.contains("zeroes_nan_rows");
    if (attributes.contains("mask_limit"))
      problem.mask_limit = static_cast<float>(std::get<double>(attributes.at("mask_limit")));
    call_.routine = choose_attention(problem, target_);
    call_.operations =
        2 * call_.batches * problem.queries * problem.keys * (problem.depth + problem.width);
    return std::move(call_);
  }

  RoutineCall plan_forest() && {
    start(1);
    for (const Value operand : node_.operands)
      call_.operands.push_back({launcher_.dense(operand), 0});
    call_.routine = choose_forest(node_, target_);
    return std::move(call_);
  }

 private:
  /// Gives the index of the batch.
  Index start(int row_axes) {
    call_ = {lowering::as_matrices(shape_, row_axes)};
    return call_.batch_index;
  }

  MatrixStrides add_matrix(Value value, const Index& batch, int row_axes) {
    const lowering::Strided matrix = lowering::matrix_of(launcher_, value, batch, row_axes);
    call_.operands.push_back(matrix.start);
    return {matrix.strides[0], matrix.strides[1]};
  }

  ByteTypes types_with(Value weights) const {
    ByteTypes types = byte_types(node_.operands[0].dtype(), evaluate_constant(weights));
    types.a_is_mostly_small = counts_from_zero(node_.operands[0]);
    return types;
  }

  bool try_conv() {
    const Value x = node_.operands[0];
    std::optional<lowering::Strided> input = lowering::find_strides(launcher_, x);
    if (!input) return false;

    // One axis of space is a height of 1.
    Shape from = x.shape();
    Shape to = shape_;
    std::vector<Window> windows = node_.as<op::Conv>()->windows;
    if (windows.size() == 1) {
      for (Shape* shape : {&from, &to, &input->strides}) shape->insert(shape->begin() + 1, 1);
      windows.insert(windows.begin(), Window{});
    }
    // Any stride serves an axis of size 1, so give it the one that looks dense.
    for (int axis = 3; axis >= 0; --axis) {
      if (from[axis] == 1)
        input->strides[axis] = axis == 3 ? 1 : input->strides[axis + 1] * from[axis + 1];
    }
    const ConvProblem problem = {.batch = from[0],
                                 .height = from[1],
                                 .width = from[2],
                                 .channels = from[3].value(),
                                 .out_height = to[1],
                                 .out_width = to[2],
                                 .filters = to[3].value(),
                                 .groups = node_.as<op::Conv>()->groups,
                                 .vertical = windows[0],
                                 .horizontal = windows[1],
                                 .input_strides = input->strides};
    std::optional<Routine> routine =
        multiplies_bytes(node_)
            ? choose_integer_conv(problem, types_with(node_.operands[1]), target_)
            : choose_conv(problem, target_);
    if (!routine) return false;
    call_.routine = std::move(*routine);
    call_.operands.push_back(input->start);
    return true;
  }

  const Node& node_;
  const Shape& shape_;
  const Target& target_;
  lowering::Launcher& launcher_;
  RoutineCall call_;
};

}  // namespace

bool keeps_composite(const Node& node) {
  return is_attention(node) || is_large_forest(node) || kernel::is_exact_gelu(node);
}

bool has_routine(const Node& node, const Constants& constants) {
  const bool is_packed = lowering::packed_weights(node, constants).has_value();
  if (node.as<op::Conv>()) return has_conv_routine(node, is_packed);
  if (node.as<op::MatMul>()) return has_matmul_routine(node, is_packed);
  return is_attention(node) || is_large_forest(node) || layout_of_widening_matmul(node);
}

bool has_conv_routine(const Node& conv, bool is_packed) {
  const std::size_t axes = conv.as<op::Conv>()->windows.size();
  return is_packed && (axes == 1 || axes == 2) && (is_all_f32(conv) || multiplies_bytes(conv));
}

bool has_matmul_routine(const Node& product, bool is_packed) {
  return is_all_f32(product) || (is_packed && multiplies_bytes(product));
}

bool multiplies_bytes(const Node& node) {
  return (node.as<op::Conv>() || node.as<op::MatMul>()) && node.results[0].dtype == DType::i32 &&
         is_byte(node.operands[0].dtype()) && is_byte(node.operands[1].dtype());
}

bool reads_in_place(const Node& node, Value operand, const Constants& constants) {
  return !is_large_forest(node) && lowering::is_strided(node, operand, constants);
}

RoutineCall plan_call(const Node& node, const Target& target, lowering::Launcher& launcher) {
  CallPlanner planner(node, target, launcher);
  if (node.as<op::MatMul>()) return std::move(planner).plan_matmul();
  if (node.as<op::Conv>()) return std::move(planner).plan_conv();
  if (const auto layout = layout_of_widening_matmul(node))
    return std::move(planner).plan_widening_matmul(*layout);
  if (is_large_forest(node)) return std::move(planner).plan_forest();
  return std::move(planner).plan_attention();
}

}  // namespace hardtack::cpu
