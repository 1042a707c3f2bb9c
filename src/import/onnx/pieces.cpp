#include "import/onnx/pieces.h"

#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>
#include <map>
#include <set>

#include "import/foreign_formats.h"
#include "import/onnx/schedule.h"
#include "import/onnx/wire.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace hardtack::onnx {
namespace {

using Names = std::vector<std::string_view>;

void add_once(Names& names, std::string_view name) {
  if (std::ranges::count(names, name) == 0) names.push_back(name);
}

/// PyTorch writes ": Net/up: torch.nn.Upsample/upsample_bilinear2d_1:
/// aten.upsample_bilinear2d.vec". That gives up, Upsample, upsample_bilinear2d_1 and
/// upsample_bilinear2d.
std::vector<std::string> pytorch_names(std::string_view node_message) {
  std::vector<std::string> names;
  for (const std::string_view entry : repeated_field(node_message, node_field::metadata)) {
    if (single_field(entry, pair_field::key) != "namespace") continue;
    for (const std::string& scope : split(single_field(entry, pair_field::value), '/')) {
      const std::size_t colon = scope.find(": ");
      if (colon == std::string::npos || colon == 0) continue;
      const std::vector<std::string> parts = split(scope.substr(colon + 2), '.');
      names.push_back(scope.substr(0, colon));
      names.push_back(parts.size() == 3 && parts[0] == "aten" ? parts[1] : parts.back());
    }
  }
  return names;
}

bool reads_only_a_shape(const NodeProto& node) {
  return node.domain.empty() && (node.op_type == "Shape" || node.op_type == "Size");
}

/// Whether a copy of it, inside a piece, is sure to compute the same.
bool can_be_repeated(const NodeProto& node) {
  return node.domain.empty() && !node.op_type.starts_with("Random") &&
         node.op_type != "Bernoulli" && node.op_type != "Multinomial" && node.op_type != "Dropout";
}

class PieceFinder {
 public:
  PieceFinder(std::string_view file, std::span<const FixedInput> fixed)
      : graph_(parse_model(file).graph),
        messages_(repeated_field(single_field(file, model_field::graph), graph_field::node)),
        steps_(graph_.nodes.size()) {
    for (const ValueInfoProto& input : graph_.inputs) {
      if (std::ranges::count(fixed, input.name, &FixedInput::name) == 0)
        data_behind_[input.name] = {input.name};
    }
    for (const TensorProto& initializer : graph_.initializers) data_behind_.erase(initializer.name);
    Schedules schedules;
    for (const NodeProto* node : schedules.of(graph_).nodes)
      add_step(node - graph_.nodes.data(), schedules.names_read_by(*node));
  }

  void choose(const std::string& pattern) {
    const auto matches = [&](const std::string& name) {
      return name == pattern || ::fnmatch(pattern.c_str(), name.c_str(), FNM_NOESCAPE) == 0;
    };
    bool is_named = false;
    bool is_chosen = false;
    for (const std::size_t position : order_) {
      if (std::ranges::none_of(names_of(position), matches)) continue;
      is_named = true;
      if (steps_[position].handles_data) is_chosen = steps_[position].is_chosen = true;
    }
    if (is_chosen) return;
    if (is_named) {
      throw UserError("--plugin names '{}', which computes only on shapes and constants", pattern)
          .with_hint("name the node that uses its result: a plugin takes such arithmetic in");
    }
    throw UserError("--plugin names '{}', but no node of the main graph has that type or name",
                    pattern)
        .with_hint("{}", list_choices());
  }

  std::vector<Piece> pieces() {
    join_neighbours();
    std::map<std::size_t, std::vector<std::size_t>> members;
    for (const std::size_t position : order_) {
      if (steps_[position].is_chosen) members[leader_of(position)].push_back(position);
    }
    const std::set<std::string_view> wanted = tensors_wanted(members);
    std::vector<Piece> pieces;
    pieces.reserve(members.size());
    for (const auto& [leader, positions] : members) {
      const NodeProto& last = graph_.nodes[positions.back()];
      const Names inputs = inputs_of(positions);
      Piece piece{positions,
                  {std::string(last.name), std::string(last.op_type)},
                  {inputs.begin(), inputs.end()}};
      for (const std::size_t position : positions) {
        for (const std::string_view output : graph_.nodes[position].outputs) {
          if (wanted.contains(output)) piece.outputs.emplace_back(output);
        }
      }
      pieces.push_back(std::move(piece));
    }
    return pieces;
  }

 private:
  struct Step {
    Names reads;
    Names data;  ///< The tensors whose values or shapes it depends on.
    bool handles_data = false;
    bool is_chosen = false;
    /// The most times that a path to it leaves the chosen nodes. No path leaves those of one level
    /// and comes back, so they can be joined.
    int level = 0;
    std::size_t leader = 0;  ///< Leads to the node that stands for its piece.
  };

  bool is_data(std::string_view tensor) const {
    const auto found = data_behind_.find(tensor);
    return found != data_behind_.end() && found->second == Names{tensor};
  }

  void add_step(std::size_t position, Names reads) {
    const NodeProto& node = graph_.nodes[position];
    Step& step = steps_[position] = {.reads = std::move(reads), .leader = position};
    for (const std::string_view read : step.reads) {
      step.handles_data |= is_data(read) && !reads_only_a_shape(node);
      for (const std::string_view tensor : data_behind_[read]) add_once(step.data, tensor);
    }
    step.handles_data |= !can_be_repeated(node);
    for (const std::string_view output : node.outputs) {
      if (output.empty()) continue;
      data_behind_[output] = step.handles_data ? Names{output} : step.data;
      producers_[output] = position;
    }
    order_.push_back(position);
  }

  std::vector<std::string> names_of(std::size_t position) const {
    const NodeProto& node = graph_.nodes[position];
    std::vector<std::string> names = pytorch_names(messages_[position]);
    names.emplace_back(node.name);
    names.emplace_back(node.op_type);
    names.push_back(fmt::format("{}::{}", node.domain, node.op_type));
    return names;
  }

  std::string list_choices() const {
    std::set<std::string_view> types;
    std::set<std::string> operators;
    for (const std::size_t position : order_) {
      if (!steps_[position].handles_data) continue;
      types.insert(graph_.nodes[position].op_type);
      const std::vector<std::string> names = pytorch_names(messages_[position]);
      if (!names.empty()) operators.insert(names.back());
    }
    std::string text = fmt::format("its types are {}", fmt::join(types, ", "));
    if (!operators.empty()) text += fmt::format("; PyTorch's are {}", fmt::join(operators, ", "));
    return text;
  }

  std::size_t leader_of(std::size_t position) {
    while (steps_[position].leader != position)
      position = steps_[position].leader = steps_[steps_[position].leader].leader;
    return position;
  }

  /// The nodes that it will wait for, once the pieces have their own shape arithmetic.
  std::vector<std::size_t> producers_for(const Step& step) const {
    std::vector<std::size_t> positions;
    for (const std::string_view tensor : step.is_chosen ? step.data : step.reads) {
      if (const auto found = producers_.find(tensor); found != producers_.end())
        positions.push_back(found->second);
    }
    return positions;
  }

  void join_neighbours() {
    for (const std::size_t position : order_) {
      Step& step = steps_[position];
      const std::vector<std::size_t> producers = producers_for(step);
      for (const std::size_t producer : producers) {
        const bool leaves = steps_[producer].is_chosen && !step.is_chosen;
        step.level = std::max(step.level, steps_[producer].level + (leaves ? 1 : 0));
      }
      for (const std::size_t producer : producers) {
        if (step.is_chosen && steps_[producer].is_chosen && steps_[producer].level == step.level)
          steps_[leader_of(producer)].leader = position;
      }
    }
  }

  Names inputs_of(const std::vector<std::size_t>& positions) const {
    std::set<std::string_view> inner;
    Names inputs;
    for (const std::size_t position : positions) {
      for (const std::string_view tensor : steps_[position].data) {
        if (!inner.contains(tensor)) add_once(inputs, tensor);
      }
      inner.insert(graph_.nodes[position].outputs.begin(), graph_.nodes[position].outputs.end());
    }
    return inputs;
  }

  /// Those that are still passed between nodes when each piece is one.
  std::set<std::string_view> tensors_wanted(
      const std::map<std::size_t, std::vector<std::size_t>>& members) {
    std::set<std::string_view> wanted;
    Names waiting;
    for (const ValueInfoProto& output : graph_.outputs) waiting.push_back(output.name);
    while (!waiting.empty()) {
      const std::string_view tensor = waiting.back();
      waiting.pop_back();
      const auto producer = producers_.find(tensor);
      if (producer == producers_.end() || !wanted.insert(tensor).second) continue;
      const Step& step = steps_[producer->second];
      const Names reads =
          step.is_chosen ? inputs_of(members.at(leader_of(producer->second))) : step.reads;
      waiting.insert(waiting.end(), reads.begin(), reads.end());
    }
    return wanted;
  }

  GraphProto graph_;
  Names messages_;                  ///< Of the nodes.
  std::vector<Step> steps_;         ///< One for each node.
  std::vector<std::size_t> order_;  ///< The nodes that the outputs need, each after its producers.
  std::map<std::string_view, std::size_t> producers_;
  /// A tensor of data has itself, a constant nothing, and shape arithmetic what it measures.
  std::map<std::string_view, Names> data_behind_;
};

}  // namespace

std::vector<Piece> find_pieces(const std::filesystem::path& model,
                               std::span<const std::string> patterns,
                               std::span<const FixedInput> fixed) {
  const MappedFile file(model);
  refuse_foreign_format(file.text(), "an ONNX model");
  PieceFinder finder(file.text(), fixed);
  for (const std::string& pattern : patterns) finder.choose(pattern);
  return finder.pieces();
}

}  // namespace hardtack::onnx
