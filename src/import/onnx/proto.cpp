#include "import/onnx/proto.h"

#include "import/limits.h"
#include "import/protobuf.h"
#include "support/error.h"

namespace hardtack::onnx {
namespace {

std::string_view canonical_domain(std::string_view domain) {
  return domain == "ai.onnx" ? "" : domain;
}

TextPairs::value_type read_text_pair(std::string_view message) {
  TextPairs::value_type pair;
  for (Fields field(message); field.next();) {
    switch (field.number()) {
      case 1: pair.first = field.bytes(); break;
      case 2: pair.second = field.bytes(); break;
      default: field.skip();
    }
  }
  return pair;
}

void read_opset(std::string_view message, Opsets& opsets) {
  std::string_view domain;
  std::int64_t version = 0;
  for (Fields field(message); field.next();) {
    switch (field.number()) {
      case 1: domain = canonical_domain(field.bytes()); break;
      case 2: version = field.integer(); break;
      default: field.skip();
    }
  }
  opsets[domain] = version;
}

TensorProto read_tensor(std::string_view message) {
  TensorProto tensor;
  for (Fields field(message); field.next();) {
    switch (field.number()) {
      case 1: field.append_to(tensor.dims); break;
      case 2: tensor.data_type = static_cast<int>(field.integer()); break;
      case 4: field.append_to(tensor.floats); break;
      case 5:
      case 7:
      case 11: field.append_to(tensor.integers); break;
      case 8: tensor.name = field.bytes(); break;
      case 9: tensor.raw_data = field.bytes(); break;
      case 10: field.append_to(tensor.doubles); break;
      case 13: tensor.external_data.push_back(read_text_pair(field.bytes())); break;
      case 14: tensor.is_external = field.integer() == 1; break;
      default: field.skip();
    }
  }
  return tensor;
}

TensorProto read_sparse_tensor(std::string_view message) {
  TensorProto tensor;
  TensorProto::Sparse sparse;
  for (Fields field(message); field.next();) {
    switch (field.number()) {
      case 1: sparse.values = read_tensor(field.bytes()); break;
      case 2: sparse.indices = read_tensor(field.bytes()); break;
      case 3: field.append_to(tensor.dims); break;
      default: field.skip();
    }
  }
  tensor.name = sparse.values.name;
  tensor.data_type = sparse.values.data_type;
  tensor.sparse = std::make_shared<const TensorProto::Sparse>(std::move(sparse));
  return tensor;
}

ValueInfoProto::Axis read_axis(std::string_view message) {
  ValueInfoProto::Axis axis;
  for (Fields field(message); field.next();) {
    switch (field.number()) {
      case 1: axis.size = field.integer(); break;
      case 2: axis.label = field.bytes(); break;
      default: field.skip();
    }
  }
  return axis;
}

std::vector<ValueInfoProto::Axis> read_shape(std::string_view message) {
  std::vector<ValueInfoProto::Axis> shape;
  for (Fields field(message); field.next();) {
    if (field.number() == 1) {
      shape.push_back(read_axis(field.bytes()));
    } else {
      field.skip();
    }
  }
  return shape;
}

void read_tensor_type(std::string_view message, ValueInfoProto& value) {
  value.kind = "tensor";
  for (Fields field(message); field.next();) {
    switch (field.number()) {
      case 1: value.data_type = static_cast<int>(field.integer()); break;
      case 2: value.shape = read_shape(field.bytes()); break;
      default: field.skip();
    }
  }
}

void read_type(std::string_view message, ValueInfoProto& value);

/// Reads what a sequence or an optional holds, and sets the flag that says which it is.
void read_held_type(std::string_view message, ValueInfoProto& value, bool& flag) {
  if (flag || value.is_sequence) {
    value.kind = "nested sequence or optional";
    return;
  }
  flag = true;
  for (Fields field(message); field.next();) {
    if (field.number() == 1) {
      read_type(field.bytes(), value);
    } else {
      field.skip();
    }
  }
}

void read_type(std::string_view message, ValueInfoProto& value) {
  for (Fields field(message); field.next();) {
    const auto number = field.number();
    const std::string_view content = field.bytes();
    switch (number) {
      case 1: read_tensor_type(content, value); break;
      case 4: read_held_type(content, value, value.is_sequence); break;
      case 5: value.kind = "map"; break;
      case 8: value.kind = "sparse tensor"; break;
      case 9: read_held_type(content, value, value.is_optional); break;
      default: break;
    }
  }
}

ValueInfoProto read_value_info(std::string_view message) {
  ValueInfoProto value;
  for (Fields field(message); field.next();) {
    switch (field.number()) {
      case 1: value.name = field.bytes(); break;
      case 2: read_type(field.bytes(), value); break;
      default: field.skip();
    }
  }
  return value;
}

GraphProto read_graph(std::string_view message, int depth);

AttributeProto::Type attribute_type(std::int64_t number) {
  using Type = AttributeProto::Type;
  constexpr std::int64_t sparse_tensor = 11;
  if (number == sparse_tensor) return Type::tensor;
  if (number == static_cast<int>(Type::value_type)) return Type::value_type;
  const bool is_known = number > 0 && number <= static_cast<int>(Type::texts);
  return is_known ? static_cast<Type>(number) : Type::other;
}

AttributeProto read_attribute(std::string_view message, int depth) {
  AttributeProto attribute;
  for (Fields field(message); field.next();) {
    switch (field.number()) {
      case 1: attribute.name = field.bytes(); break;
      case 2: attribute.real = field.real(); break;
      case 3: attribute.integer = field.integer(); break;
      case 4: attribute.text = field.bytes(); break;
      case 5: attribute.tensor = std::make_shared<TensorProto>(read_tensor(field.bytes())); break;
      case 6:
        attribute.graph = std::make_shared<GraphProto>(read_graph(field.bytes(), depth + 1));
        break;
      case 7: field.append_to(attribute.reals); break;
      case 8: field.append_to(attribute.integers); break;
      case 9: attribute.texts.push_back(field.bytes()); break;
      case 14: {
        auto value = std::make_shared<ValueInfoProto>();
        read_type(field.bytes(), *value);
        attribute.value_type = std::move(value);
        break;
      }
      case 20: attribute.type = attribute_type(field.integer()); break;
      case 21: attribute.reference = field.bytes(); break;
      case 22:
        attribute.tensor = std::make_shared<TensorProto>(read_sparse_tensor(field.bytes()));
        break;
      default: field.skip();
    }
  }
  return attribute;
}

NodeProto read_node(std::string_view message, int depth) {
  NodeProto node;
  for (Fields field(message); field.next();) {
    switch (field.number()) {
      case 1: node.inputs.push_back(field.bytes()); break;
      case 2: node.outputs.push_back(field.bytes()); break;
      case 3: node.name = field.bytes(); break;
      case 4: node.op_type = field.bytes(); break;
      case 5: node.attributes.push_back(read_attribute(field.bytes(), depth)); break;
      case 7: node.domain = canonical_domain(field.bytes()); break;
      case 8: node.overload = field.bytes(); break;
      default: field.skip();
    }
  }
  for (const std::string_view output : node.outputs) {
    if (node.name.empty()) node.name = output;
  }
  return node;
}

GraphProto read_graph(std::string_view message, int depth) {
  if (depth > max_depth) {
    throw UserError("subgraphs are nested more than {} deep", max_depth)
        .with_hint("flatten the model's control flow");
  }
  GraphProto graph;
  for (Fields field(message); field.next();) {
    switch (field.number()) {
      case 1: graph.nodes.push_back(read_node(field.bytes(), depth)); break;
      case 2: graph.name = field.bytes(); break;
      case 5: graph.initializers.push_back(read_tensor(field.bytes())); break;
      case 10: graph.doc_string = field.bytes(); break;
      case 11: graph.inputs.push_back(read_value_info(field.bytes())); break;
      case 12: graph.outputs.push_back(read_value_info(field.bytes())); break;
      case 13: graph.value_info.push_back(read_value_info(field.bytes())); break;
      case 15: graph.initializers.push_back(read_sparse_tensor(field.bytes())); break;
      default: field.skip();
    }
  }
  return graph;
}

FunctionProto read_function(std::string_view message) {
  FunctionProto function;
  for (Fields field(message); field.next();) {
    switch (field.number()) {
      case 1: function.name = field.bytes(); break;
      case 4: function.body.inputs.push_back({.name = field.bytes()}); break;
      case 5: function.body.outputs.push_back({.name = field.bytes()}); break;
      case 7: function.body.nodes.push_back(read_node(field.bytes(), 1)); break;
      case 9: read_opset(field.bytes(), function.opsets); break;
      case 10: function.domain = canonical_domain(field.bytes()); break;
      case 11: function.defaults.push_back(read_attribute(field.bytes(), 1)); break;
      case 13: function.overload = field.bytes(); break;
      default: field.skip();
    }
  }
  return function;
}

/// Calls `visit` with each value of a field that holds messages.
template <typename Visitor>
void for_each(std::string_view message, unsigned number, Visitor visit) {
  for (Fields field(message); field.next();) {
    if (field.number() == number) {
      visit(field.bytes());
    } else {
      field.skip();
    }
  }
}

/// Of a graph or a function, whose nodes are the field `number`, with its subgraphs.
std::int64_t count_nodes(std::string_view body, unsigned number, int depth = 0) {
  std::int64_t count = 0;
  if (depth > max_depth) return count;  // read_graph() refuses that.
  for_each(body, number, [&](std::string_view node) {
    ++count;
    for_each(node, 5, [&](std::string_view attribute) {
      for_each(attribute, 6,
               [&](std::string_view graph) { count += count_nodes(graph, 1, depth + 1); });
    });
  });
  return count;
}

/// To count nodes takes no memory, and to read them takes many times the size of the file.
void check_node_count(std::string_view model) {
  std::int64_t count = 0;
  for_each(model, 7, [&](std::string_view graph) { count += count_nodes(graph, 1); });
  for_each(model, 25, [&](std::string_view function) { count += count_nodes(function, 7); });
  if (count <= max_nodes) return;
  throw UserError("the model has {} nodes, and the limit is {}", count, max_nodes)
      .with_hint("split it into several models, or export repeated parts as a Loop");
}

std::optional<ModelProto> read_model(std::string_view message) {
  check_node_count(message);
  ModelProto model;
  bool has_graph = false;
  for (Fields field(message); field.next();) {
    switch (field.number()) {
      case 1: model.ir_version = field.integer(); break;
      case 2: model.producer_name = field.bytes(); break;
      case 3: model.producer_version = field.bytes(); break;
      case 4: model.domain = field.bytes(); break;
      case 5: model.model_version = field.integer(); break;
      case 6: model.doc_string = field.bytes(); break;
      case 7:
        model.graph = read_graph(field.bytes(), 0);
        has_graph = true;
        break;
      case 8: read_opset(field.bytes(), model.opsets); break;
      case 14: model.metadata.push_back(read_text_pair(field.bytes())); break;
      case 25: model.functions.push_back(read_function(field.bytes())); break;
      default: field.skip();
    }
  }
  if (!has_graph || model.opsets.empty()) return std::nullopt;
  return model;
}

/// An unknown field is an error here, or any other message would pass for an empty one.
std::optional<std::vector<TensorProto>> read_tensors(std::string_view message, bool is_sequence,
                                                     bool is_optional) {
  std::optional<std::vector<TensorProto>> tensors;
  if (!is_optional) tensors.emplace();
  const bool is_nested = is_sequence && is_optional;
  for (Fields field(message); field.next();) {
    if (field.number() == 1) {
      field.bytes();  // The name.
    } else if (field.number() == 2) {
      field.integer();  // The kind of element.
    } else if (field.number() == 3 && !is_nested) {
      if (!is_sequence) tensors.emplace();
      tensors.value().push_back(read_tensor(field.bytes()));
    } else if (field.number() == 5 && is_nested) {
      tensors = read_tensors(field.bytes(), true, false);
    } else {
      throw protozero::invalid_tag_exception();
    }
  }
  return tensors;
}

/// Every writer puts ir_version first: field 1, a small number.
bool starts_like_model(std::string_view bytes) {
  return bytes.starts_with('\x08') && (bytes.size() == 1 || (bytes[1] > 0 && bytes[1] < 64));
}

UserError not_a_model() {
  return UserError("this is not an ONNX model")
      .with_hint("give the .onnx file that an exporter such as torch.onnx.export() wrote");
}

}  // namespace

ModelProto parse_model(std::string_view bytes) {
  try {
    if (std::optional<ModelProto> model = read_model(bytes)) return std::move(*model);
    if (!starts_like_model(bytes)) throw not_a_model();
  } catch (const protozero::exception&) {
    if (!starts_like_model(bytes)) throw not_a_model();
  }
  throw UserError("the ONNX model is truncated or damaged (the file has {} bytes)", bytes.size())
      .with_hint("download, copy or export it again, and compare its size with the original's");
}

TensorProto parse_tensor(std::string_view bytes) {
  try {
    return read_tensor(bytes);
  } catch (const protozero::exception&) {
    throw UserError("this is not an ONNX TensorProto, or it is truncated")
        .with_hint("write it with onnx.save_tensor(), or give a .npy file");
  }
}

std::optional<std::vector<TensorProto>> parse_tensors(std::string_view bytes, bool is_sequence,
                                                      bool is_optional) {
  try {
    return read_tensors(bytes, is_sequence, is_optional);
  } catch (const protozero::exception&) {
    throw UserError("this is not an ONNX {}Proto of the kind that the model needs",
                    is_optional ? "Optional" : "Sequence")
        .with_hint("make it with onnx.numpy_helper.from_{}(), or give an .npz file",
                   is_optional ? "optional" : "list");
  }
}

}  // namespace hardtack::onnx
