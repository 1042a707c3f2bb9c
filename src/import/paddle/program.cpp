#include "import/paddle/program.h"

#include <algorithm>

#include "import/cuts.h"
#include "support/error.h"

namespace hardtack::paddle {
namespace {

void check_known(const Program& program, std::string_view flag, const Texts& names) {
  if (names.empty()) return;
  const std::set<std::string_view> known = tensor_names(program);
  for (const std::string& name : names) {
    if (!known.contains(name)) throw unknown_tensor(flag, name, known);
  }
}

}  // namespace

const RecordedType* Program::type_of(std::string_view tensor) const {
  const auto found = types.find(tensor);
  return found == types.end() ? nullptr : &found->second;
}

void check_rank(std::string_view tensor, std::size_t rank) {
  if (rank <= std::size_t{max_rank}) return;
  throw UserError("the tensor '{}' has rank {}, and the limit is {}", tensor, rank, max_rank)
      .with_hint("merge some of its axes");
}

std::optional<DType> dtype_from_code(std::int64_t code) {
  static const std::map<std::int64_t, DType> types = {
      {0, DType::boolean}, {1, DType::i16}, {2, DType::i32}, {3, DType::i64}, {4, DType::f16},
      {5, DType::f32},     {6, DType::f64}, {20, DType::u8}, {21, DType::i8}, {22, DType::bf16}};
  const auto found = types.find(code);
  return found == types.end() ? std::nullopt : std::optional(found->second);
}

std::vector<std::string_view> tensors_of(const std::vector<Slot>& slots) {
  std::vector<std::string_view> tensors;
  for (const Slot& slot : slots) {
    tensors.insert(tensors.end(), slot.tensors.begin(), slot.tensors.end());
  }
  return tensors;
}

std::set<std::string_view> tensor_names(const Program& program) {
  std::set<std::string_view> names(program.inputs.begin(), program.inputs.end());
  names.insert(program.parameters.begin(), program.parameters.end());
  for (const Node& node : program.nodes) {
    for (const std::string_view tensor : tensors_of(node.outputs)) names.insert(tensor);
  }
  names.erase("");
  return names;
}

void cut_program(Program& program, const Texts& from, const Texts& to) {
  check_known(program, "--from", from);
  check_known(program, "--to", to);
  if (!to.empty()) program.outputs.clear();
  for (const std::string& name : to) program.outputs.push_back({name, name});
  for (const std::string& name : from) {
    if (std::ranges::count(program.inputs, name) == 0) program.inputs.push_back(name);
  }

  std::set<std::string> needed;
  for (const Output& output : program.outputs) needed.insert(output.tensor);
  std::vector<Node> kept;
  for (auto node = program.nodes.rbegin(); node != program.nodes.rend(); ++node) {
    for (Slot& slot : node->outputs) {
      for (std::string& tensor : slot.tensors) {
        if (!needed.contains(tensor) || std::ranges::count(from, tensor) > 0) tensor.clear();
      }
    }
    // A body may change what any later node reads.
    if (name_of(*node).empty() && !(node->has_body && !kept.empty())) continue;
    for (const std::string_view tensor : tensors_of(node->inputs)) needed.emplace(tensor);
    kept.push_back(std::move(*node));
  }
  std::ranges::reverse(kept);
  program.nodes = std::move(kept);
  if (!from.empty()) check_cuts_are_used(from, tensors_in_use(program));
}

std::set<std::string_view> tensors_in_use(const Program& program) {
  std::set<std::string_view> names;
  for (const Output& output : program.outputs) names.insert(output.tensor);
  for (const Node& node : program.nodes) {
    for (const std::string_view tensor : tensors_of(node.inputs)) names.insert(tensor);
  }
  return names;
}

std::string_view name_of(const Node& node) {
  for (const std::string_view tensor : tensors_of(node.outputs)) {
    if (!tensor.empty()) return tensor;
  }
  return {};
}

}  // namespace hardtack::paddle
