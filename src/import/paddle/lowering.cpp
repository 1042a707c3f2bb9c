#include "import/paddle/lowering.h"

#include <algorithm>

#include "import/paddle/operators.h"
#include "import/unsupported.h"
#include "support/text.h"

namespace hardtack::paddle {
namespace {

void refuse_unsupported(const Program& program) {
  std::map<std::string, int> counts;
  for (const Node& node : program.nodes) {
    if (find_operator(program.format, node.type) == nullptr) ++counts[node.type];
  }
  if (counts.empty()) return;
  throw unsupported_operators(counts).with_hint(
      "cut the graph around them with --from and --to, or convert the model with paddle2onnx; "
      "docs/paddle.md lists what hardtack has");
}

class Lowering {
 public:
  Lowering(Builder& b, const Program& program, const Parameters& parameters,
           std::map<std::string, Value> inputs)
      : b_(b), program_(program), parameters_(parameters), values_(std::move(inputs)) {}

  Values run() {
    for (const Node& node : program_.nodes) {
      try {
        lower(node, *find_operator(program_.format, node.type));
      } catch (Error& error) {
        error.add_context(fmt::format("node '{}' ({})", name_of(node), node.type));
        throw;
      }
    }
    Values outputs;
    for (const Output& output : program_.outputs) outputs.push_back(lookup(output.tensor));
    return outputs;
  }

 private:
  void lower(const Node& node, const Operator& row) {
    b_.set_origin(
        {std::make_shared<const SourceNode>(SourceNode{std::string(name_of(node)), node.type})});
    const std::vector<Slot> outputs = named(node.outputs, row.outputs);
    std::vector<Slot> listed;
    for (const std::string& name : split(row.outputs, ' ')) {
      const auto slot = std::ranges::find(outputs, name, &Slot::name);
      // The results that follow an absent one keep their places.
      listed.push_back(slot == outputs.end() || slot->tensors.empty() ? Slot{name, {""}} : *slot);
    }
    NodeView view(b_, node, program_.format, inputs_of(node, row),
                  static_cast<int>(listed.front().tensors.size()));
    const Values results = row.lower(b_, view);
    view.check_all_was_read();

    const std::vector<std::string_view> tensors = tensors_of(listed);
    for (std::size_t i = 0; i < std::min(tensors.size(), results.size()); ++i) {
      if (tensors[i].empty() || !results[i]) continue;
      values_[std::string(tensors[i])] = as_recorded(results[i], program_.type_of(tensors[i]));
    }
    for (const Slot& slot : outputs) {
      for (const std::string& tensor : slot.tensors) {
        if (tensor.empty() || values_.contains(tensor)) continue;
        throw UserError("its output '{}' is not supported", slot.name)
            .with_hint("export the model for inference");
      }
    }
  }

  /// Gives PIR's slots these names, and numbers any that follow.
  std::vector<Slot> named(std::vector<Slot> slots, std::string_view names) const {
    if (program_.format == Format::legacy) return slots;
    const Texts words = split(names, ' ');
    for (std::size_t i = 0; i < slots.size(); ++i) {
      slots[i].name = i < words.size() && !words[i].empty() ? words[i] : std::to_string(i);
    }
    return slots;
  }

  NodeView::Inputs inputs_of(const Node& node, const Operator& row) {
    NodeView::Inputs inputs;
    for (const Slot& slot : named(node.inputs, row.inputs)) {
      for (const std::string& tensor : slot.tensors) inputs[slot.name].push_back(lookup(tensor));
    }
    return inputs;
  }

  Value lookup(const std::string& tensor) {
    if (const auto found = values_.find(tensor); found != values_.end()) return found->second;
    if (!program_.parameters.contains(tensor)) {
      throw UserError("the tensor '{}' is not defined by any input, parameter or node", tensor)
          .with_hint("the model is incomplete: export it again");
    }
    return values_[tensor] = b_.constant(parameters_.read(tensor));
  }

  /// Shapes are worked out afresh, but the file decides two things: what is stored in half
  /// precision, and where an old Paddle, which had no scalars, has a vector of one.
  Value as_recorded(Value result, const RecordedType* recorded) {
    if (result.rank() > max_rank) {
      throw UserError("its result has rank {}, and the limit is {}", result.rank(), max_rank);
    }
    if (recorded == nullptr) return result;
    const DType stored = recorded->dtype.value_or(DType::f32);
    if (result.dtype() == DType::f32 && is_storage_only(stored)) result = b_.cast(result, stored);
    const bool is_old_scalar =
        program_.format == Format::legacy && result.rank() == 0 && recorded->extents == Extents{1};
    return is_old_scalar ? b_.reshape(result, {1}) : result;
  }

  Builder& b_;
  const Program& program_;
  const Parameters& parameters_;
  std::map<std::string, Value> values_;
};

}  // namespace

Values lower_program(Builder& b, const Program& program, const Parameters& parameters,
                     std::map<std::string, Value> inputs) {
  refuse_unsupported(program);
  return Lowering(b, program, parameters, std::move(inputs)).run();
}

}  // namespace hardtack::paddle
