#include "import/states.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "support/suggest.h"

namespace hardtack {
namespace {

int position_of(const std::vector<Port>& ports, const std::string& name, std::string_view role) {
  const auto found = std::ranges::find(ports, name, &Port::name);
  if (found != ports.end()) return static_cast<int>(found - ports.begin());
  std::vector<std::string_view> names;
  names.reserve(ports.size());
  for (const Port& port : ports) names.emplace_back(port.name);
  throw UserError("--state names '{}', which is not an {}", name, role)
      .with_hint("{}write --state OUTPUT=INPUT; the model's {}s are '{}'",
                 did_you_mean(name, names), role, fmt::join(names, "', '"));
}

bool may_fit(const TensorType& output, const TensorType& input) {
  const auto may_be_equal = [](const Dim& a, const Dim& b) {
    return a.range().min <= b.range().max && b.range().min <= a.range().max;
  };
  return output.dtype == input.dtype && std::ranges::equal(output.shape, input.shape, may_be_equal);
}

/// Whether a step lengthens an axis, as it does that of a key-value cache.
bool grows(const Dim& before, const Dim& after) {
  const auto one = [](const Dim&) -> std::int64_t { return 1; };
  return after.depends_on(before) && after.evaluate(one) > 1;
}

/// Works out what the dynamic axes of the states are after a reset.
class ResetSizes {
 public:
  ResetSizes(const Model& model, const std::vector<Feedback>& states) : model_(model) {
    for (int input = 0; input < std::ssize(model.inputs); ++input) {
      if (std::ranges::count(states, input, &Feedback::input) > 0) continue;
      const Shape& shape = model.graph.inputs()[input].shape();
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        // An axis that --shape has fixed still has its name.
        const std::string& label = model.inputs[input].labels[axis];
        if (!shape[axis].is_constant() || !label.empty())
          data_axes_.push_back({shape[axis], label});
      }
    }
  }

  Dim of(const Feedback& state, int axis) const {
    const Dim& before = model_.graph.inputs()[state.input].dim(axis);
    const Dim& after = model_.graph.outputs()[state.output].dim(axis);
    if (before.is_constant()) return before;
    if (after.is_constant()) return after;
    const std::int64_t least = before.range().min;
    if (grows(before, after)) return least;

    const std::string& label = model_.inputs[state.input].labels[axis];
    for (const DataAxis& data : data_axes_) {
      if (!label.empty() && label != "?" && data.label == label) return data.size;
    }
    for (const DataAxis& data : data_axes_) {
      if (after == data.size || are_matched(before, data.size)) return data.size;
    }
    // Behind an If or a Loop growth does not show, but the exporter gives the result a new name.
    const std::string& next_label = model_.outputs[state.output].labels[axis];
    const bool is_renamed = !label.empty() && !next_label.empty() && next_label != label;
    return is_renamed && !after.depends_on(before) ? least : std::max<std::int64_t>(least, 1);
  }

 private:
  struct DataAxis {
    Dim size;
    std::string label;
  };

  /// Whether an operator needs them to be equal, or broadcasts one to the other.
  bool are_matched(const Dim& a, const Dim& b) const {
    return std::ranges::any_of(model_.graph.nodes(), [&](const auto& node) {
      const auto* guard = node->template as<op::Guard>();
      if (guard == nullptr || !guard->condition) return false;
      const auto& [kind, left, right] = *guard->condition;
      if (kind == op::Condition::Kind::at_most) return false;
      const Dim joined = broadcast(a, b);
      return (left == a && (right == b || right == joined)) ||
             (left == b && (right == a || right == joined));
    });
  }

  const Model& model_;
  std::vector<DataAxis> data_axes_;
};

}  // namespace

std::vector<Feedback> find_states(const Model& model, const ImportOptions& options) {
  const auto is_tensor = [](const Port& port) { return port.kind == PortKind::tensor; };
  const bool has_only_tensors =
      std::ranges::all_of(model.inputs, is_tensor) && std::ranges::all_of(model.outputs, is_tensor);
  if (!options.states.empty() && !has_only_tensors) {
    throw UserError("--state needs a model whose inputs and outputs are all plain tensors")
        .with_hint("export it without sequences and optionals, or cut them off with --to");
  }
  std::vector<Feedback> states;
  for (const auto& [output, input] : options.states) {
    const Feedback state{position_of(model.outputs, output, "output"),
                         position_of(model.inputs, input, "input")};
    const TensorType& given = model.graph.outputs()[state.output].type();
    const TensorType& taken = model.graph.inputs()[state.input].type();
    if (!may_fit(given, taken)) {
      throw UserError("--state cannot feed '{}', which is {}, to '{}', which is {}", output, given,
                      input, taken)
          .with_hint("they need one type and shape; an axis that grows must stay dynamic");
    }
    if (std::ranges::count(states, state.input, &Feedback::input) > 0 ||
        std::ranges::count(states, state.output, &Feedback::output) > 0) {
      throw UserError("--state names '{}' or '{}' twice", output, input)
          .with_hint("pair each output with one input");
    }
    states.push_back(state);
  }
  const ResetSizes sizes(model, states);
  for (Feedback& state : states) {
    for (int axis = 0; axis < model.graph.inputs()[state.input].rank(); ++axis) {
      state.reset_shape.push_back(sizes.of(state, axis));
    }
  }
  return states;
}

}  // namespace hardtack
