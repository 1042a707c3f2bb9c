#include "backend/signatures.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "kernel/c_syntax.h"
#include "support/text.h"

namespace hardtack {
namespace {

std::string parameter_of(const PortView& view) {
  return fmt::format("{}{}* {}", view.is_input ? "const " : "", kernel::c_type(view.type.dtype),
                     view.parameter);
}

std::string signature(const std::string& function, const std::vector<std::string>& parameters) {
  std::string line = fmt::format("int {}({})", function, fmt::join(parameters, ", "));
  if (line.size() < 98) return line;
  return fmt::format("int {}(\n    {})", function, fmt::join(parameters, ",\n    "));
}

/// What NAME_run and NAME_step begin with.
std::vector<std::string> context_parameters(const Interface& interface) {
  if (interface.on_gpu) return {"hardtack_handle* handle", "void* stream", "void* workspace"};
  return {"void* workspace"};
}

}  // namespace

std::vector<PortView> ports_of(const Interface& interface) {
  const Model& model = interface.model;
  std::vector<PortView> ports;
  for (std::size_t i = 0; i < model.inputs.size(); ++i) {
    ports.push_back({model.inputs[i], model.graph.inputs()[i].type(), true, false, i});
  }
  for (std::size_t i = 0; i < model.outputs.size(); ++i) {
    ports.push_back(
        {model.outputs[i], interface.output_types[i], false, interface.data_dependent[i], i});
  }
  // The prefix keeps a model's names apart from every macro and function.
  std::set<std::string> taken;
  for (PortView& view : ports) {
    view.parameter = (view.is_input ? "in_" : "out_") + c_identifier(view.port.name.substr(0, 40));
    while (!taken.insert(view.parameter).second)
      view.parameter += fmt::format("_{}", view.position);
  }
  return ports;
}

const Feedback* state_of(const PortView& view, const Model& model) {
  const auto found = std::ranges::find(model.states, static_cast<int>(view.position),
                                       view.is_input ? &Feedback::input : &Feedback::output);
  return found == model.states.end() ? nullptr : &*found;
}

std::string run_signature(const Interface& interface) {
  std::vector<std::string> parameters = context_parameters(interface);
  for (const PortView& view : ports_of(interface)) parameters.push_back(parameter_of(view));
  return signature(interface.name + "_run", parameters);
}

std::string step_signature(const Interface& interface) {
  std::vector<std::string> parameters = context_parameters(interface);
  parameters.push_back(interface.name + "_state* state");
  for (const PortView& view : ports_of(interface)) {
    if (state_of(view, interface.model) == nullptr) parameters.push_back(parameter_of(view));
  }
  return signature(interface.name + "_step", parameters);
}

std::string invoke_signature(const std::string& name) {
  return fmt::format(
      "int {}_invoke(const hardtack_context* context, const hardtack_tensor* inputs,\n"
      "    hardtack_tensor* outputs, hardtack_result* result)",
      name);
}

std::string create_signature(const std::string& name) {
  return signature(name + "_create", {"const hardtack_handle_options* options",
                                      "hardtack_handle** handle", "hardtack_result* result"});
}

std::string destroy_signature(const std::string& name) {
  return fmt::format("void {}_destroy(hardtack_handle* handle)", name);
}

std::string finish_signature(const std::string& name) {
  return signature(name + "_finish",
                   {"const hardtack_context* context", "hardtack_result* result"});
}

}  // namespace hardtack
