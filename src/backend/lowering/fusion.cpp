#include "backend/lowering/fusion.h"

#include <algorithm>

#include "kernel/index_map.h"
#include "kernel/transforms.h"

namespace hardtack::lowering {
namespace {

using kernel::Index;

/// An epilogue is inlined many times, so it is kept shorter than other kernels.
constexpr std::size_t longest_epilogue = 32;
constexpr int largest_kernel = 200;
/// Cheap arithmetic is repeated rather than stored: a normalisation passes over its row thrice.
constexpr std::size_t most_repeats = 4;
/// Each reshape of a transpose may double the divisions in an index. A trip to memory ends that.
constexpr int most_divisions = 64;

bool is_tangled(const Index& index) {
  int divisions = 0;
  for (const Dim& position : index) divisions += kernel::count_divisions(position);
  return divisions > most_divisions;
}

/// A dynamic size that is typically 1 must not make repeating along it look free.
double estimate(const Dim& size) {
  return static_cast<double>(size.is_constant() ? size.value()
                                                : std::max<std::int64_t>(size.typical(), 8));
}

/// Whether it is a few steps of arithmetic away from a gather.
bool is_gathered(Value value, int steps = 3) {
  if (value.as<op::Gather>()) return true;
  if (steps == 0 || !(value.as<op::Elementwise>() || value.as<op::Cast>())) return false;
  return std::ranges::any_of(value.node->operands,
                             [&](Value operand) { return is_gathered(operand, steps - 1); });
}

bool is_cheap(const Node& node) {
  // To repeat the last of a chain of look-ups, as in a walk down a tree, is to repeat them all.
  if (node.as<op::Gather>()) return !is_gathered(node.operands[1]);
  if (const auto* each = node.as<op::Elementwise>()) return !is_costly(each->function);
  return node.as<op::Cast>() || node.as<op::Bitcast>();
}

/// Whether a window may lie wholly in the padding. Views under it must then not be fused: a load
/// that all its cells share would be moved out of its loop, and made although no cell exists.
bool may_miss_its_input(const Node& node) {
  const auto* conv = node.as<op::Conv>();
  const auto* pool = node.as<op::WindowReduce>();
  if (conv == nullptr && pool == nullptr) return false;
  int axis = conv ? 1 : 0;
  for (const Window& window : conv ? conv->windows : pool->windows) {
    const Dim last_start = (node.result().dim(axis) - 1) * window.stride - window.padding;
    if (!provably_le(window.padding, (window.size - 1) * window.dilation) ||
        !provably_lt(last_start, node.operands[0].dim(axis))) {
      return true;
    }
    ++axis;
  }
  return false;
}

class Fuser {
 public:
  Fuser(const Graph& graph, const Constants& constants, const Routines& routines)
      : graph_(graph), constants_(constants), routines_(routines), uses_(graph) {}

  Fusion run() && {
    for (const Value output : graph_.outputs()) store(output);
    backwards([this](const Node& node) { store_what_must_be(node); });
    for (const auto& node : graph_.nodes()) {
      if (runs(*node) && routines_.has_routine(*node, constants_)) grow_epilogue(*node);
    }
    backwards([this](const Node& node) { inline_or_store(node); });
    backwards([this](const Node& node) { place_operands(node); });
    return std::move(fusion_);
  }

 private:
  /// An element that a kernel needs.
  struct Request {
    int kernel;
    Index index;
    auto operator<=>(const Request&) const = default;
  };

  bool runs(const Node& node) const { return live_.contains(&node) || has_effect(node); }

  /// Visits the nodes that run, last first.
  template <typename Visitor>
  void backwards(Visitor visit) {
    for (auto node = graph_.nodes().rbegin(); node != graph_.nodes().rend(); ++node) {
      if (runs(**node)) visit(**node);
    }
  }

  bool is_given(Value value) const {
    return value.as<op::Input>() || value.as<op::Seed>() || constants_.is_baked(value);
  }

  void need(Value value) {
    if (!is_given(value)) live_.insert(value.node);
  }

  void store(Value value) {
    need(value);
    if (!is_given(value)) fusion_.stored.insert(value);
  }

  bool has_tangled_views(Value value) const {
    const Value source = constants_.under_views(value);
    for (Index index = kernel::fresh_index(value.shape()); value != source;
         value = value.operand(0)) {
      index = kernel::reads_of(*value.node, index).operands[0];
      if (is_tangled(index)) return true;
    }
    return false;
  }

  /// For a user that can follow index maps but not compute.
  void store_under_views(Value value) {
    if (has_tangled_views(value)) return store(value);
    const Value source = constants_.under_views(value);
    for (; value != source; value = value.operand(0)) {
      // It is read here, and what lies under it may exist only inside an epilogue.
      if (fusion_.stored.contains(value)) return;
    }
    if (!kernel::is_free(*source.node)) store(source);
  }

  void store_what_must_be(const Node& node) {
    const bool is_routine = routines_.has_routine(node, constants_);
    for (int position = 0; position < std::ssize(node.operands); ++position) {
      const Value operand = node.operands[position];
      if (is_routine && position == 1 && routines_.packs_weights(node, constants_)) continue;
      need(operand);
      if (is_routine) {
        const bool in_place =
            !has_tangled_views(operand) && routines_.reads_in_place(node, operand, constants_);
        store(in_place ? constants_.under_views(operand) : operand);
      } else if (node.as<op::Scatter>() || node.as<op::PrefixScan>()) {
        store_under_views(operand);
      } else if (!kernel::has_index_map(node) || (position == 0 && may_miss_its_input(node))) {
        store(operand);
      }
    }
  }

  // Epilogues.

  bool widens_halves(Value value) const {
    return value.as<op::Cast>() && is_storage_only(value.operand(0).dtype()) &&
           narrow_source(value);
  }

  /// The bytes or 16-bit floats of which a value is a few steps of arithmetic with constants, as
  /// when it dequantises them. They cost less to store and to load than it does.
  Value narrow_source(Value value, int steps = 4) const {
    if (steps == 0 || !is_cheap(*value.node) || !routines_.fits_in_epilogue(*value.node)) return {};
    const Values& operands = value.node->operands;
    const auto is_parameter = [&](Value x) {
      return constants_.is_baked(constants_.under_views(x));
    };
    if (!std::all_of(operands.begin() + 1, operands.end(), is_parameter)) return {};
    const DType from = operands[0].dtype();
    const bool is_small = (is_integer(from) && size_of(from) == 1) || is_storage_only(from);
    const bool widens = is_small && size_of(value.dtype()) > size_of(from);
    return widens ? operands[0] : narrow_source(operands[0], steps - 1);
  }

  void store_for_epilogue(Value value) {
    // Sizes that are not provably equal put a broadcast between a residual and its widening.
    if (value.as<op::Broadcast>() && !fusion_.stored.contains(value) &&
        widens_halves(value.operand(0))) {
      value = value.operand(0);
    }
    const Value source = is_given(value) ? Value{} : narrow_source(value);
    if (!source) return store_under_views(value);
    for (; value != source; value = value.operand(0)) {
      if (fusion_.stored.contains(value)) return;
    }
    store_under_views(source);
  }

  /// Follows users in graph order. The chain may end at any node that is then the only one with
  /// users outside it, so no kernel ever waits for itself.
  void grow_epilogue(const Node& routine) {
    std::vector<const Node*> chain = {&routine};
    std::size_t length = 1;
    Index index = kernel::fresh_index(routine.results[0].shape);
    std::multiset<int> waiting;  // The ids of the users of the chain's values.
    const std::size_t longest = routines_.have_epilogues() ? longest_epilogue : 1;
    while (chain.size() < longest && !uses_.is_output(chain.back()->result())) {
      for (const Node* user : uses_.users(chain.back()->result())) waiting.insert(user->id);
      if (waiting.empty()) break;
      const Node& next = *graph_.nodes()[*waiting.begin()];
      waiting.erase(next.id);
      const bool moves = next.as<op::Reshape>() || next.as<op::Transpose>();
      const bool may_join = moves ? waiting.empty() && next.operands[0].node == chain.back()
                                  : routines_.fits_in_epilogue(next);
      if (!may_join || in_epilogue_.contains(&next)) break;
      if (moves) index = kernel::forward_index(next, index);
      if (is_tangled(index)) break;
      chain.push_back(&next);
      // A view at the end is left to its users, for whom it is free, unless it must be stored.
      // So is widening.
      const bool is_left = moves || narrow_source(next.result());
      if (waiting.empty() && (!is_left || fusion_.stored.contains(next.result())))
        length = chain.size();
    }
    chain.resize(length);

    in_epilogue_.insert(chain.begin(), chain.end());
    for (const Node* node : chain) {
      fusion_.stored.erase(node->result());
      if (node == &routine) continue;
      for (const Value operand : node->operands) {
        if (std::find(chain.begin(), chain.end(), operand.node) == chain.end())
          store_for_epilogue(operand);
      }
    }
    store(chain.back()->result());
    fusion_.chains[chain.back()->result()] = std::move(chain);
  }

  // All other kernels.

  /// How often a kernel reaches the innermost loop that an index depends on.
  double executions(const Index& index) const {
    double count = 1;
    for (const Dim& position : index) {
      for (const Dim& symbol : position.symbols()) {
        const auto found = turns_.find(symbol);
        if (found != turns_.end()) count = std::max(count, found->second);
      }
    }
    return count;
  }

  /// A gather's axis may be empty if it has no indices. Inside a reduction, a load by an index that
  /// never changes would be moved out of the loop, and then made even if the loop has no turns.
  bool may_read_empty_axis(const Node& node, const Index& index) const {
    const auto* gather = node.as<op::Gather>();
    if (gather == nullptr || node.operands[0].dim(gather->axis).range().min > 0) return false;
    for (const Dim& position : index) {
      for (const Dim& symbol : position.symbols()) {
        if (possibly_empty_loops_.contains(symbol)) return true;
      }
    }
    return false;
  }

  bool should_inline(const Node& node, const std::set<Request>& requests) const {
    if (routines_.ends_kernel(node)) return false;
    double work = 0;
    for (const Request& request : requests) {
      if (kernel_sizes_[request.kernel] >= largest_kernel || is_tangled(request.index))
        return false;
      if (may_read_empty_axis(node, request.index)) return false;
      work += executions(request.index);
    }
    if (kernel::is_free(node)) return true;
    if (widens_halves(node.result()) && fusion_.stored.contains(node.operands[0])) return true;
    if (requests.begin()->kernel != requests.rbegin()->kernel) return false;
    double elements = 1;
    for (const Dim& size : node.results[0].shape) elements *= estimate(size);
    std::size_t repeats = node.as<op::Elementwise>() ? routines_.most_costly_repeats() : 1;
    if (is_cheap(node)) repeats = most_repeats;
    // Estimates of one count may differ a little from one side of a reshape to the other.
    return requests.size() <= most_repeats && work <= 1.5 * static_cast<double>(repeats) * elements;
  }

  Request start_kernel(const Shape& shape) {
    Request request{static_cast<int>(kernel_sizes_.size()), kernel::fresh_index(shape)};
    kernel_sizes_.push_back(0);
    double turns = 1;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (request.index[axis] != 0) turns_[request.index[axis]] = turns *= estimate(shape[axis]);
    }
    return request;
  }

  void request_operands(const Node& node, const Request& request) {
    ++kernel_sizes_[request.kernel];
    const kernel::Reads reads = kernel::reads_of(node, request.index);
    double turns = executions(request.index);
    for (const kernel::Range& loop : reads.loops) {
      turns_[loop.index] = turns *= estimate(*loop.index.as_atom()->extent);
      if (!provably_lt(loop.begin, loop.end)) possibly_empty_loops_.insert(loop.index);
    }
    if (reads.chosen) turns_[*reads.chosen] = executions(reads.operands[1]);
    for (std::size_t i = 0; i < node.operands.size(); ++i) {
      requests_[node.operands[i]].insert({request.kernel, reads.operands[i]});
    }
  }

  void inline_or_store(const Node& node) {
    if (in_epilogue_.contains(&node)) return;
    if (!kernel::has_index_map(node)) {
      for (int i = 0; i < std::ssize(node.results); ++i) store(node.result(i));
      return;
    }
    const Value value = node.result();
    std::set<Request> requests = std::move(requests_[value]);
    requests_.erase(value);
    if (!requests.empty() && !should_inline(node, requests)) store(value);
    if (fusion_.stored.contains(value)) requests = {start_kernel(value.shape())};
    for (const Request& request : requests) request_operands(node, request);
  }

  void place_operands(const Node& node) {
    const bool assembles = node.as<op::Concat>() || node.as<op::Pad>() || node.as<op::Reshape>();
    if (!assembles || !fusion_.stored.contains(node.result())) return;
    const int parts = node.as<op::Concat>() ? static_cast<int>(node.operands.size()) : 1;
    for (int position = 0; position < parts; ++position) {
      const Value part = node.operands[position];
      if (fusion_.stored.contains(part)) fusion_.placements.try_emplace(part, Use{&node, position});
    }
  }

  const Graph& graph_;
  const Constants& constants_;
  const Routines& routines_;
  const Uses uses_;
  Fusion fusion_;
  std::set<const Node*> live_;
  std::set<const Node*> in_epilogue_;
  std::map<Value, std::set<Request>> requests_;
  std::map<Dim, double> turns_;  ///< For each loop, how often its body runs in all.
  std::set<Dim> possibly_empty_loops_;
  std::vector<int> kernel_sizes_;
};

}  // namespace

bool Routines::fits_in_epilogue(const Node& node) const { return kernel::has_vector_form(node); }

Fusion fuse(const Graph& graph, const Constants& constants, const Routines& routines) {
  return Fuser(graph, constants, routines).run();
}

}  // namespace hardtack::lowering
