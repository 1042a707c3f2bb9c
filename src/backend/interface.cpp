#include "backend/interface.h"

#include <fmt/format.h>

#include <algorithm>

#include "backend/signatures.h"
#include "ir/frame_properties.h"
#include "kernel/c_syntax.h"
#include "kernel/c_writer.h"
#include "support/runtime_files.h"
#include "support/text.h"

namespace hardtack {
namespace {

using kernel::CWriter;

std::string describe_kind(PortKind kind) {
  if (kind == PortKind::shapes) return ", an array of hardtack_shape";
  return is_packed(kind) ? fmt::format(", all elements of this {}", name_of(kind)) : "";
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

void declare_handle(const std::string& name, CWriter& out) {
  out.comment(
      "Puts the model on the calling thread's current GPU, and returns a hardtack_status. "
      "`options` and `result` may be null.");
  out.line("{};", create_signature(name));
  out.blank();
  out.comment("Waits for the handle's runs, and frees it. It may be null.");
  out.line("{};", destroy_signature(name));
  out.blank();
  out.comment(
      "Waits for the context's stream and the handle's runs, and reports bad data that they met.");
  out.line("{};", finish_signature(name));
  out.blank();
}

void declare_functions(const Interface& interface, CWriter& out) {
  const std::string& name = interface.name;
  if (interface.on_gpu) declare_handle(name, out);
  if (interface.workspace_bytes) {
    out.comment(fmt::format("A workspace of this size, aligned to 64, serves any run{}.",
                            interface.on_gpu ? "" : " on one thread"));
    out.line("#define {}_WORKSPACE_BYTES {}", upper_case(name), *interface.workspace_bytes);
    if (name != upper_case(name))
      out.line("#define {}_WORKSPACE_BYTES {}_WORKSPACE_BYTES", name, upper_case(name));
    out.blank();
  }
  if (interface.is_fixed()) {
    out.comment(interface.on_gpu
                    ? "Runs the model on a cudaStream_t, and returns a hardtack_status. A null "
                      "workspace is the handle's own."
                    : "Runs the model on the calling thread, and returns a hardtack_status.");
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
  out.line(" * with different {}workspaces may go on at once. */",
           interface.on_gpu ? "handles and " : "");
  out.line("#ifndef HARDTACK_MODEL_{}_H", interface.name);
  out.line("#define HARDTACK_MODEL_{}_H", interface.name);
  out.blank();
  out.append(runtime_file("hardtack.h"));
  out.append("\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n");
  declare_functions(interface, out);
  out.append("\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n");
  return out.text();
}

}  // namespace hardtack
