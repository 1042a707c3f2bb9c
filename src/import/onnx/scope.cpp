#include "import/onnx/scope.h"

#include "import/onnx/not_constant.h"
#include "import/onnx/operators.h"

namespace hardtack::onnx {
namespace {

/// Bodies are imported more than once while their types settle, which multiplies as they nest.
constexpr std::int64_t max_nodes_imported = 4 * max_nodes;

/// The first type among the values that is a float, or is widened to one.
std::optional<DType> float_type(const Values& values) {
  for (const Value value : values) {
    if (value && (is_float(value.dtype()) || is_narrow(value.dtype()))) return value.dtype();
  }
  return std::nullopt;
}

}  // namespace

Scope::Scope(Importer& importer, const Frame& frame, const GraphProto& graph, Builder& builder)
    : importer_(importer), frame_(frame), graph_(graph), builder_(builder) {
  for (const TensorProto& initializer : graph.initializers) {
    initializers_[initializer.name] = &initializer;
  }
}

Item Scope::lookup(std::string_view name) {
  if (const auto found = values_.find(name); found != values_.end()) return found->second;
  const auto initializer = initializers_.find(name);
  if (initializer == initializers_.end()) {
    throw UserError("the tensor '{}' is not defined by any input, initializer or node", name)
        .with_hint("the model is incomplete: export it again, or undo the edit that removed it");
  }
  return values_[name] = builder_.constant(importer_.tensors.read(*initializer->second));
}

Items Scope::import_nodes() {
  const Origin outer_origin = builder_.origin();
  for (const NodeProto* node : importer_.schedules.of(graph_).nodes) {
    try {
      import_node(*node);
    } catch (Error& error) {
      if (auto* traced = dynamic_cast<NotConstant*>(&error)) traced->leave(graph_, *node);
      error.add_context(fmt::format("node '{}' ({})", node->name, node->op_type));
      throw;
    }
  }
  builder_.set_origin(outer_origin);

  Items outputs;
  for (const ValueInfoProto& output : graph_.outputs) {
    outputs.push_back(lookup(output.name));
    if (!outputs.back()) throw UserError("the output '{}' was left out", output.name);
  }
  return outputs;
}

void Scope::import_node(const NodeProto& node) {
  if (++importer_.nodes_imported > max_nodes_imported) {
    throw UserError("the model's control flow is nested too deeply to work out its shapes")
        .with_hint("flatten its loops and branches");
  }
  builder_.set_origin({std::make_shared<const SourceNode>(
      SourceNode{std::string(node.name), std::string(node.op_type)})});
  Items inputs;
  for (const std::string_view name : node.inputs) {
    inputs.push_back(name.empty() ? Item{} : lookup(name));
  }
  const FunctionProto* function = importer_.functions.find(node);
  const Items results = function ? call_function(*function, inputs, attributes_of(node))
                                 : call_operator(node, std::move(inputs), attributes_of(node));
  for (std::size_t i = 0; i < node.outputs.size(); ++i) {
    if (node.outputs[i].empty()) continue;
    if (i >= results.size()) {
      throw UserError("it lists {} outputs, but gives {}", node.outputs.size(), results.size());
    }
    define(node.outputs[i], results[i]);
  }
}

Attributes Scope::attributes_of(const NodeProto& node) const {
  Attributes attributes;
  for (const AttributeProto& listed : node.attributes) {
    const AttributeProto* attribute = &listed;
    if (!listed.reference.empty()) {
      const auto found = frame_.attributes.find(listed.reference);
      if (found == frame_.attributes.end()) continue;
      attribute = found->second;
      if (attribute->graph) {
        throw UserError("a graph cannot be passed to a function, as '{}' is", listed.reference)
            .with_hint("inline the model's functions with onnx.inliner");
      }
    }
    if (!attributes.emplace(listed.name, attribute).second) {
      throw UserError("the attribute '{}' is given twice", listed.name);
    }
  }
  return attributes;
}

Items Scope::call_function(const FunctionProto& function, const Items& inputs,
                           Attributes attributes) {
  const std::vector<ValueInfoProto>& parameters = function.body.inputs;
  if (inputs.size() > parameters.size()) {
    throw UserError("it has {} inputs, but the function takes {}", inputs.size(),
                    parameters.size());
  }
  for (const AttributeProto& fallback : function.defaults) {
    attributes.emplace(fallback.name, &fallback);
  }
  Frame frame{function.opsets, std::move(attributes), frame_.repeats};
  frame.opsets.insert(frame_.opsets.begin(), frame_.opsets.end());
  Scope body(importer_, frame, function.body, builder_);
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    body.define(parameters[i].name, i < inputs.size() ? inputs[i] : Item{});
  }
  return body.import_nodes();
}

Items Scope::call_operator(const NodeProto& node, Items inputs, Attributes attributes) {
  const Operator& row = *find_operator(node);
  DType stored = DType::f32;
  if (row.halves == Halves::widened) {
    Values tensors = as_tensors(builder_, inputs);
    if (const auto type = float_type(tensors); type && is_storage_only(*type)) stored = *type;
    for (Value& input : tensors) {
      if (input && is_storage_only(input.dtype())) input = builder_.cast(input, DType::f32);
    }
    inputs = as_items(tensors);
  }

  NodeView view(node, opset_of(row.domain, frame_.opsets), std::move(inputs), std::move(attributes),
                *this);
  const auto lower = [&](const auto function) {
    const auto lowered = function(builder_, view);
    return Items(lowered.begin(), lowered.end());
  };
  Items results = std::visit(lower, row.lower);
  view.check_all_was_read();

  for (int i = 0; i < std::ssize(results); ++i) {
    if (!view.has_output(i) || !results[i].is_tensor()) continue;
    const Value result = as_tensor(builder_, results[i]);
    if (result.rank() > max_rank) {
      throw UserError("its result has rank {}, and the limit is {}", result.rank(), max_rank);
    }
    const DType narrowed = result.dtype() == DType::f32 ? stored : result.dtype();
    results[i] = builder_.cast(result, view.output_type(i).value_or(narrowed));
  }
  return results;
}

Subgraph::Subgraph(NodeView& node, std::string_view attribute)
    : outer_(node.scope()), graph_(node.graph(attribute)), frame_(outer_.frame()) {
  if (attribute == "body") frame_.repeats = true;
  Items captured;
  for (const std::string_view name : outer_.importer().schedules.of(graph_).captures) {
    if (Item item = outer_.lookup(name)) {
      capture_names_.push_back(name);
      captured.push_back(std::move(item));
    } else {
      absent_.push_back(name);
    }
  }
  captures_ = parts_of(captured);
  capture_layouts_ = layouts_of(captured);
}

Items Subgraph::import_items(Builder& builder, const Items& inputs, const Values& captures) const {
  // Inputs that have initializers come last, and need no value.
  const std::size_t declared = graph_.inputs.size();
  if (inputs.size() > declared || inputs.size() + graph_.initializers.size() < declared) {
    throw UserError("its subgraph takes {} inputs, but is given {}", declared, inputs.size());
  }
  Scope scope(outer_.importer(), frame_, graph_, builder);
  for (std::size_t i = 0; i < inputs.size(); ++i) scope.define(graph_.inputs[i].name, inputs[i]);
  const Items captured = from_parts(capture_layouts_, captures);
  for (std::size_t i = 0; i < captured.size(); ++i) scope.define(capture_names_[i], captured[i]);
  for (const std::string_view name : absent_) scope.define(name, {});
  return scope.import_nodes();
}

Values Subgraph::import_into(Builder& builder, const Values& inputs, const Values& captures) const {
  return as_tensors(builder, import_items(builder, as_items(inputs), captures));
}

}  // namespace hardtack::onnx
