// wheel: a Python package called NAME. It is the module of its one model, or has one for each.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "package/package.h"
#include "package/python_text.h"
#include "package/wheel_stubs.h"
#include "package/wheel_writer.h"
#include "support/error.h"

namespace hardtack {
namespace {

constexpr std::string_view module_template = R"({docstring}

from ._models import MODELS as _MODELS
from ._runtime.errors import HardtackError as HardtackError


def load(threads=1):
    """The model, with a pool of that many threads. 0 is one for each processor."""
    return _MODELS.load("{name}", threads)


_model = load()
inputs = _model.inputs
outputs = _model.outputs
metadata = _model.metadata
run = _model.__call__
)";

std::string package_name(const std::string& name) {
  return is_python_name(name) && !is_taken_in_python(name) ? name : "m_" + name;
}

std::string submodule_name(const std::string& name) {
  return is_python_name(name) && name != "HardtackError" ? name : "m_" + name;
}

/// `text` has no controls but the ends of its lines.
std::string docstring(std::string_view text) {
  std::string literal = R"(""")";
  for (const char c : text) {
    if (c == '\\' || (c == '"' && literal.back() == '"')) literal += '\\';
    literal += c;
  }
  return literal + R"(""")";
}

/// `path` has no suffix, and `module` is what a program calls it.
void add_module(Wheel& wheel, const ManifestModel& model, const std::string& path,
                const std::string& module) {
  const std::string usage = print_usage(model, module);
  const std::string title = fmt::format("The model {}, compiled by hardtack.\n\n", model.name);
  std::string code = fmt::format(module_template, fmt::arg("docstring", docstring(title + usage)),
                                 fmt::arg("name", model.name));
  if (has_state(model)) code += "stream = _model.stream\n";
  if (!wheel.files.emplace(path + ".py", code).second) {
    throw UserError("two models would both be {} in Python", module)
        .with_hint("give one another name, as NAME=MODEL");
  }
  wheel.files[path + ".pyi"] = print_stub(model);
  wheel.description += "\n" + usage;
}

void add_submodules(Wheel& wheel, const PackageInput& input) {
  std::string imports;
  for (const ModelFiles& model : input.models) {
    const std::string name = submodule_name(model.name);
    add_module(wheel, model.description, fmt::format("{}/{}", wheel.package, name),
               fmt::format("{}.{}", wheel.package, name));
    imports += fmt::format("from . import {0} as {0}\n", name);
  }
  wheel.files[wheel.package + "/__init__.py"] =
      fmt::format("{}\n\n{}from ._runtime.errors import HardtackError as HardtackError\n",
                  docstring(wheel.summary), imports);
}

}  // namespace

void make_wheel(const PackageInput& input, const std::filesystem::path& out) {
  std::vector<std::string> names;
  for (const ModelFiles& model : input.models) names.push_back(model.name);
  const std::string name = package_name(input.name);
  Wheel wheel{.distribution = name,
              .version = "1.0",
              .summary = fmt::format("{}, compiled by hardtack for {}.", fmt::join(names, ", "),
                                     input.target->name),
              .package = name};
  wheel.description = fmt::format(
      "# {0}\n\n{1}\nIt takes NumPy arrays, and gives a dict of them.\n\n    import {0}\n", name,
      wheel.summary);
  wheel.files[name + "/py.typed"] = "";
  if (input.models.size() == 1) {
    add_module(wheel, input.models[0].description, name + "/__init__", name);
  } else {
    add_submodules(wheel, input);
  }
  write_wheel(std::move(wheel), input, out);
}

}  // namespace hardtack
