#include "package/tensorrt/plugin_source.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "backend/runtime_bundle.h"
#include "support/error.h"
#include "support/text.h"

namespace hardtack::tensorrt {
namespace {

/// Writes sizes in TensorRT's operations, as the SizeSteps of runtime/tensorrt/table.h.
class SizeSteps {
 public:
  explicit SizeSteps(const std::vector<PluginPort>& inputs) {
    for (std::size_t input = 0; input < inputs.size(); ++input) {
      const Shape& shape = inputs[input].type.shape;
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (shape[axis].is_symbol())
          known_[shape[axis]] = add(fmt::format("axis({}, {})", input, axis));
      }
    }
  }

  /// Which step gives it.
  int of(const Dim& size) {
    if (const auto found = known_.find(size); found != known_.end()) return found->second;
    const int step = size.is_constant() ? constant(size.value())
                     : size.as_atom()   ? of_atom(*size.as_atom())
                                        : of_polynomial(size);
    return known_[size] = step;
  }

  const std::vector<std::string>& rows() const { return rows_; }
  bool needs_64_bits() const { return needs_64_bits_; }

 private:
  int add(const std::string& row) {
    const auto found = std::ranges::find(rows_, row);
    const int step = static_cast<int>(found - rows_.begin());
    if (found == rows_.end()) rows_.push_back(row);
    return step;
  }

  int constant(std::int64_t value) {
    needs_64_bits_ |= value != static_cast<std::int32_t>(value);
    return add(fmt::format("number({})", value));
  }

  int apply(std::string_view operation, int a, int b) {
    return add(fmt::format("apply(Operation::k{}, {}, {})", operation, a, b));
  }

  /// The operands are added first, and in order, whichever compiler built us.
  int apply(std::string_view operation, std::span<const Dim> operands) {
    int step = of(operands[0]);
    for (const Dim& operand : operands.subspan(1)) step = apply(operation, step, of(operand));
    return step;
  }

  int of_polynomial(const Dim& size) {
    std::optional<int> sum;
    for (const Term& term : size.terms()) {
      Shape factors;
      for (const auto& factor : term.factors) factors.push_back(to_dim(factor));
      if (term.coefficient != 1) factors.emplace_back(term.coefficient);
      const int product = apply("PROD", factors);
      sum = sum ? apply("SUM", *sum, product) : product;
    }
    const std::int64_t rest = size.constant_term();
    return rest == 0 ? sum.value() : apply("SUM", sum.value(), of(rest));
  }

  /// We divide by zero to get 0, where TensorRT would fail.
  int of_division(const Atom& atom) {
    const int a = of(atom.operands[0]);
    const int b = of(atom.operands[1]);
    const auto divide = [&](int divisor) {
      const int quotient = apply("FLOOR_DIV", a, divisor);
      if (atom.kind == Atom::Kind::floor_div) return quotient;
      return apply("SUB", a, apply("PROD", quotient, divisor));
    };
    if (provably_lt(0, atom.operands[1])) return divide(b);
    const int is_zero = apply("EQUAL", b, of(0));
    const int result = divide(apply("SUM", b, is_zero));
    return apply("SUB", result, apply("PROD", result, is_zero));
  }

  /// The greatest, unless one of them is 0.
  int of_broadcast(const std::vector<Dim>& sizes) {
    const int greatest = apply("MAX", sizes);
    const auto is_positive = [](const Dim& size) { return provably_lt(0, size); };
    if (std::ranges::all_of(sizes, is_positive)) return greatest;
    const int least = apply("MIN", sizes);
    return apply("PROD", greatest, apply("MIN", least, of(1)));
  }

  int of_atom(const Atom& atom) {
    switch (atom.kind) {
      case Atom::Kind::floor_div:
      case Atom::Kind::mod: return of_division(atom);
      case Atom::Kind::min: return apply("MIN", atom.operands);
      case Atom::Kind::max: return apply("MAX", atom.operands);
      case Atom::Kind::broadcast: return of_broadcast(atom.operands);
      case Atom::Kind::symbol: break;
    }
    HT_UNREACHABLE();
  }

  std::map<Dim, int> known_;
  std::vector<std::string> rows_;
  bool needs_64_bits_ = false;
};

constexpr std::string_view table = R"(
const Table& {name}_table() {{
  static const Table table = {{
      "{type}",
      "{sha256}",
      {name}_describe(),
      {workspace},
      {{{steps}}},
      {{{ports}}}}};
  return table;
}}
nvinfer1::PluginRegistrar<Creator<{name}_table>> {name}_registrar;
)";

std::string needs_tensorrt_10(const Plugin& plugin, std::string_view reason) {
  return fmt::format("#if NV_TENSORRT_MAJOR < 10\n#error \"{} needs TensorRT 10: {}\"\n#endif\n",
                     plugin.type(), reason);
}

std::string print_table(const Plugin& plugin) {
  SizeSteps steps(plugin.inputs);
  std::vector<std::string> ports;
  bool has_bfloat16 = false;
  for (const auto* list : {&plugin.inputs, &plugin.outputs}) {
    for (const PluginPort& port : *list) {
      std::vector<int> sizes;
      for (const Dim& size : port.type.shape) sizes.push_back(steps.of(size));
      ports.push_back(
          fmt::format("{{{}, {{{}}}}} /* {} */",
                      std::max<std::int64_t>(element_count(port.type.shape).range().max, 0),
                      fmt::join(sizes, ", "), c_comment_text(port.name)));
      has_bfloat16 |= port.type.dtype == DType::bf16;
    }
  }
  std::string text;
  if (has_bfloat16) text += needs_tensorrt_10(plugin, "it takes or gives bfloat16");
  if (steps.needs_64_bits()) text += needs_tensorrt_10(plugin, "its sizes need 64 bits");
  const ManifestModel& model = plugin.files.description;
  const std::string_view separator = ",\n       ";
  return text + fmt::format(table, fmt::arg("name", model.name), fmt::arg("type", plugin.type()),
                            fmt::arg("sha256", model.source_sha256),
                            fmt::arg("workspace", model.most_workspace_bytes.value()),
                            fmt::arg("steps", fmt::to_string(fmt::join(steps.rows(), separator))),
                            fmt::arg("ports", fmt::to_string(fmt::join(ports, separator))));
}

}  // namespace

std::string print_plugins(std::span<const Plugin> plugins) {
  std::string text = "// TensorRT plugins, written by hardtack.\n";
  for (const Plugin& plugin : plugins)
    text += fmt::format("#include \"{}.h\"\n", plugin.files.name);
  RuntimeBundle bundle;
  text += bundle.paste("tensorrt/plugin_v2.h");
  text += bundle.paste("tensorrt/plugin_v3.h");
  text += "\nnamespace ht_tensorrt {\nnamespace {\n";
  for (const Plugin& plugin : plugins) text += print_table(plugin);
  return text + "\n}  // namespace\n}  // namespace ht_tensorrt\n";
}

}  // namespace hardtack::tensorrt
