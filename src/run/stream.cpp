#include "run/stream.h"

#include <algorithm>
#include <map>

#include "eval/evaluate.h"
#include "run/data/input_files.h"
#include "run/data/numpy.h"

namespace hardtack {
namespace {

Extents after_first(const Extents& extents) { return {extents.begin() + 1, extents.end()}; }

class Stream {
 public:
  Stream(const Model& model, const NamedTensors& data)
      : model_(model), inputs_(model.inputs.size()) {
    for (int i = 0; i < std::ssize(inputs_); ++i) {
      const auto given = std::ranges::find(data, model.inputs[i].name, &NamedTensor::name);
      if (given != data.end()) take(i, *given);
    }
    for (const Feedback& state : model.states) {
      const std::string& name = model.inputs[state.input].name;
      if (std::ranges::count(data, name, &NamedTensor::name) == 0) reset(state);
    }
  }

  NamedTensors run(std::uint64_t seed) {
    std::vector<std::vector<Tensor>> history(model_.outputs.size());
    for (std::int64_t step = 0; step < steps_; ++step) {
      const std::vector<Tensor> outputs = run_step(step, seed + step);
      for (int i = 0; i < std::ssize(outputs); ++i) {
        if (!is_gathered(i)) history[i].clear();
        history[i].push_back(outputs[i]);
      }
    }
    NamedTensors outputs;
    for (int i = 0; i < std::ssize(history); ++i) {
      const std::string& name = model_.outputs[i].name;
      outputs.push_back(
          {name, is_gathered(i) ? stack_steps(history[i], name) : history[i].front()});
    }
    return outputs;
  }

 private:
  void take(int input, const NamedTensor& given) {
    inputs_[input] = given.tensor;
    if (given.tensor.rank() <= model_.graph.inputs()[input].rank()) return;
    steps_ = count_steps(given, stacked_.empty() ? std::nullopt : std::optional(steps_));
    stacked_[input] = given.tensor;
    inputs_[input] = step_of(given.tensor, 0);
  }

  void reset(const Feedback& state) {
    Extents extents;
    for (const Dim& size : state.reset_shape) {
      extents.push_back(size.evaluate([&](const Dim& symbol) { return size_of_axis(symbol); }));
    }
    inputs_[state.input] = Tensor(model_.graph.inputs()[state.input].dtype(), extents);
  }

  std::int64_t size_of_axis(const Dim& symbol) const {
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      const Shape& shape = model_.graph.inputs()[i].shape();
      const auto axis = std::ranges::find(shape, symbol);
      if (axis != shape.end()) return inputs_[i].extents().at(axis - shape.begin());
    }
    HT_UNREACHABLE();
  }

  std::vector<Tensor> run_step(std::int64_t step, std::uint64_t seed) {
    for (const auto& [input, steps] : stacked_) inputs_[input] = step_of(steps, step);
    try {
      std::vector<Tensor> outputs = evaluate(model_.graph, inputs_, seed);
      for (const Feedback& state : model_.states) inputs_[state.input] = outputs[state.output];
      return outputs;
    } catch (Error& error) {
      error.add_context(fmt::format("step {}", step));
      throw;
    }
  }

  bool is_gathered(int output) const {
    return !stacked_.empty() && std::ranges::count(model_.states, output, &Feedback::output) == 0;
  }

  const Model& model_;
  std::vector<Tensor> inputs_;     ///< Of the next step.
  std::map<int, Tensor> stacked_;  ///< The inputs that hold many steps.
  std::int64_t steps_ = 1;
};

}  // namespace

Tensor step_of(const Tensor& stacked, std::int64_t step) {
  Tensor one(stacked.dtype(), after_first(stacked.extents()));
  const std::size_t size = one.bytes().size();
  std::ranges::copy(stacked.bytes().subspan(step * size, size), one.mutable_bytes().begin());
  return one;
}

Tensor stack_steps(const std::vector<Tensor>& steps, const std::string& name) {
  Extents extents = steps.front().extents();
  extents.insert(extents.begin(), std::ssize(steps));
  Tensor stacked(steps.front().dtype(), extents);
  auto next = stacked.mutable_bytes().begin();
  for (const Tensor& step : steps) {
    if (step.extents() != steps.front().extents()) {
      throw UserError("the steps of '{}' cannot be stacked, as their shapes differ", name)
          .with_hint("run one step at a time, with --resume");
    }
    next = std::ranges::copy(step.bytes(), next).out;
  }
  return stacked;
}

std::int64_t count_steps(const NamedTensor& stacked, std::optional<std::int64_t> earlier) {
  const std::int64_t steps = stacked.tensor.extents().front();
  if (steps == 0) throw UserError("'{}' has no steps", stacked.name).with_hint("give one at least");
  if (earlier && steps != *earlier) {
    throw UserError("'{}' has {} steps, but an input before it has {}", stacked.name, steps,
                    *earlier)
        .with_hint("give all inputs as many steps, or one value for all steps");
  }
  return steps;
}

NamedTensors evaluate_stream(const Model& model, const NamedTensors& inputs, std::uint64_t seed) {
  return Stream(model, inputs).run(seed);
}

NamedTensors with_state_from(const std::filesystem::path& outputs, NamedTensors data,
                             std::span<const DeclaredInput> inputs) {
  if (std::ranges::count(inputs, InputRole::state, &DeclaredInput::role) == 0) {
    throw UserError("--resume needs a model with state").with_hint("add --state OUTPUT=INPUT");
  }
  const NamedTensors earlier = read_npz(outputs);
  for (const DeclaredInput& input : inputs) {
    if (input.role != InputRole::state) continue;
    if (std::ranges::count(data, input.name, &NamedTensor::name) > 0) {
      throw UserError("input '{}' is given twice", input.name).with_hint("give it once");
    }
    const auto state = std::ranges::find(earlier, input.fed_by, &NamedTensor::name);
    if (state == earlier.end()) {
      throw UserError("{}: it has no output '{}'", outputs.string(), input.fed_by)
          .with_hint("give --resume the .npz file that an earlier run wrote");
    }
    data.push_back({input.name, fit_to_input(state->tensor, input)});
  }
  return data;
}

}  // namespace hardtack
