#include "eval/evaluate.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <unordered_map>

#include "eval/bindings.h"
#include "eval/combining.h"
#include "eval/contraction.h"
#include "eval/elementwise.h"
#include "eval/growth.h"
#include "eval/movement.h"
#include "support/overloaded.h"

namespace hardtack {
namespace eval {
namespace {

using Tensors = std::vector<Tensor>;
using Operands = std::span<const Tensor>;

bool is_true(const Tensor& flag) { return flag.integer_at(0) != 0; }

Tensor iota(const Extents& extents) {
  Tensor result(DType::i64, extents);
  const auto elements = result.mutable_elements<std::int64_t>();
  std::iota(elements.begin(), elements.end(), std::int64_t{0});
  return result;
}

/// The results of nodes that have run, each kept until its last use.
class LiveValues {
 public:
  LiveValues(std::span<const Node* const> nodes, const Values& outputs) {
    for (const Node* node : nodes) {
      for (const Value operand : node->operands) ++entries_[operand.node].uses_left;
    }
    for (const Value output : outputs) ++entries_[output.node].uses_left;
  }

  void store(const Node* node, Tensors results) {
    const auto found = entries_.find(node);
    if (found != entries_.end()) found->second.results = std::move(results);
  }

  Tensors use(const Values& values) {
    Tensors tensors;
    for (const Value value : values) {
      Entry& entry = entries_.at(value.node);
      tensors.push_back(entry.results.at(value.index));
      if (--entry.uses_left == 0) entry.results.clear();
    }
    return tensors;
  }

 private:
  struct Entry {
    Tensors results;
    std::int64_t uses_left = 0;
  };
  std::unordered_map<const Node*, Entry> entries_;
};

class Interpreter {
 public:
  explicit Interpreter(Bindings bindings = {}, std::uint64_t seed = 0)
      : bindings_(std::move(bindings)), seed_(seed) {}

  Tensors run(const Graph& graph, Operands inputs) {
    std::vector<const Node*> nodes;
    nodes.reserve(graph.nodes().size());
    for (const auto& node : graph.nodes()) nodes.push_back(node.get());
    return run(nodes, inputs, graph.outputs());
  }

  Tensors run(std::span<const Node* const> nodes, Operands inputs, const Values& outputs) {
    LiveValues live(nodes, outputs);
    std::size_t next_input = 0;
    for (const Node* node : nodes) {
      if (node->as<op::Input>() != nullptr) {
        HT_ASSERT(next_input < inputs.size());
        live.store(node, checked(*node, {inputs[next_input++]}));
      } else {
        live.store(node, run(*node, live.use(node->operands)));
      }
    }
    return live.use(outputs);
  }

  Tensors run(const Node& node, Operands in) {
    if (const auto* branch = node.as<op::If>()) return checked(node, run_if(node, *branch, in));
    if (const auto* loop = node.as<op::Loop>()) return checked(node, run_loop(node, *loop, in));
    if (const auto* named = node.as<op::Composite>()) return checked(node, run(*named->body, in));
    try {
      if (!node.results.empty()) return checked(node, {compute(node, in)});
      run_effect(node, in);
      return {};
    } catch (UserError& error) {
      if (!node.origin.empty()) error.add_context(to_string(node.origin));
      throw;
    }
  }

 private:
  /// A result that is not of its node's type means that whatever made the graph is wrong.
  Tensors checked(const Node& node, Tensors results) const {
    HT_ASSERT(results.size() == node.results.size());
    for (std::size_t i = 0; i < results.size(); ++i) {
      const TensorType& type = node.results[i];
      if (results[i].dtype() != type.dtype ||
          results[i].extents() != bindings_.values_of(type.shape)) {
        throw InternalError("{} gave {}, but its type is {}", name_of(node.op),
                            to_string(results[i].type()), to_string(type));
      }
    }
    return results;
  }

  void run_effect(const Node& node, Operands in) {
    if (const auto* bind = node.as<op::Bind>()) {
      bindings_.bind(bind->symbol, in[0].integer_at(0));
      return;
    }
    const auto& guard = std::get<op::Guard>(node.op);
    if (guard.condition) {
      bindings_.require(*guard.condition, guard.message);
    } else if (!is_true(in[0])) {
      throw UserError("{}", guard.message);
    }
  }

  Tensors run_if(const Node& node, const op::If& branch, Operands in) {
    Tensors results = run(is_true(in[0]) ? *branch.then_body : *branch.else_body, in.subspan(1));
    bind_varying_axes(branch.symbols, node.results, results);
    return results;
  }

  Tensors run_loop(const Node& node, const op::Loop& loop, Operands in) {
    bool running = is_true(in[0]);
    Tensors arguments(in.begin() + 1, in.end());
    bind_varying_axes(loop.symbols, node.results, arguments);
    while (running) {
      Tensors next = run(*loop.body, arguments);
      running = is_true(next[0]);
      std::move(next.begin() + 1, next.end(), arguments.begin());
      bind_varying_axes(loop.symbols, node.results, arguments);
    }
    arguments.resize(node.results.size());
    return arguments;
  }

  /// Gives each of `symbols` the size of the axis for which it stands in `types`.
  void bind_varying_axes(const std::vector<Dim>& symbols, const std::vector<TensorType>& types,
                         Operands tensors) {
    for (std::size_t i = 0; i < types.size(); ++i) {
      HT_ASSERT(tensors[i].rank() == types[i].rank());
      for (int axis = 0; axis < types[i].rank(); ++axis) {
        const Dim& dim = types[i].shape[axis];
        if (std::find(symbols.begin(), symbols.end(), dim) != symbols.end()) {
          bindings_.bind(dim, tensors[i].extents()[axis]);
        }
      }
    }
  }

  std::vector<FixedWindow> fixed(const std::vector<Window>& windows) const {
    std::vector<FixedWindow> result;
    result.reserve(windows.size());
    for (const Window& w : windows) {
      result.push_back({w.size, w.stride, w.dilation, bindings_.value_of(w.padding)});
    }
    return result;
  }

  /// Runs a primitive that has one result and no body.
  Tensor compute(const Node& node, Operands in) const {
    const DType type = node.results[0].dtype;
    const Extents extents = bindings_.values_of(node.results[0].shape);
    const auto primitives = Overloaded{
        [&](const op::Constant& op) { return op.value; },
        [&](const op::Symbolic& op) {
          return Tensor::from_integers(type, extents, bindings_.values_of(op.elements));
        },
        [&](const op::Iota&) { return iota(extents); },
        [&](const op::Seed&) {
          return Tensor::from_integers(type, extents, {{std::bit_cast<std::int64_t>(seed_)}});
        },
        [&](const op::Elementwise& op) { return eval::apply(op.function, in); },
        [&](const op::Cast&) { return cast(in[0], type); },
        [&](const op::Bitcast&) { return bitcast(in[0], type); },
        [&](const op::Reshape&) { return in[0].reshaped(extents); },
        [&](const op::Transpose& op) { return transpose(in[0], op.permutation); },
        [&](const op::Broadcast&) { return broadcast(in[0], extents); },
        [&](const op::Slice& op) {
          return slice(in[0], bindings_.values_of(op.starts), op.steps, extents);
        },
        [&](const op::Pad& op) {
          return pad(in[0], in[1], bindings_.values_of(op.before), extents);
        },
        [&](const op::Concat& op) { return concat(in, op.axis, extents); },
        [&](const op::Gather& op) { return gather(in[0], in[1], op.axis, extents); },
        [&](const op::Scatter& op) { return scatter(in[0], in[1], in[2], op.combine); },
        [&](const op::Reduce& op) { return eval::reduce(op.combine, in[0], op.axes); },
        [&](const op::PrefixScan& op) { return prefix_scan(op.combine, in[0], op.axis); },
        [&](const op::WindowReduce& op) {
          return window_reduce(op.combine, in[0], fixed(op.windows), extents);
        },
        [&](const op::MatMul&) { return matmul(in[0], in[1], type, extents); },
        [&](const op::Conv& op) {
          return conv(in[0], in[1], fixed(op.windows), op.groups, type, extents);
        },
        [&](const op::Sort&) { return sort(in[0]); },
        [](const auto&) -> Tensor { HT_UNREACHABLE(); },
    };
    return std::visit(primitives, node.op);
  }

  Bindings bindings_;
  std::uint64_t seed_;
};

void require_decidable_guards(const Graph& graph, const Bindings& bindings) {
  for (const auto& node : graph.nodes()) {
    if (const auto* composite = node->as<op::Composite>()) {
      require_decidable_guards(*composite->body, bindings);
    }
    const auto* guard = node->as<op::Guard>();
    if (guard != nullptr && guard->condition && bindings.knows(guard->condition->left) &&
        bindings.knows(guard->condition->right)) {
      bindings.require(*guard->condition, guard->message);
    }
  }
}

}  // namespace
}  // namespace eval

std::vector<Tensor> evaluate(const Graph& graph, std::span<const Tensor> inputs,
                             std::uint64_t seed) {
  std::vector<Extents> shapes;
  for (const Tensor& input : inputs) shapes.push_back(input.extents());
  eval::Bindings bindings;
  bindings.bind_inputs(graph, shapes);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const DType wanted = graph.inputs()[i].dtype();
    if (inputs[i].dtype() != wanted) {
      throw UserError("input {} is {}, but the model takes {}", i, to_string(inputs[i].dtype()),
                      to_string(wanted));
    }
  }
  return eval::Interpreter(std::move(bindings), seed).run(graph, inputs);
}

std::vector<Tensor> evaluate(const Node& node, std::span<const Tensor> operands) {
  return eval::Interpreter().run(node, operands);
}

Tensor evaluate_constant(Value value) {
  // Those who can leave the work to the run ask is_outsized() first, which allows less.
  refuse_if_outsized(value, std::int64_t{1} << 30);
  return eval::Interpreter().run(ancestors_of(value), {}, {value}).front();
}

bool accepts_shapes(const Graph& graph, std::span<const Extents> shapes) {
  try {
    eval::Bindings bindings;
    bindings.bind_inputs(graph, shapes);
    eval::require_decidable_guards(graph, bindings);
    return true;
  } catch (const UserError&) {
    return false;
  }
}

}  // namespace hardtack
