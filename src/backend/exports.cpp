// The model's table, and the functions that NAME.h declares.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "backend/interface.h"
#include "backend/signatures.h"
#include "kernel/c_writer.h"
#include "support/text.h"

namespace hardtack {
namespace {

using kernel::CWriter;

std::string port_flags(const PortView& view) {
  std::vector<std::string_view> flags;
  if (view.is_data_dependent) flags.emplace_back("HARDTACK_DATA_DEPENDENT");
  if (is_sequence(view.port.kind)) flags.emplace_back("HARDTACK_SEQUENCE");
  if (is_optional(view.port.kind)) flags.emplace_back("HARDTACK_OPTIONAL");
  if (view.port.kind == PortKind::shapes) flags.emplace_back("HARDTACK_SHAPES");
  return flags.empty() ? "0" : fmt::format("{}", fmt::join(flags, " | "));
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
      {"weights", fmt::format("HT_OWN_WEIGHTS({})", weights)},
      {"weights_bytes", std::to_string(interface.weights_bytes)},
      {"weights_sha256", c_string_literal(weights_sha256)},
      {"invoke", "ht_invoke"},
      {"output_shapes", "ht_output_shapes"},
      {"workspace_bytes", "ht_workspace_bytes"},
      {"state_count", std::to_string(model.states.size())},
      {"states", define_states(model, out)},
      {"growing_axes", define_growing_axes(interface, out)},
      {"create", interface.on_gpu ? "ht_create" : "NULL"},
      {"destroy", interface.on_gpu ? "ht_destroy" : "NULL"},
      {"finish", interface.on_gpu ? "ht_finish" : "NULL"},
  };
  out.blank();
  if (interface.on_gpu) {
    // C++14 has neither designated initialisers nor a way to declare a static object ahead.
    out.line("namespace {{");
    out.open("const hardtack_model ht_model =");
    for (const auto& [field, value] : fields) out.line("/* {} */ {},", field, value);
    out.close(";");
    out.line("}}");
  } else {
    out.open("static const hardtack_model ht_model =");
    for (const auto& [field, value] : fields) out.line(".{} = {},", field, value);
    out.close(";");
  }
}

std::string call_fixed(const Interface& interface) {
  return fmt::format("ht_run_fixed({}, workspace, {}_WORKSPACE_BYTES, data)",
                     interface.on_gpu ? "handle, stream" : "NULL", upper_case(interface.name));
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
          fmt::format("HT_TRY({});", call_fixed(interface)),
          "state->current = next;",
          "return HARDTACK_OK;"};
}

}  // namespace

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
  if (interface.on_gpu) {
    define(create_signature(name), {"return ht_create(options, handle, result);"});
    define(destroy_signature(name), {"ht_destroy(handle);"});
    define(finish_signature(name), {"return ht_finish(context, result);"});
  }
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
            fmt::format("return {};", call_fixed(interface))});
  }
  if (interface.has_fixed_state()) {
    define(fmt::format("void {0}_reset({0}_state* state)", name),
           {"for (size_t i = 0; i < sizeof *state; ++i) ((unsigned char*)state)[i] = 0;"});
    define(step_signature(interface), step_body(interface));
  }
  return out.text();
}

}  // namespace hardtack
