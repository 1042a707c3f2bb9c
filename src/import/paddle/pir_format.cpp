// Reads the JSON in which Paddle 3 saves a program.
#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>
#include <utility>

#include "import/limits.h"
#include "import/paddle/program.h"
#include "support/error.h"

namespace hardtack::paddle {
namespace {

// A copy of one of these recurses as deep as the file nests, so there are only references.
using Json = nlohmann::json;

constexpr std::int64_t newest_version = 4;

UserError damaged(UserError error) {
  return std::move(error).with_hint("download, copy or export the model again");
}

const std::string& text_of(const Json& json) { return json.get_ref<const std::string&>(); }

const Json::array_t& list_of(const Json& json) { return json.get_ref<const Json::array_t&>(); }

/// Empty if the key is absent.
const Json::array_t& list_at(const Json& json, const char* key) {
  static const Json::array_t none;
  return json.contains(key) && !json.at(key).is_null() ? list_of(json.at(key)) : none;
}

std::int64_t integer_of(const Json& json) {
  if (!json.is_number_integer()) throw damaged(UserError("an integer is {}", json.type_name()));
  return json.get<std::int64_t>();
}

/// Adds one element to a list. Gives false if it is of no kind that the list can hold.
bool append(const Json& element, Attribute& list) {
  auto* integers = std::get_if<Integers>(&list);
  const bool is_empty = integers != nullptr && integers->empty();
  if (element.is_string()) {
    if (is_empty) list = Texts{};
    auto* texts = std::get_if<Texts>(&list);
    if (texts != nullptr) texts->push_back(text_of(element));
    return texts != nullptr;
  }
  if (!element.is_number() && !element.is_boolean()) return false;
  if (integers != nullptr && !element.is_number_float()) {
    integers->push_back(element.is_boolean() ? element.get<bool>() : integer_of(element));
    return true;
  }
  if (integers != nullptr) list = Reals(integers->begin(), integers->end());
  auto* reals = std::get_if<Reals>(&list);
  if (reals != nullptr) reals->push_back(element.get<double>());
  return reals != nullptr;
}

/// The same for a value with a tag, unless that is a list of such values.
bool append_tagged(const Json& tagged, Attribute& list) {
  if (tagged.contains("VD")) {
    using Limits = std::numeric_limits<double>;
    const std::string& name = text_of(tagged.at("VD"));
    if (name == "NaN") return append(Limits::quiet_NaN(), list);
    if (name == "INF") return append(Limits::infinity(), list);
    return name == "-INF" && append(-Limits::infinity(), list);
  }
  if (!tagged.contains("D")) return false;
  const Json& data = tagged.at("D");
  if (!data.is_array()) return append(data, list);
  const std::string& tag = text_of(tagged.at("#"));
  if (tag == "1.a_scalar") return data.size() == 2 && append(data.at(1), list);
  return tag == "1.a_intarray" &&
         std::ranges::all_of(list_of(data), [&](const Json& size) { return append(size, list); });
}

Attribute read_attribute(const Json& tagged) {
  Attribute list = Integers{};
  const auto add = [&](const Json& element) { return append_tagged(element, list); };
  const bool is_list = text_of(tagged.at("#")) == "0.a_array";
  const bool is_known = is_list ? std::ranges::all_of(list_at(tagged, "D"), add) : add(tagged);
  return is_known ? list : Attribute{};
}

std::optional<DType> read_dtype(const Json& type) {
  static const std::map<std::string_view, DType> types = {
      {"0.t_bool", DType::boolean}, {"0.t_ui8", DType::u8},    {"0.t_i8", DType::i8},
      {"0.t_i16", DType::i16},      {"0.t_i32", DType::i32},   {"0.t_i64", DType::i64},
      {"0.t_f16", DType::f16},      {"0.t_bf16", DType::bf16}, {"0.t_f32", DType::f32},
      {"0.t_f64", DType::f64}};
  const auto found = types.find(text_of(type.at("#")));
  return found == types.end() ? std::nullopt : std::optional(found->second);
}

template <typename List>
const typename List::value_type& single(const Node& node, std::string_view attribute) {
  const auto found = node.attributes.find(attribute);
  const List* list = found == node.attributes.end() ? nullptr : std::get_if<List>(&found->second);
  if (list != nullptr && list->size() == 1) return list->front();
  throw damaged(UserError("the attribute '{}' of a {} is missing or wrong", attribute, node.type));
}

/// The operand that an operator changes in place. Such operators end in an underscore.
std::optional<std::size_t> changed_operand(std::string_view type) {
  // These change only their statistics or their dropout's state, and only in training.
  if (!type.ends_with('_') || type.ends_with("batch_norm_") || type == "rnn_") return std::nullopt;
  return type == "assign_out_" ? 1 : 0;
}

/// Turns numbered values into named tensors. A list is just its tensors, so the operators that
/// make lists and take them apart leave no node.
class BlockReader {
 public:
  explicit BlockReader(Program& program) : program_(program) {}

  void read(const Json& block) {
    const Json::array_t& ops = list_of(block.at("ops"));
    if (std::ssize(ops) > max_nodes) throw too_many_nodes();  // Its key may have been escaped.
    for (const Json& op : ops) {
      if (text_of(op.at("#")) == "p") {
        add_parameter(text_of(op.at("A").at(3)), op.at("O"));
      } else {
        add(op);
      }
    }
    for (const auto& [column, output] : outputs_) program_.outputs.push_back(output);
  }

 private:
  void add(const Json& op) {
    Node node = read_node(op);
    const Json::array_t& results = list_at(op, "O");
    const std::vector<std::string_view> operands = tensors_of(node.inputs);
    const auto operand = [&](std::size_t position) {
      if (position < operands.size()) return std::string(operands[position]);
      throw damaged(UserError("a {} lacks an operand", node.type));
    };
    if (node.type == "data" || node.type == "feed") {
      program_.inputs.push_back(single<Texts>(node, "name"));
      bind(op.at("O").at(0), {declare(program_.inputs.back(), op.at("O").at(0).at("TT"))});
    } else if (node.type == "fetch") {
      outputs_.emplace(single<Integers>(node, "col"),
                       Output{single<Texts>(node, "name"), operand(0)});
    } else if (node.type == "builtin.parameter") {
      add_parameter(single<Texts>(node, "parameter_name"), op.at("O").at(0));
    } else if (node.type == "builtin.combine") {
      bind(op.at("O").at(0), Texts(operands.begin(), operands.end()));
    } else if (node.type == "builtin.split") {
      for (std::size_t i = 0; i < results.size(); ++i) bind(results[i], {operand(i)});
    } else if (node.type == "builtin.slice") {
      bind(op.at("O").at(0), {operand(single<Integers>(node, "index"))});
    } else {
      for (const Json& result : results) node.outputs.push_back(define(node.type, result));
      const std::optional<std::size_t> changed = changed_operand(node.type);
      if (changed && *changed < node.inputs.size() && !results.empty()) {
        bind(op.at("I").at(*changed), node.outputs.front().tensors);
      }
      program_.nodes.push_back(std::move(node));
    }
  }

  /// All but its results.
  Node read_node(const Json& op) {
    Node node{.type = text_of(op.at("#")), .has_body = op.contains("regions")};
    if (node.type.starts_with("1.")) {
      node.type.erase(0, 2);
    } else if (node.type.starts_with("0.")) {
      node.type.replace(0, 1, "builtin");
    }
    for (const Json& operand : list_at(op, "I")) node.inputs.push_back({.tensors = use(operand)});
    for (const Json& attribute : list_at(op, "A")) {
      node.attributes[text_of(attribute.at("N"))] = read_attribute(attribute.at("AT"));
    }
    return node;
  }

  Texts use(const Json& operand) {
    constexpr std::size_t most_bytes = std::size_t{1} << 28;
    constexpr std::size_t overhead = 32;  // Of a string.
    const std::int64_t id = integer_of(operand.at("%"));
    if (id == 0) return {};
    const auto found = values_.find(id);
    if (found == values_.end()) throw damaged(UserError("value {} is used but never made", id));
    // Lists of lists could double with every operator.
    for (const std::string& name : found->second) operand_bytes_ += overhead + name.size();
    if (operand_bytes_ > most_bytes) throw damaged(UserError("the program has too many operands"));
    return found->second;
  }

  void bind(const Json& value, Texts tensors) {
    values_[integer_of(value.at("%"))] = std::move(tensors);
  }

  void add_parameter(const std::string& name, const Json& result) {
    if (program_.parameters.insert(name).second) declare(name, result.at("TT"));
    bind(result, {name});
  }

  /// A result is called after its operator and its number: conv2d.12, or split.12.0 in a list.
  Slot define(std::string_view type, const Json& result) {
    constexpr std::size_t longest_type = 64;
    const std::string name =
        fmt::format("{}.{}", type.substr(0, longest_type), integer_of(result.at("%")));
    const Json& recorded = result.at("TT");
    Slot slot;
    if (text_of(recorded.at("#")) == "0.t_vec") {
      for (const Json& element : list_at(recorded, "D")) {
        slot.tensors.push_back(declare(fmt::format("{}.{}", name, slot.tensors.size()), element));
      }
    } else {
      slot.tensors.push_back(declare(name, recorded));
    }
    bind(result, slot.tensors);
    return slot;
  }

  std::string declare(const std::string& name, const Json& type) {
    if (name.empty() || !names_.insert(name).second) {
      throw damaged(UserError("the name '{}' is empty, or belongs to two tensors", name));
    }
    if (text_of(type.at("#")) != "0.t_dtensor") return name;
    RecordedType& recorded = program_.types[name];
    recorded.dtype = read_dtype(type.at("D").at(0));
    const Json::array_t& sizes = list_of(type.at("D").at(1));
    check_rank(name, sizes.size());
    for (const Json& size : sizes) {
      recorded.extents.push_back(std::max<std::int64_t>(integer_of(size), -1));
    }
    return name;
  }

  Program& program_;
  std::map<std::int64_t, Texts> values_;
  std::set<std::string> names_;
  std::multimap<std::int64_t, Output> outputs_;
  std::size_t operand_bytes_ = 0;
};

/// Where the string that opens at `start` closes, or the end of the text.
std::size_t closing_quote(std::string_view text, std::size_t start) {
  std::size_t at = start + 1;
  while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2 : 1;
  return std::min(at, text.size());
}

/// Counts the objects in every list called "ops", by brackets alone. Parsing a million of them
/// would take gigabytes, and even the parser's events take too long.
void check_node_count(std::string_view text) {
  std::int64_t count = 0;
  std::int64_t depth = 0;
  std::vector<std::int64_t> lists;  // The depths of those that are open.
  std::string_view key;
  for (std::size_t at = 0; at < text.size(); ++at) {
    switch (text[at]) {
      case '"': {
        const std::size_t end = closing_quote(text, at);
        key = text.substr(at + 1, end - at - 1);
        at = end;
        break;
      }
      case '[':
        ++depth;
        if (std::exchange(key, {}) == "ops") lists.push_back(depth);
        break;
      case '{':
        if (!lists.empty() && lists.back() == depth && ++count > max_nodes) throw too_many_nodes();
        ++depth;
        break;
      case ']':
      case '}':
        if (!lists.empty() && lists.back() == depth) lists.pop_back();
        --depth;
        break;
      default: break;
    }
  }
}

Program read_program(const Json& json) {
  const bool has_magic = json.contains("base_code") && json.at("base_code").contains("magic");
  if (!has_magic || text_of(json.at("base_code").at("magic")) != "pir") {
    throw UserError("this is JSON, but not a Paddle program")
        .with_hint("give an .onnx file, or what paddle.jit.save() wrote");
  }
  Program program{.format = Format::pir, .version = integer_of(json.at("base_code").at("version"))};
  if (program.version > newest_version) {
    throw UserError("the program has version {} of Paddle's format, and the newest known is {}",
                    program.version, newest_version)
        .with_hint("save it with Paddle 3.3 or older");
  }
  BlockReader(program).read(json.at("program").at("regions").at(0).at("blocks").at(0));
  return program;
}

}  // namespace

Program read_pir_program(std::string_view text) {
  check_node_count(text);
  try {
    return read_program(Json::parse(text));
  } catch (const Json::parse_error& error) {
    throw damaged(UserError("this is not JSON, or it is truncated or damaged (at byte {} of {})",
                            std::min(error.byte, text.size()), text.size()));
  } catch (const Json::exception& error) {
    const std::string_view reason = error.what();
    throw damaged(UserError("the Paddle program is damaged: {:.200}",
                            reason.substr(reason.find(' ') + 1)));  // After the exception's name.
  }
}

}  // namespace hardtack::paddle
