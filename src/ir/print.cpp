#include "ir/print.h"

#include <fmt/ranges.h>

#include "support/overloaded.h"

namespace hardtack {
namespace {

template <typename Items>
std::string list(const Items& items) {
  return fmt::format("[{}]", fmt::join(items, ", "));
}

std::string names_of(const Values& values) {
  std::vector<std::string> names;
  for (const Value value : values) {
    names.push_back(value.node->results.size() == 1
                        ? fmt::format("%{}", value.node->id)
                        : fmt::format("%{}.{}", value.node->id, value.index));
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

std::string describe(const Tensor& tensor) {
  constexpr std::int64_t most_shown = 8;
  if (tensor.size() > most_shown) return "";
  std::vector<std::string> elements;
  for (std::int64_t i = 0; i < tensor.size(); ++i) {
    elements.push_back(is_float(tensor.dtype()) ? fmt::format("{:g}", tensor.double_at(i))
                                                : fmt::format("{}", tensor.integer_at(i)));
  }
  return tensor.rank() == 0 ? elements.front() : list(elements);
}

std::string describe(const std::vector<Window>& windows) {
  Extents sizes;
  Extents strides;
  Extents dilations;
  Shape padding;
  for (const Window& window : windows) {
    sizes.push_back(window.size);
    strides.push_back(window.stride);
    dilations.push_back(window.dilation);
    padding.push_back(window.padding);
  }
  return fmt::format("window={} stride={} dilation={} padding={}", list(sizes), list(strides),
                     list(dilations), padding);
}

std::string describe(const op::Composite& composite) {
  const Overloaded print = {
      [](const Extents& values) { return list(values); },
      [](const auto& value) { return fmt::format("{}", value); },
  };
  std::vector<std::string> parts;
  for (const auto& [name, value] : composite.attributes) {
    parts.push_back(name + "=" + std::visit(print, value));
  }
  return fmt::format("{}", fmt::join(parts, " "));
}

std::string attributes_of(const Op& op) {
  const Overloaded print = {
      [](const op::Constant& o) { return describe(o.value); },
      [](const op::Symbolic& o) { return list(o.elements); },
      [](const op::Transpose& o) { return list(o.permutation); },
      [](const op::Slice& o) { return fmt::format("from={} by={}", o.starts, list(o.steps)); },
      [](const op::Pad& o) { return fmt::format("before={} after={}", o.before, o.after); },
      [](const op::Concat& o) { return fmt::format("axis={}", o.axis); },
      [](const op::Gather& o) { return fmt::format("axis={}", o.axis); },
      [](const op::Scatter& o) { return std::string(o.combine ? to_string(*o.combine) : ""); },
      [](const op::Reduce& o) {
        return fmt::format("{} axes={}", to_string(o.combine), list(o.axes));
      },
      [](const op::PrefixScan& o) {
        return fmt::format("{} axis={}", to_string(o.combine), o.axis);
      },
      [](const op::WindowReduce& o) {
        return fmt::format("{} {}", to_string(o.combine), describe(o.windows));
      },
      [](const op::Conv& o) { return fmt::format("{} groups={}", describe(o.windows), o.groups); },
      [](const op::Guard& o) { return o.condition ? to_string(*o.condition) : o.message; },
      [](const op::Bind& o) { return to_string(o.symbol); },
      [](const op::Composite& o) { return describe(o); },
      [](const auto&) { return std::string(); },
  };
  return std::visit(print, op);
}

void print(const Graph& graph, const std::string& indent, std::string& text) {
  for (const auto& node : graph.nodes()) {
    text += indent;
    if (!node->results.empty()) {
      text += fmt::format("%{}: {} = ", node->id, fmt::join(node->results, ", "));
    }
    text += name_of(node->op);
    if (!node->operands.empty()) text += " " + names_of(node->operands);
    if (const std::string more = attributes_of(node->op); !more.empty()) text += " {" + more + "}";
    if (!node->origin.empty()) text += "  # " + to_string(node->origin);
    text += '\n';
    if (node->as<op::Composite>()) continue;  // Its name says what its body is.
    for (const Graph* body : bodies_of(node->op)) print(*body, indent + "    ", text);
  }
  text += fmt::format("{}return {}\n", indent, names_of(graph.outputs()));
}

}  // namespace

std::string to_string(const Graph& graph) {
  std::string text;
  print(graph, "", text);
  return text;
}

}  // namespace hardtack
