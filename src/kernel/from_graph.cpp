#include "kernel/from_graph.h"

namespace hardtack::kernel {
namespace {

constexpr KernelBuilder::Scope outermost = KernelBuilder::outermost;

ScalarOp combiner_of(const Node& reduction) {
  if (const auto* reduce = reduction.as<op::Reduce>()) return reduce->combine;
  if (const auto* window = reduction.as<op::WindowReduce>()) return window->combine;
  return ScalarOp::add;
}

/// The loops over every axis but one.
std::vector<Range> ranges_across(Index index, std::size_t axis) {
  index[axis] = 0;
  return ranges_over(index);
}

}  // namespace

void GraphLowering::write_elements(Value value, const View& to) {
  const Index index = fresh_index(value.shape());
  const auto body = builder_.open(outermost, ranges_over(index), true);
  store(body, to, index, element(value, index));
  builder_.close(body, outermost);
}

void GraphLowering::write_fill(Value scalar, const Shape& shape, const View& to) {
  const Index index = fresh_index(shape);
  const auto body = builder_.open(outermost, ranges_over(index), true);
  store(body, to, index, element(scalar, {}));
  builder_.close(body, outermost);
}

void GraphLowering::write_prefix_scan(const Node& scan, const View& to) {
  computed_.insert(scan.result());
  const auto& [combine, axis] = *scan.as<op::PrefixScan>();
  const Index index = fresh_index(scan.results[0].shape);
  const auto line = builder_.open(outermost, ranges_across(index, axis), true);
  const Ref total = builder_.add_in(line, {Accumulator{combine}, scan.results[0].dtype});
  const auto body = builder_.open(line, ranges_over({index[axis]}), false);
  const Ref next = element(scan.operands[0], index);
  builder_.add_in(body, {Accumulate{}, scan.results[0].dtype, {total, next}});
  store(body, to, index, total);
  builder_.close(body, outermost);
}

void GraphLowering::write_scatter(const Node& scatter, const View& to) {
  computed_.insert(scatter.result());
  const Value updates = scatter.operands[2];
  const Index index = fresh_index(updates.shape());
  // Two updates may name one row, so they are applied in order. Columns are independent.
  const auto column = builder_.open(outermost, ranges_across(index, 0), true);
  const auto body = builder_.open(column, ranges_over({index[0]}), false);
  Index target = index;
  target[0] = Dim::index("i", scatter.results[0].shape[0]);
  builder_.add({Choose{target[0]}, DType::i64, {element(scatter.operands[1], {index[0]})}});
  store(body, to, target, element(updates, index), scatter.as<op::Scatter>()->combine);
  builder_.close(body, outermost);
}

void GraphLowering::write_sort(const Node& sort, const Dim& wanted, const View& to) {
  computed_.insert(sort.result());
  const Shape& shape = sort.results[0].shape;
  const View keys = memory_.find(sort.operands[0], builder_).value();
  Index row = fresh_index(shape);
  row.back() = 0;
  const auto body = builder_.open(outermost, ranges_over(row), true);
  builder_.add_in(body, {Sort{.keys = {keys.array, address_of(row, keys.strides)},
                              .key_stride = keys.strides.back(),
                              .positions = {to.array, address_of(row, to.strides)},
                              .position_stride = to.strides.back(),
                              .count = shape.back(),
                              .wanted = wanted}});
  builder_.close(body, outermost);
}

void GraphLowering::write_epilogue(const std::vector<const Node*>& chain, Index index,
                                   const View& to) {
  Ref last = builder_.add({Incoming{}, chain.front()->results[0].dtype});
  for (const Node* node : chain) {
    if (is_view(*node)) {
      index = forward_index(*node, index);
    } else if (node != chain.front()) {
      last = compute(*node, index);
    }
    computed_.insert(node->result());
    in_epilogue_[node->result()] = last;
  }
  store(outermost, to, index, last);
}

std::vector<const Node*> GraphLowering::nodes() const {
  std::vector<const Node*> nodes;
  for (const Value value : computed_) nodes.push_back(value.node);
  return nodes;
}

Ref GraphLowering::element(Value value, const Index& index) {
  if (const auto found = in_epilogue_.find(value); found != in_epilogue_.end())
    return found->second;
  const auto key = std::pair(value, index);
  if (const auto found = elements_.find(key); found != elements_.end()) return found->second;

  Ref result = 0;
  if (std::optional<Tensor> scalar = memory_.scalar(value)) {
    result = builder_.add({Literal{std::move(*scalar)}, value.dtype()});
  } else if (const std::optional<View> view = memory_.find(value, builder_)) {
    result = builder_.add({Load{{view->array, address_of(index, view->strides)}}, value.dtype()});
  } else {
    computed_.insert(value);
    result = compute(*value.node, index);
  }
  return elements_[key] = result;
}

Ref GraphLowering::compute(const Node& node, const Index& index) {
  const TensorType& type = node.results[0];
  const Reads reads = reads_of(node, index);
  const auto operand = [&](std::size_t i) { return element(node.operands[i], reads.operands[i]); };

  if (is_view(node)) return operand(0);
  if (is_reduction(node)) return compute_reduction(node, index, reads);
  if (node.as<op::Iota>()) return builder_.add({IndexValue{index[0]}, DType::i64});
  if (node.as<op::Cast>()) return convert(operand(0), type.dtype);
  if (node.as<op::Bitcast>()) return builder_.add({Reinterpret{}, type.dtype, {operand(0)}});
  if (is_exact_gelu(node)) return builder_.add({Gelu{}, type.dtype, {operand(0)}});
  if (const auto* symbolic = node.as<op::Symbolic>()) {
    const Dim position = address_of(index, row_major_strides(type.shape));
    return convert(pick(symbolic->elements, position), type.dtype);
  }
  if (node.as<op::Gather>()) {
    builder_.add({Choose{*reads.chosen}, DType::i64, {operand(1)}});
    return operand(0);
  }
  Statement apply{Apply{node.as<op::Elementwise>()->function}, type.dtype};
  for (std::size_t i = 0; i < node.operands.size(); ++i) apply.operands.push_back(operand(i));
  return builder_.add(std::move(apply));
}

Ref GraphLowering::compute_reduction(const Node& node, const Index& index, const Reads& reads) {
  const DType dtype = node.results[0].dtype;
  const auto outer = builder_.scope_of(index);
  const Ref total = builder_.add_in(outer, {Accumulator{combiner_of(node)}, dtype});
  const auto body = builder_.open(outer, reads.loops, false);
  Ref next = convert(element(node.operands[0], reads.operands[0]), dtype);
  if (node.operands.size() == 2) {
    const Ref factor = convert(element(node.operands[1], reads.operands[1]), dtype);
    next = builder_.add({Apply{ScalarOp::mul}, dtype, {next, factor}});
  }
  builder_.add_in(body, {Accumulate{}, dtype, {total, next}});
  builder_.close(body, outer);
  return total;
}

Ref GraphLowering::pick(const std::vector<Dim>& elements, const Dim& position) {
  const auto number = [&](const Dim& dim) { return builder_.add({IndexValue{dim}, DType::i64}); };
  if (elements.empty()) return number(0);
  if (position.is_constant()) return number(elements.at(position.value()));
  const Ref wanted = number(position);
  Ref result = number(elements.front());
  for (std::int64_t i = 1; i < std::ssize(elements); ++i) {
    const Ref here = builder_.add({Apply{ScalarOp::equal}, DType::boolean, {wanted, number(i)}});
    result =
        builder_.add({Apply{ScalarOp::select}, DType::i64, {here, number(elements[i]), result}});
  }
  return result;
}

Ref GraphLowering::convert(Ref value, DType to) {
  const DType from = builder_[value].dtype;
  if (from == to) return value;
  const bool by_way_of_f32 =
      (is_storage_only(from) || is_storage_only(to)) && from != DType::f32 && to != DType::f32;
  return builder_.add({Convert{}, to, {by_way_of_f32 ? convert(value, DType::f32) : value}});
}

void GraphLowering::store(KernelBuilder::Scope scope, const View& to, const Index& index, Ref value,
                          std::optional<ScalarOp> combine) {
  builder_.add_in(
      scope,
      {Store{{to.array, address_of(index, to.strides)}, combine}, builder_[value].dtype, {value}});
}

}  // namespace hardtack::kernel
