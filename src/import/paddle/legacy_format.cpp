// Reads a .pdmodel, which is one ProgramDesc message of Paddle's framework.proto.
#include <algorithm>

#include "import/limits.h"
#include "import/paddle/program.h"
#include "import/protobuf.h"
#include "support/error.h"

namespace hardtack::paddle {
namespace {

// Values of AttrType.
constexpr std::int64_t block_attribute = 8;
constexpr std::int64_t blocks_attribute = 10;

// Values of VarType.Type.
constexpr std::int64_t feed_variable = 9;
constexpr std::int64_t fetch_variable = 10;
constexpr std::int64_t step_scopes_variable = 11;
constexpr std::int64_t reader_variable = 15;
constexpr std::int64_t raw_variable = 17;

UserError damaged(UserError error) {
  return std::move(error).with_hint("download, copy or export the model again");
}

/// The first field of that number, or nothing.
std::optional<Fields> find_field(std::string_view message, std::uint32_t number) {
  for (Fields field(message); field.next(); field.skip()) {
    if (field.number() == number) return field;
  }
  return std::nullopt;
}

Slot read_slot(std::string_view message) {
  Slot slot;
  for (Fields field(message); field.next();) {
    switch (field.number()) {
      case 1: slot.name = field.bytes(); break;
      case 2: slot.tensors.emplace_back(field.bytes()); break;
      default: field.skip();
    }
  }
  return slot;
}

/// The fields of an Attr message, by the kind of value that they hold.
struct AttributeFields {
  Integers integers;
  std::vector<float> floats;
  Reals doubles;
  Texts texts;
  bool is_opaque = false;

  void add_scalar(std::string_view message) {
    for (Fields field(message); field.next();) {
      switch (field.number()) {
        case 2:
        case 3: integers.push_back(field.integer()); break;
        case 4: doubles.push_back(field.double_real()); break;
        case 5: is_opaque = true; [[fallthrough]];
        default: field.skip();
      }
    }
  }

  Attribute value() && {
    doubles.insert(doubles.end(), floats.begin(), floats.end());
    if (is_opaque || !integers.empty() + !doubles.empty() + !texts.empty() > 1) return {};
    if (!doubles.empty()) return std::move(doubles);
    if (!texts.empty()) return std::move(texts);
    return std::move(integers);
  }
};

/// An attribute whose value is in tensors becomes an input of its name.
void add_attribute(std::string_view message, Node& node) {
  Slot slot;
  AttributeFields values;
  for (Fields field(message); field.next();) {
    switch (field.number()) {
      case 1: slot.name = field.bytes(); break;
      case 2: {
        const std::int64_t type = field.integer();
        if (type == block_attribute || type == blocks_attribute) node.has_body = true;
        break;
      }
      case 3:
      case 6:
      case 10:
      case 11:
      case 13:
      case 15: field.append_to(values.integers); break;
      case 4:
      case 7: field.append_to(values.floats); break;
      case 5:
      case 8: values.texts.emplace_back(field.bytes()); break;
      case 16:
      case 19: field.append_to(values.doubles); break;
      case 17:
      case 18: slot.tensors.emplace_back(field.bytes()); break;
      case 20:
      case 21: values.add_scalar(field.bytes()); break;
      default: values.is_opaque = true; field.skip();
    }
  }
  if (slot.tensors.empty()) {
    node.attributes[slot.name] = std::move(values).value();
  } else {
    node.inputs.push_back(std::move(slot));
  }
}

Node read_node(std::string_view message) {
  Node node;
  for (Fields field(message); field.next();) {
    switch (field.number()) {
      case 1: node.inputs.push_back(read_slot(field.bytes())); break;
      case 2: node.outputs.push_back(read_slot(field.bytes())); break;
      case 3: node.type = field.bytes(); break;
      case 4: add_attribute(field.bytes(), node); break;
      default: field.skip();
    }
  }
  if (node.type.empty()) throw damaged(UserError("an operator has no type"));
  // These write the statistics back, unchanged in inference, for the layer's next use to read.
  if (node.type.ends_with("batch_norm")) {
    std::erase_if(node.outputs, [](const Slot& slot) {
      return slot.name == "MeanOut" || slot.name == "VarianceOut";
    });
  }
  return node;
}

void add_variable(std::string_view message, Program& program) {
  std::string name;
  std::string_view type;
  bool is_persistable = false;
  for (Fields field(message); field.next();) {
    switch (field.number()) {
      case 1: name = field.bytes(); break;
      case 2: type = field.bytes(); break;
      case 3: is_persistable = field.integer() != 0; break;
      default: field.skip();
    }
  }
  std::optional<Fields> kind = find_field(type, 1);
  if (name.empty() || !kind) throw damaged(UserError("a variable has no name or no type"));
  const Integers unsaved = {feed_variable, fetch_variable, step_scopes_variable, reader_variable,
                            raw_variable};
  if (is_persistable && std::ranges::count(unsaved, kind->integer()) == 0) {
    program.parameters.insert(name);
  }
  std::optional<Fields> dense = find_field(type, 3);
  if (!dense) return;
  if (std::optional<Fields> tensor = find_field(dense->bytes(), 1)) {
    program.types[name] = read_tensor_description(tensor->bytes());
    check_rank(name, program.types[name].extents.size());
  }
}

/// Variables may be written many times. This gives each write a tensor of its own: the second
/// write to x makes x@2.
class Assignments {
 public:
  explicit Assignments(Program& program) : program_(program) {
    for (const std::string& parameter : program.parameters) write(parameter);
  }

  std::string read(const std::string& variable) const {
    const auto found = variables_.find(variable);
    if (found != variables_.end()) return found->second.tensor;
    return variable;  // A body may write it. If not, that is found when it is needed.
  }

  std::string write(const std::string& variable) {
    if (variable.empty()) throw damaged(UserError("a result has no name"));
    Variable& state = variables_[variable];
    do {
      ++state.writes;
      state.tensor = state.writes == 1 ? variable : fmt::format("{}@{}", variable, state.writes);
    } while (!tensors_.insert(state.tensor).second);
    if (const RecordedType* type = program_.type_of(variable)) {
      program_.types.try_emplace(state.tensor, *type);
    }
    return state.tensor;
  }

 private:
  struct Variable {
    std::string tensor;
    int writes = 0;
  };

  Program& program_;
  std::map<std::string, Variable> variables_;
  std::set<std::string> tensors_;
};

/// The place of a feed or a fetch among the others, and its variable.
std::pair<std::int64_t, std::string> read_port(const Node& node, const std::vector<Slot>& slots) {
  const auto column = node.attributes.find("col");
  const Integers* place =
      column == node.attributes.end() ? nullptr : std::get_if<Integers>(&column->second);
  if (place == nullptr || place->size() != 1 || tensors_of(slots).size() != 1) {
    throw damaged(UserError("a {} must have one column and one variable", node.type));
  }
  return {place->front(), std::string(tensors_of(slots).front())};
}

void add_nodes(const std::vector<std::string_view>& messages, Program& program) {
  Assignments assignments(program);
  std::multimap<std::int64_t, std::string> inputs;
  std::multimap<std::int64_t, Output> outputs;
  for (const std::string_view message : messages) {
    Node node = read_node(message);
    if (node.type == "feed") {
      const auto [column, variable] = read_port(node, node.outputs);
      inputs.emplace(column, assignments.write(variable));
    } else if (node.type == "fetch") {
      const auto [column, variable] = read_port(node, node.inputs);
      outputs.emplace(column, Output{variable, assignments.read(variable)});
    } else {
      for (Slot& slot : node.inputs) {
        for (std::string& name : slot.tensors) name = assignments.read(name);
      }
      for (Slot& slot : node.outputs) {
        for (std::string& name : slot.tensors) name = assignments.write(name);
      }
      program.nodes.push_back(std::move(node));
    }
  }
  for (const auto& [column, input] : inputs) program.inputs.push_back(input);
  for (const auto& [column, output] : outputs) program.outputs.push_back(output);
}

/// To count nodes takes no memory, and to read them takes many times the size of the file.
void check_node_count(const std::vector<std::string_view>& blocks) {
  std::int64_t count = 0;
  for (const std::string_view block : blocks) {
    for (Fields field(block); field.next(); field.skip()) {
      if (field.number() == 4 && ++count > max_nodes) throw too_many_nodes();
    }
  }
}

Program read_program(std::string_view bytes) {
  Program program{.format = Format::legacy};
  std::vector<std::string_view> blocks;
  for (Fields field(bytes); field.next();) {
    if (field.number() == 1) {
      blocks.push_back(field.bytes());
    } else if (field.number() != 4) {
      field.skip();
    } else if (std::optional<Fields> version = find_field(field.bytes(), 1)) {
      program.version = version->integer();
    }
  }
  if (blocks.empty()) throw damaged(UserError("this is not a Paddle program: it has no block"));
  check_node_count(blocks);

  // The variables of every block count, since their parameters are saved together.
  std::vector<std::string_view> nodes;
  for (std::size_t block = blocks.size(); block-- > 0;) {
    for (Fields field(blocks[block]); field.next();) {
      if (field.number() == 3) {
        add_variable(field.bytes(), program);
      } else if (field.number() == 4 && block == 0) {
        nodes.push_back(field.bytes());
      } else {
        field.skip();
      }
    }
  }
  add_nodes(nodes, program);
  return program;
}

}  // namespace

RecordedType read_tensor_description(std::string_view message) {
  RecordedType type;
  for (Fields field(message); field.next();) {
    switch (field.number()) {
      case 1: type.dtype = dtype_from_code(field.integer()); break;
      case 2: field.append_to(type.extents); break;
      default: field.skip();
    }
  }
  for (std::int64_t& size : type.extents) size = std::max<std::int64_t>(size, -1);
  return type;
}

Program read_legacy_program(std::string_view bytes) {
  try {
    return read_program(bytes);
  } catch (const protozero::exception&) {
    throw damaged(UserError(
        "this is not a Paddle program, or it is truncated or damaged (the file has {} bytes)",
        bytes.size()));
  }
}

}  // namespace hardtack::paddle
