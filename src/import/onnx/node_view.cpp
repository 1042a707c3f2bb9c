#include "import/onnx/node_view.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "import/limits.h"
#include "import/onnx/not_constant.h"
#include "import/onnx/scope.h"
#include "import/onnx/tensors.h"
#include "ops/shapes.h"

namespace hardtack::onnx {
namespace {

using Type = AttributeProto::Type;

std::string_view describe(Type type) {
  switch (type) {
    case Type::real: return "a float";
    case Type::integer: return "an integer";
    case Type::text: return "a string";
    case Type::tensor: return "a tensor";
    case Type::graph: return "a graph";
    case Type::reals: return "a list of floats";
    case Type::integers: return "a list of integers";
    case Type::texts: return "a list of strings";
    case Type::value_type: return "a type";
    case Type::other: return "of another type";
  }
  HT_UNREACHABLE();
}

UserError invalid(UserError error) {
  return std::move(error).with_hint(
      "check the model with onnx.checker.check_model(), and export it again");
}

}  // namespace

NodeView::NodeView(const NodeProto& proto, int opset, Items inputs, Attributes attributes,
                   Scope& scope)
    : proto_(proto),
      opset_(opset),
      inputs_(std::move(inputs)),
      attributes_(std::move(attributes)),
      scope_(scope) {}

Item NodeView::item(int position) {
  Item found = optional_item(position);
  if (!found) throw invalid(UserError("input {} is missing", position));
  return found;
}

Item NodeView::optional_item(int position) {
  inputs_read_ = std::max(inputs_read_, position + 1);
  return position < std::ssize(inputs_) ? inputs_[position] : Item{};
}

Items NodeView::items(int first) {
  Items found;
  for (int i = first; i < std::ssize(inputs_); ++i) found.push_back(item(i));
  return found;
}

Value NodeView::input(int position) { return as_tensor(scope_.builder(), item(position)); }

Value NodeView::optional_input(int position) {
  return as_tensor(scope_.builder(), optional_item(position));
}

Values NodeView::inputs(int first) { return as_tensors(scope_.builder(), items(first)); }

Integers NodeView::constant_integers(int position) {
  const Value value = input(position);
  if (is_float(value.dtype())) {
    throw invalid(UserError("input {} is {}, but must be an integer", position, value.dtype()));
  }
  const Dim count = element_count(value.shape());
  if (count == Dim(0)) return {};
  if (count.range().min > longest_list) {
    throw invalid(UserError("input {} is a list of {} integers, and the limit is {}", position,
                            count, longest_list));
  }
  const std::optional<Tensor> tensor = known_tensor(value);
  if (!tensor) throw NotConstant(proto_.inputs[position]);
  Integers values(tensor->size());
  for (std::int64_t i = 0; i < tensor->size(); ++i) values[i] = tensor->integer_at(i);
  return values;
}

DType NodeView::stored_type(int position) const {
  return scope_.lookup(proto_.inputs.at(position)).contents.dtype;
}

bool NodeView::has_output(int position) const {
  return position < output_count() && !proto_.outputs[position].empty();
}

std::optional<DType> NodeView::output_type(int position) const {
  const auto found = output_types_.find(position);
  if (found == output_types_.end()) return std::nullopt;
  return found->second;
}

const AttributeProto* NodeView::find(std::string_view name, Type type, bool is_required) {
  const auto found = attributes_.find(name);
  if (found == attributes_.end()) {
    if (is_required) throw invalid(UserError("the attribute '{}' is missing", name));
    return nullptr;
  }
  attributes_read_.insert(found->first);
  const AttributeProto& attribute = *found->second;
  if (attribute.type != type) {
    throw invalid(UserError("the attribute '{}' is {}, but must be {}", name,
                            describe(attribute.type), describe(type)));
  }
  if ((type == Type::tensor && !attribute.tensor) || (type == Type::graph && !attribute.graph) ||
      (type == Type::value_type && !attribute.value_type)) {
    throw invalid(UserError("the attribute '{}' has no value", name));
  }
  return &attribute;
}

std::int64_t NodeView::integer(std::string_view name, std::optional<std::int64_t> fallback) {
  const AttributeProto* attribute = find(name, Type::integer, !fallback);
  return attribute ? attribute->integer : fallback.value();
}

bool NodeView::flag(std::string_view name, bool fallback) {
  const std::int64_t value = integer(name, fallback);
  if (value != 0 && value != 1) {
    throw invalid(UserError("the attribute '{}' is {}, but must be 0 or 1", name, value));
  }
  return value == 1;
}

double NodeView::real(std::string_view name, std::optional<float> fallback) {
  const AttributeProto* attribute = find(name, Type::real, !fallback);
  return attribute ? attribute->real : fallback.value();
}

std::string_view NodeView::text(std::string_view name, std::optional<std::string_view> fallback) {
  const AttributeProto* attribute = find(name, Type::text, !fallback);
  return attribute ? attribute->text : fallback.value();
}

Integers NodeView::integers(std::string_view name, std::optional<Integers> fallback) {
  const AttributeProto* attribute = find(name, Type::integers, !fallback);
  return attribute ? attribute->integers : std::move(fallback).value();
}

std::vector<double> NodeView::reals(std::string_view name) {
  const AttributeProto* attribute = find(name, Type::reals, false);
  if (!attribute) return {};
  return {attribute->reals.begin(), attribute->reals.end()};
}

std::vector<std::string_view> NodeView::texts(std::string_view name) {
  const AttributeProto* attribute = find(name, Type::texts, false);
  return attribute ? attribute->texts : std::vector<std::string_view>{};
}

DType NodeView::dtype(std::string_view name, std::optional<DType> fallback) {
  // 0 is TensorProto.UNDEFINED.
  const std::int64_t number = fallback ? integer(name, 0) : integer(name);
  return number == 0 && fallback ? *fallback : supported_dtype(number);
}

Tensor NodeView::tensor(std::string_view name) {
  return scope_.importer().tensors.read(*find(name, Type::tensor, true)->tensor);
}

const GraphProto& NodeView::graph(std::string_view name) {
  return *find(name, Type::graph, true)->graph;
}

const ValueInfoProto& NodeView::value_type(std::string_view name) {
  return *find(name, Type::value_type, true)->value_type;
}

int NodeView::axis(int rank, std::optional<std::int64_t> fallback) {
  return normalize_axis(integer("axis", fallback), rank);
}

std::optional<Integers> NodeView::attribute_or_input(std::string_view name, int position,
                                                     int input_since) {
  if (opset_ < input_since) {
    if (has(name)) return integers(name);
  } else if (optional_input(position)) {
    return constant_integers(position);
  }
  return std::nullopt;
}

std::size_t NodeView::choose(std::string_view name, const std::vector<std::string_view>& choices) {
  const std::string_view value = text(name, choices.front());
  const auto found = std::find(choices.begin(), choices.end(), value);
  if (found == choices.end()) {
    throw UserError("the attribute '{}' has the unknown value '{}'", name, value)
        .with_hint("use one of: {}", fmt::join(choices, ", "));
  }
  return found - choices.begin();
}

void NodeView::ignore(std::initializer_list<std::string_view> names) {
  attributes_read_.insert(names);
}

void NodeView::check_all_was_read() const {
  for (const auto& [name, attribute] : attributes_) {
    // By convention, tools keep their own notes under a leading underscore.
    if (attributes_read_.contains(name) || name.starts_with('_')) continue;
    if (name == "consumed_inputs" && opset_ < 6) continue;  // A hint about memory.
    throw invalid(UserError("the attribute '{}' is unknown in opset {}", name, opset_));
  }
  for (int i = inputs_read_; i < std::ssize(inputs_); ++i) {
    if (inputs_[i]) throw invalid(UserError("input {} is unknown in opset {}", i, opset_));
  }
}

}  // namespace hardtack::onnx
