#include "package/wheel_stubs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <vector>

#include "package/python_text.h"
#include "support/text.h"

namespace hardtack {
namespace {

using Ports = std::vector<ManifestPort>;
using Words = std::vector<std::string>;

constexpr std::string_view stub_template =
    R"(from collections.abc import Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray
from typing_extensions import NotRequired, TypedDict, Unpack

from ._runtime.errors import HardtackError as HardtackError
from ._runtime.model import Model, Port, Stream

{dictionaries}
class _Model(Model):
{method}
inputs: tuple[Port, ...]
outputs: tuple[Port, ...]
metadata: dict[str, str]

{function}def load(threads: int = 1) -> _Model: ...
)";

/// In Python a sequence or an optional is one value.
Ports without_shapes(Ports ports) {
  std::erase_if(ports, [](const ManifestPort& port) { return port.kind == PortKind::shapes; });
  return ports;
}

bool is_state(const ManifestPort& port) { return port.fed_by.has_value(); }
bool may_be_left_out(const ManifestPort& port) { return is_state(port) || is_optional(port.kind); }

bool have_python_names(const Ports& ports) {
  return std::ranges::all_of(ports, is_python_name, &ManifestPort::name);
}

std::string input_type(const ManifestPort& port) {
  const std::string type = is_sequence(port.kind) ? "Sequence[ArrayLike]" : "ArrayLike";
  return is_optional(port.kind) ? type + " | None" : type;
}

std::string output_type(const ManifestPort& port) {
  std::string element = fmt::format("np.{}", to_string(port.dtype));
  if (port.dtype == DType::boolean) element = "np.bool_";
  if (port.dtype == DType::bf16 || is_narrow(port.dtype)) element = "Any";
  std::string type = fmt::format("NDArray[{}]", element);
  if (is_sequence(port.kind)) type = fmt::format("list[{}]", type);
  return is_optional(port.kind) ? type + " | None" : type;
}

std::string print_dictionary(std::string_view name, const Ports& ports, bool are_inputs) {
  std::string rows;
  for (const ManifestPort& port : ports) {
    std::string type = are_inputs ? input_type(port) : output_type(port);
    if (are_inputs && may_be_left_out(port)) type = fmt::format("NotRequired[{}]", type);
    rows += fmt::format("    {}: {},\n", python_string_literal(port.name), type);
  }
  return fmt::format("{0} = TypedDict(\"{0}\", {{\n{1}}})\n", name, rows);
}

/// Positional arguments pass over state. With `by_name`, each may be given by name too.
Words parameters(Ports ports, bool by_name) {
  const auto states = std::stable_partition(ports.begin(), ports.end(), std::not_fn(is_state));
  Words words;
  for (auto port = ports.begin(); port != (by_name ? ports.end() : states); ++port) {
    if (port == states) words.emplace_back("*");
    words.push_back(fmt::format(
        "{}: {}{}", by_name ? port->name : fmt::format("input_{}", words.size()), input_type(*port),
        std::all_of(port, ports.end(), may_be_left_out) ? " = ..." : ""));
  }
  if (!by_name && !words.empty()) words.emplace_back("/");
  return words;
}

std::string print_overloads(const Ports& inputs, bool is_method) {
  const bool by_name = have_python_names(inputs);
  std::vector<Words> forms = {parameters(inputs, by_name), {"inputs: Inputs", "/"}};
  if (!by_name) forms.push_back({"**__inputs: Unpack[Inputs]"});
  std::string text;
  for (Words& form : forms) {
    if (is_method) form.insert(form.begin(), "__self");   // An input may be called self.
    const bool needs_excuse = is_method && text.empty();  // A TypedDict is no dict.
    text += fmt::format("{0}@overload{1}\n{0}def {2}({3}) -> Outputs: ...\n",
                        is_method ? "    " : "", needs_excuse ? "  # type: ignore" : "",
                        is_method ? "__call__" : "run", fmt::join(form, ", "));
  }
  return text;
}

std::string describe(const ManifestPort& port) {
  if (is_packed(port.kind))
    return fmt::format("{} of {}", name_of(port.kind), to_string(port.dtype));
  Words axes;
  for (const ManifestAxis& axis : port.axes) {
    const std::string label = axis.label.empty() ? "?" : printable(axis.label);
    axes.push_back(axis.extent ? std::to_string(*axis.extent) : label);
  }
  return fmt::format("{}[{}]", to_string(port.dtype), fmt::join(axes, ", "));
}

std::string example_arguments(Ports inputs) {
  std::erase_if(inputs, may_be_left_out);
  const bool by_name = have_python_names(inputs);
  Words words;
  for (const ManifestPort& port : inputs)
    words.push_back(by_name ? port.name + "=..." : python_string_literal(port.name) + ": ...");
  const std::string list = fmt::to_string(fmt::join(words, ", "));
  return by_name ? list : "{" + list + "}";
}

}  // namespace

bool has_state(const ManifestModel& model) { return std::ranges::any_of(model.inputs, is_state); }

std::string print_stub(const ManifestModel& model) {
  const Ports inputs = without_shapes(model.inputs);
  const std::string dictionaries =
      print_dictionary("Inputs", inputs, true) +
      print_dictionary("Outputs", without_shapes(model.outputs), false);
  const std::string stub = fmt::format(stub_template, fmt::arg("dictionaries", dictionaries),
                                       fmt::arg("method", print_overloads(inputs, true)),
                                       fmt::arg("function", print_overloads(inputs, false)));
  return has_state(model) ? stub + "def stream(*, seed: int = 0) -> Stream: ...\n" : stub;
}

std::string print_usage(const ManifestModel& model, std::string_view module) {
  const std::string arguments = example_arguments(without_shapes(model.inputs));
  std::string text = fmt::format(
      "    outputs = {0}.run({1})\n\n    model = {0}.load(threads=4)\n    outputs = model({1})\n\n",
      module, arguments);
  if (has_state(model))
    text += fmt::format("    step = {}.stream()\n    outputs = step({})\n\n", module, arguments);
  for (const ManifestPort& port : without_shapes(model.inputs)) {
    text += fmt::format("    # {} {}: {}\n", is_state(port) ? "state " : "input ",
                        python_string_literal(port.name), describe(port));
  }
  for (const ManifestPort& port : without_shapes(model.outputs))
    text += fmt::format("    # output {}: {}\n", python_string_literal(port.name), describe(port));
  return text;
}

}  // namespace hardtack
