#include "import/onnx/ports.h"

#include "ops/arithmetic.h"
#include "ops/reductions.h"
#include "ops/shapes.h"

namespace hardtack::onnx {
namespace {

constexpr std::int64_t typical_length = 4;
constexpr std::int64_t typical_element_count = 1024;

void add_pair(const std::string& name, PortKind kind, std::optional<Extents> element,
              std::vector<Port>& ports) {
  ports.push_back({name, {""}, kind, std::move(element)});
  ports.push_back({name + ".shapes", {"", ""}, PortKind::shapes});
}

/// A declared shape is a hint, and may even have the wrong rank.
Port tensor_output(const ValueInfoProto& info, int rank) {
  Port port{std::string(info.name), std::vector<std::string>(rank)};
  if (info.shape && std::ssize(*info.shape) == rank) {
    for (int axis = 0; axis < rank; ++axis) port.labels[axis] = (*info.shape)[axis].label;
  }
  return port;
}

/// Each element has its own size along a dynamic axis.
SharedShape fixed_sizes(const std::optional<Shape>& shape) {
  if (!shape) return std::nullopt;
  std::vector<std::optional<Dim>> sizes;
  for (const Dim& size : *shape) sizes.emplace_back(size.as_constant());
  return sizes;
}

std::optional<Extents> to_element_extents(const SharedShape& shape) {
  if (!shape) return std::nullopt;
  Extents extents;
  for (const std::optional<Dim>& size : *shape) {
    extents.push_back(size ? size->as_constant().value_or(-1) : -1);
  }
  return extents;
}

}  // namespace

Item add_input(Builder& b, const DeclaredInput& input, const std::optional<Shape>& shape,
               std::vector<Port>& ports) {
  if (input.kind == PortKind::tensor) {
    Port& port = ports.emplace_back(Port{input.name, input.labels});
    port.labels.resize(shape.value().size());
    return b.input({input.dtype, *shape});
  }
  const SharedShape shared = fixed_sizes(shape);
  add_pair(input.name, input.kind, to_element_extents(shared), ports);
  const auto dynamic = [&](std::string_view suffix, std::int64_t typical) {
    return Dim::symbol(fmt::format("{}_{}", input.name, suffix), {0, max_axis_size}, typical);
  };
  const Value elements = b.input({input.dtype, {dynamic("size", typical_element_count)}});
  const Dim rows = is_sequence(input.kind) ? dynamic("length", typical_length) : Dim(1);
  Value table = b.input({DType::i64, {rows, 1 + max_rank}});

  Value is_present;
  if (is_optional(input.kind)) {
    const Value marks = b.equal(b.slice(table, 1, 0, 1), b.symbolic(absent_rank));
    const Value is_absent = logical_and(b, b.equal(b.symbolic(rows), b.symbolic(1)),
                                        b.reduce(ScalarOp::bit_or, marks, {0}));
    is_present = logical_not(b, to_scalar(b, is_absent));
    const Value length = b.select(is_present, b.symbolic(rows), b.symbolic(0));
    table = b.slice(table, 0, 0, b.bind(length, {0, rows.range().max}, "length"));
  }
  Item item = checked_sequence(b, elements, table, shared, input.name);
  item.is_sequence = is_sequence(input.kind);
  item.is_present = is_present;
  return item;
}

Values add_output(Builder& b, const ValueInfoProto& info, Item item, std::vector<Port>& ports) {
  // A loop may start with an optional, and be declared to end with what it holds.
  if (info.kind == "tensor" && !info.is_optional) item = unwrap(b, item);
  if (item.is_tensor()) {
    const Value tensor = as_tensor(b, item);
    ports.push_back(tensor_output(info, tensor.rank()));
    return {tensor};
  }
  const SharedShape shape =
      item.contents.is_empty_list() ? std::nullopt : shared_shape(item.contents);
  add_pair(std::string(info.name), port_kind(item.is_sequence, static_cast<bool>(item.is_present)),
           to_element_extents(shape), ports);
  const Sequence packed = pack(b, item.contents, std::nullopt);
  if (!item.is_present) return {packed.elements, packed.table};
  const Dim marks = b.bind(b.cast(logical_not(b, item.is_present), DType::i64), {0, 1}, "absent");
  return {packed.elements,
          b.concat({packed.table, b.full(DType::i64, {marks, 1 + max_rank}, absent_rank)}, 0)};
}

}  // namespace hardtack::onnx
