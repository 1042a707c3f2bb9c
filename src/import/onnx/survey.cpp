#include "import/onnx/survey.h"

#include <algorithm>
#include <optional>
#include <string>

#include "import/onnx/operators.h"
#include "import/unsupported.h"
#include "support/error.h"

namespace hardtack::onnx {
namespace {

class Surveyor {
 public:
  Surveyor(const Functions& functions, Schedules& schedules)
      : functions_(functions), schedules_(schedules) {}

  /// Of a graph with its subgraphs and functions inlined.
  struct Extent {
    std::int64_t nodes = 0;
    int depth = 0;
  };

  Extent visit(const GraphProto& graph, int depth) {
    check_depth(depth);
    Extent extent;
    const auto include = [&](const Extent& inner) {
      extent.nodes += inner.nodes;
      extent.depth = std::max(extent.depth, inner.depth + 1);
    };
    for (const NodeProto* node : schedules_.of(graph).nodes) {
      ++extent.nodes;
      for (const AttributeProto& attribute : node->attributes) {
        if (attribute.graph) include(visit(*attribute.graph, depth + 1));
      }
      if (const FunctionProto* function = functions_.find(*node)) {
        include(visit(*function, depth + 1));
      } else if (!find_operator(*node)) {
        const std::string_view separator = node->domain.empty() ? "" : "::";
        ++unsupported_[fmt::format("{}{}{}", node->domain, separator, node->op_type)];
      }
      if (extent.nodes > max_nodes) {
        throw UserError("the model has more than {} nodes with its functions inlined", max_nodes)
            .with_hint("split it into several models, or export repeated parts as a Loop");
      }
    }
    check_depth(depth + extent.depth);
    return extent;
  }

  void refuse_unsupported() const {
    if (unsupported_.empty()) return;
    throw unsupported_operators(unsupported_)
        .with_hint(
            "define one with --op {}=body.onnx, or cut the graph around it with --from and --to; "
            "docs/workarounds.md shows how, and docs/operators.md lists what hardtack has",
            unsupported_.begin()->first);
  }

 private:
  Extent visit(const FunctionProto& function, int depth) {
    const auto [entry, is_new] = visited_.try_emplace(&function);
    std::optional<Extent>& extent = entry->second;
    if (is_new) extent = visit(function.body, depth);
    if (!extent) {
      throw UserError("the function '{}' calls itself", function.name)
          .with_hint("ONNX has no recursion: write it as a Loop");
    }
    return *extent;
  }

  static void check_depth(int depth) {
    if (depth <= max_depth) return;
    throw UserError("subgraphs and functions are nested more than {} deep", max_depth)
        .with_hint("inline the model's functions with onnx.inliner");
  }

  const Functions& functions_;
  Schedules& schedules_;
  /// Empty while the function is being visited.
  std::map<const FunctionProto*, std::optional<Extent>> visited_;
  std::map<std::string, int> unsupported_;
};

}  // namespace

Functions::Functions(const ModelProto& model) {
  for (const FunctionProto& function : model.functions) {
    const Key key{function.domain, function.name, function.overload};
    if (!functions_.emplace(key, &function).second) {
      throw UserError("the function '{}' is defined twice", function.name)
          .with_hint("remove or rename one of them");
    }
  }
}

const FunctionProto* Functions::find(const NodeProto& node) const {
  const auto found = functions_.find({node.domain, node.op_type, node.overload});
  return found == functions_.end() ? nullptr : found->second;
}

void survey(const ModelProto& model, const Functions& functions, Schedules& schedules) {
  Surveyor surveyor(functions, schedules);
  surveyor.visit(model.graph, 0);
  surveyor.refuse_unsupported();
}

}  // namespace hardtack::onnx
