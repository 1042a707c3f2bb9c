#include "backend/interface.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "import/pixels/frames.h"
#include "kernel/c_syntax.h"
#include "support/runtime_files.h"
#include "support/text.h"

namespace hardtack {
namespace {

using kernel::CWriter;

/// An input or an output, with all that the interface says of it.
struct PortView {
  const Port& port;
  const TensorType& type;
  bool is_input;
  bool is_data_dependent;
  std::size_t position;
  std::string parameter;
};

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

/// The state that the port is one end of, if any.
const Feedback* state_of(const PortView& view, const Model& model) {
  const auto found = std::ranges::find(model.states, static_cast<int>(view.position),
                                       view.is_input ? &Feedback::input : &Feedback::output);
  return found == model.states.end() ? nullptr : &*found;
}

std::string parameter_of(const PortView& view) {
  return fmt::format("{}{}* {}", view.is_input ? "const " : "", kernel::c_type(view.type.dtype),
                     view.parameter);
}

std::string signature(const std::string& function, const std::vector<std::string>& parameters) {
  std::string line = fmt::format("int {}({})", function, fmt::join(parameters, ", "));
  if (line.size() < 98) return line;
  return fmt::format("int {}(\n    {})", function, fmt::join(parameters, ",\n    "));
}

std::string run_signature(const Interface& interface) {
  std::vector<std::string> parameters = {"void* workspace"};
  for (const PortView& view : ports_of(interface)) parameters.push_back(parameter_of(view));
  return signature(interface.name + "_run", parameters);
}

std::string step_signature(const Interface& interface) {
  std::vector<std::string> parameters = {"void* workspace", interface.name + "_state* state"};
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

std::string describe_kind(PortKind kind) {
  if (kind == PortKind::shapes) return ", an array of hardtack_shape";
  return is_packed(kind) ? fmt::format(", all elements of this {}", name_of(kind)) : "";
}

std::string port_flags(const PortView& view) {
  std::vector<std::string_view> flags;
  if (view.is_data_dependent) flags.emplace_back("HARDTACK_DATA_DEPENDENT");
  if (is_sequence(view.port.kind)) flags.emplace_back("HARDTACK_SEQUENCE");
  if (is_optional(view.port.kind)) flags.emplace_back("HARDTACK_OPTIONAL");
  if (view.port.kind == PortKind::shapes) flags.emplace_back("HARDTACK_SHAPES");
  return flags.empty() ? "0" : fmt::format("{}", fmt::join(flags, " | "));
}

void describe_ports(const Interface& interface, CWriter& out) {
  for (const PortView& view : ports_of(interface)) {
    out.line(" * {}[{}]  {}  {} {}{}{}", view.is_input ? "inputs" : "outputs", view.position,
             c_comment_text('"' + view.port.name + '"'), view.type.dtype,
             c_comment_text(to_string(view.type.shape)), describe_kind(view.port.kind),
             view.is_data_dependent ? ", comes back in the workspace" : "");
    const std::string format = view.is_input ? frame_format(interface.model, view.port.name) : "";
    if (format.empty()) continue;
    out.line(" *   A frame of {}, from 0 to 255, with no gaps between rows. The model does this:",
             format);
    out.line(" *   {}", frame_preprocessing(interface.model, view.port.name));
  }
  if (!interface.model.states.empty()) out.line(" *");
  for (const Feedback& state : interface.model.states) {
    out.line(" * outputs[{}] is the next call's inputs[{}], which starts as zeros {}", state.output,
             state.input, c_comment_text(to_string(state.reset_shape)));
    if (const auto axis = interface.growing_axes.find(state.output);
        axis != interface.growing_axes.end())
      out.line(" *   It can grow in place along axis {}: see state_room below.", axis->second);
  }
  int dims = 0;
  for (const PortView& view : ports_of(interface)) {
    for (int axis = 0; view.is_input && axis < view.type.rank(); ++axis) {
      const Dim& size = view.type.shape[axis];
      if (size.is_constant()) continue;
      if (dims == 0) out.line(" *");
      out.line(" * dims[{}]  {}: axis {} of inputs[{}], from {} to {}", dims++,
               c_comment_text(to_string(size)), axis, view.position, size.range().min,
               size.range().max);
    }
  }
}

void declare_stream(const Interface& interface, CWriter& out) {
  const std::vector<PortView> ports = ports_of(interface);
  out.comment(
      "What a stream carries. A step reads the copies at `current`, and writes the others.");
  out.open("typedef struct {}_state", interface.name);
  for (const Feedback& state : interface.model.states) {
    const PortView& view = ports[state.input];
    out.line("{} {}[2][{}];", kernel::c_type(view.type.dtype), view.parameter,
             std::max<std::int64_t>(element_count(view.type.shape).value(), 1));
  }
  out.line("int current;");
  out.close(fmt::format(" {}_state;", interface.name));
  out.blank();
  out.comment("Starts a stream anew. A state that is all zeros is reset too.");
  out.line("void {0}_reset({0}_state* state);", interface.name);
  out.blank();
  out.comment(
      "Runs one step, and returns a hardtack_status. If it fails, the state stays as it was.");
  out.line("{};", step_signature(interface));
  out.blank();
}

void declare_functions(const Interface& interface, CWriter& out) {
  const std::string& name = interface.name;
  if (interface.workspace_bytes) {
    out.comment("A workspace of this size, aligned to 64, serves any run on one thread.");
    out.line("#define {}_WORKSPACE_BYTES {}", upper_case(name), *interface.workspace_bytes);
    if (name != upper_case(name))
      out.line("#define {}_WORKSPACE_BYTES {}_WORKSPACE_BYTES", name, upper_case(name));
    out.blank();
  }
  if (interface.is_fixed()) {
    out.comment("Runs the model on the calling thread, and returns a hardtack_status.");
    out.line("{};", run_signature(interface));
    out.blank();
  }
  if (interface.has_fixed_state()) declare_stream(interface, out);
  out.comment("The general call. It returns a hardtack_status; `result` may be null.");
  out.line("{};", invoke_signature(name));
  out.blank();
  out.comment(
      "Sets the rank, shape and bytes of each output, for these sizes of the dynamic axes.");
  out.line("int {}_output_shapes(const int64_t* dims, hardtack_tensor* outputs);", name);
  out.blank();
  out.comment("The workspace for these sizes, or 0 if the model cannot run at them.");
  out.line("size_t {}_workspace_bytes(const int64_t* dims, int threads);", name);
  out.blank();
  out.comment("All of the above as one table.");
  out.line("const hardtack_model* {}_describe(void);", name);
}

/// Defines an array and gives its name, or gives NULL: C has no empty arrays.
std::string define_array(std::string_view type, const std::string& name,
                         const std::vector<std::string>& rows, CWriter& out) {
  if (rows.empty()) return "NULL";
  out.open("static {} {}[] =", type, name);
  for (const std::string& row : rows) out.line("{},", row);
  out.close(";");
  return name;
}

/// Gives a pointer to it.
std::string define_port(const PortView& view, int& dims, CWriter& out) {
  const std::string name =
      fmt::format("ht_{}{}", view.is_input ? "input" : "output", view.position);
  std::vector<std::string> rows;
  for (int axis = 0; axis < view.type.rank(); ++axis) {
    const Dim& size = view.type.shape[axis];
    rows.push_back(size.is_constant()
                       ? fmt::format("{{{}, -1, \"\"}}", size)
                       : fmt::format("{{HARDTACK_DYNAMIC, {}, {}}}", view.is_input ? dims++ : -1,
                                     c_string_literal(view.port.labels.at(axis))));
  }
  const std::string axes = define_array("const hardtack_axis", name + "_axes", rows, out);
  out.open("static const hardtack_port {} =", name);
  out.line("sizeof(hardtack_port), {}, HARDTACK_{}, {}, {}, {},", c_string_literal(view.port.name),
           upper_case(to_string(view.type.dtype)), view.type.rank(), axes, port_flags(view));
  out.close(";");
  return "&" + name;
}

std::string define_metadata(const std::string& name, const Metadata& metadata, CWriter& out) {
  std::vector<std::string> rows;
  for (const auto& [key, value] : metadata) {
    rows.push_back(fmt::format("{{{}, {}}}", c_string_literal(key), c_string_literal(value)));
  }
  return define_array("const hardtack_metadata", name, rows, out);
}

std::string define_states(const Model& model, CWriter& out) {
  const std::vector<Dim> dims = input_symbols(model.graph);
  std::vector<std::string> rows;
  for (const Feedback& state : model.states) {
    std::vector<std::string> axes;
    for (const Dim& size : state.reset_shape) {
      axes.push_back(size.is_constant()
                         ? fmt::format("{{{}, -1, \"\"}}", size)
                         : fmt::format("{{HARDTACK_DYNAMIC, {}, \"\"}}",
                                       std::ranges::find(dims, size) - dims.begin()));
    }
    const std::string name = fmt::format("ht_input{}_reset_axes", state.input);
    rows.push_back(fmt::format("{{{}, {}, {}}}", state.output, state.input,
                               define_array("const hardtack_axis", name, axes, out)));
  }
  return define_array("const hardtack_feedback", "ht_states", rows, out);
}

std::string define_growing_axes(const Interface& interface, CWriter& out) {
  if (interface.growing_axes.empty()) return "NULL";
  std::vector<std::string> rows;
  for (const Feedback& state : interface.model.states) {
    const auto axis = interface.growing_axes.find(state.output);
    rows.push_back(std::to_string(axis == interface.growing_axes.end() ? -1 : axis->second));
  }
  return define_array("const int32_t", "ht_growing_axes", rows, out);
}

void define_table(const Interface& interface, const std::string& weights,
                  const std::string& weights_sha256, CWriter& out) {
  const Model& model = interface.model;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  int dim_count = 0;
  for (const PortView& view : ports_of(interface)) {
    (view.is_input ? inputs : outputs).push_back(define_port(view, dim_count, out));
  }
  std::vector<std::string> dims;
  for (const Dim& dim : input_symbols(model.graph)) {
    dims.push_back(fmt::format("{{{}, {}, {}}}", dim.range().min, dim.typical(), dim.range().max));
  }
  const std::pair<std::string_view, std::string> fields[] = {
      {"size", "sizeof(hardtack_model)"},
      {"name", c_string_literal(interface.name)},
      {"model_sha256", c_string_literal(model.sha256)},
      {"cpu", c_string_literal(interface.cpu)},
      {"input_count", std::to_string(inputs.size())},
      {"output_count", std::to_string(outputs.size())},
      {"dim_count", std::to_string(dims.size())},
      {"step_count", std::to_string(interface.steps)},
      {"property_count", std::to_string(model.properties.size())},
      {"metadata_count", std::to_string(model.metadata.size())},
      {"inputs", define_array("const hardtack_port* const", "ht_inputs", inputs, out)},
      {"outputs", define_array("const hardtack_port* const", "ht_outputs", outputs, out)},
      {"dims", define_array("const hardtack_dim", "ht_dims", dims, out)},
      {"properties", define_metadata("ht_properties", model.properties, out)},
      {"metadata", define_metadata("ht_metadata", model.metadata, out)},
      {"weights", weights},
      {"weights_bytes", std::to_string(interface.weights_bytes)},
      {"weights_sha256", c_string_literal(weights_sha256)},
      {"invoke", "ht_invoke"},
      {"output_shapes", "ht_output_shapes"},
      {"workspace_bytes", "ht_workspace_bytes"},
      {"state_count", std::to_string(model.states.size())},
      {"states", define_states(model, out)},
      {"growing_axes", define_growing_axes(interface, out)},
  };
  out.blank();
  out.open("static const hardtack_model ht_model =");
  for (const auto& [field, value] : fields) out.line(".{} = {},", field, value);
  out.close(";");
}

std::vector<std::string> step_body(const Interface& interface) {
  const std::vector<PortView> ports = ports_of(interface);
  std::vector<std::string> pointers;
  for (const PortView& view : ports) {
    const Feedback* state = state_of(view, interface.model);
    pointers.push_back(state == nullptr
                           ? view.parameter
                           : fmt::format("state->{}[{}]", ports[state->input].parameter,
                                         view.is_input ? "!next" : "next"));
  }
  return {"if (state == NULL) return HARDTACK_BAD_ARGUMENT;",
          "const int next = !state->current;",
          fmt::format("const void* const data[] = {{{}}};", fmt::join(pointers, ", ")),
          fmt::format("HT_TRY(ht_run_fixed(NULL, workspace, {}_WORKSPACE_BYTES, data));",
                      upper_case(interface.name)),
          "state->current = next;",
          "return HARDTACK_OK;"};
}

}  // namespace

bool Interface::is_fixed() const {
  return workspace_bytes && input_symbols(model.graph).empty() &&
         std::count(data_dependent.begin(), data_dependent.end(), true) == 0;
}

bool Interface::has_fixed_state() const {
  const auto keeps_its_type = [&](const Feedback& state) {
    return output_types[state.output] == model.graph.inputs()[state.input].type();
  };
  return is_fixed() && !model.states.empty() && std::ranges::all_of(model.states, keeps_its_type);
}

std::string print_header(const Interface& interface) {
  CWriter out;
  out.line("/* {}: a model compiled by hardtack, for {}.", interface.name, interface.cpu);
  out.line(" *");
  describe_ports(interface, out);
  out.line(" *");
  out.line(
      " * Tensors are dense and row-major. Outputs overlap neither inputs nor the workspace. Runs");
  out.line(" * with different workspaces may go on at once. */");
  out.line("#ifndef HARDTACK_MODEL_{}_H", interface.name);
  out.line("#define HARDTACK_MODEL_{}_H", interface.name);
  out.blank();
  out.append(runtime_file("hardtack.h"));
  out.append("\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n");
  declare_functions(interface, out);
  out.append("\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n");
  return out.text();
}

std::string print_exports(const Interface& interface, const std::string& weights,
                          const std::string& weights_sha256) {
  const std::string& name = interface.name;
  CWriter out;
  define_table(interface, weights, weights_sha256, out);
  const auto define = [&out](const std::string& signature, const std::vector<std::string>& lines) {
    out.blank();
    out.open("HT_EXPORT {}", signature);
    for (const std::string& line : lines) out.line("{}", line);
    out.close();
  };
  define(invoke_signature(name), {"return ht_invoke(context, inputs, outputs, result);"});
  define(fmt::format("int {}_output_shapes(const int64_t* dims, hardtack_tensor* outputs)", name),
         {"return ht_output_shapes(dims, outputs);"});
  define(fmt::format("size_t {}_workspace_bytes(const int64_t* dims, int threads)", name),
         {"return ht_workspace_bytes(dims, threads);"});
  define(fmt::format("const hardtack_model* {}_describe(void)", name), {"return &ht_model;"});
  if (interface.is_fixed()) {
    std::vector<std::string> pointers;
    for (const PortView& view : ports_of(interface)) pointers.push_back(view.parameter);
    define(run_signature(interface),
           {fmt::format("const void* const data[] = {{{}}};", fmt::join(pointers, ", ")),
            fmt::format("return ht_run_fixed(NULL, workspace, {}_WORKSPACE_BYTES, data);",
                        upper_case(name))});
  }
  if (interface.has_fixed_state()) {
    define(fmt::format("void {0}_reset({0}_state* state)", name),
           {"for (size_t i = 0; i < sizeof *state; ++i) ((unsigned char*)state)[i] = 0;"});
    define(step_signature(interface), step_body(interface));
  }
  return out.text();
}

}  // namespace hardtack
