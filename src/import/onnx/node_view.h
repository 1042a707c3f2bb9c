#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "import/onnx/item.h"
#include "import/onnx/proto.h"
#include "ops/builder.h"

namespace hardtack::onnx {

class Scope;

using Integers = std::vector<std::int64_t>;
using Attributes = std::map<std::string_view, const AttributeProto*>;

/// A node as an operator sees it: its inputs as values, and its attributes by type.
///
/// It notes what the operator asks for. An attribute or an input that was never asked for has a
/// meaning that we do not know, so the node is then refused. All failures throw UserError.
class NodeView {
 public:
  /// An input that is left out is an empty Item.
  NodeView(const NodeProto& proto, int opset, Items inputs, Attributes attributes, Scope& scope);

  const NodeProto& proto() const { return proto_; }
  /// The version of the node's own domain.
  int opset() const { return opset_; }
  Scope& scope() const { return scope_; }

  // Inputs.
  Value input(int position);
  /// Empty if it is left out.
  Value optional_input(int position);
  /// Those from `first` on, none of which may be left out.
  Values inputs(int first = 0);
  /// The elements of an input that must be known when the model is compiled.
  Integers constant_integers(int position);
  /// The type of an input that is given, before it was widened.
  DType stored_type(int position) const;
  /// As the first three, for inputs that need not be tensors.
  Item item(int position);
  Item optional_item(int position);
  Items items(int first = 0);

  // Outputs.
  int output_count() const { return static_cast<int>(proto_.outputs.size()); }
  bool has_output(int position) const;
  /// Casts an output to this type, whatever the inputs were widened from.
  void set_output_type(int position, DType dtype) { output_types_[position] = dtype; }
  std::optional<DType> output_type(int position) const;

  // Attributes. One that has no fallback is required.
  bool has(std::string_view name) const { return attributes_.contains(name); }
  std::int64_t integer(std::string_view name, std::optional<std::int64_t> fallback = {});
  bool flag(std::string_view name, bool fallback = false);
  double real(std::string_view name, std::optional<float> fallback = {});
  std::string_view text(std::string_view name, std::optional<std::string_view> fallback = {});
  Integers integers(std::string_view name, std::optional<Integers> fallback = {});
  /// These lists are empty if they are absent.
  std::vector<double> reals(std::string_view name);
  std::vector<std::string_view> texts(std::string_view name);
  DType dtype(std::string_view name, std::optional<DType> fallback = {});
  Tensor tensor(std::string_view name);
  const GraphProto& graph(std::string_view name);
  const ValueInfoProto& value_type(std::string_view name);
  /// The attribute "axis", made non-negative.
  int axis(int rank, std::optional<std::int64_t> fallback = {});
  /// A list that is an attribute before the opset `input_since`, and a constant input from then on.
  std::optional<Integers> attribute_or_input(std::string_view name, int position, int input_since);

  /// What a text attribute selects. The first choice is the default.
  template <typename T>
  T choice(std::string_view name, std::initializer_list<std::pair<std::string_view, T>> choices) {
    std::vector<std::string_view> names;
    for (const auto& choice : choices) names.push_back(choice.first);
    return choices.begin()[choose(name, names)].second;
  }

  /// Accepts attributes that cannot change the result.
  void ignore(std::initializer_list<std::string_view> names);

  /// Refuses the node if it has an attribute or an input that the operator did not ask for.
  void check_all_was_read() const;

 private:
  /// Null if it is absent and not required.
  const AttributeProto* find(std::string_view name, AttributeProto::Type type, bool is_required);
  std::size_t choose(std::string_view name, const std::vector<std::string_view>& choices);

  const NodeProto& proto_;
  int opset_;
  Items inputs_;
  Attributes attributes_;
  Scope& scope_;
  std::map<int, DType> output_types_;
  std::set<std::string_view> attributes_read_;
  int inputs_read_ = 0;
};

}  // namespace hardtack::onnx
