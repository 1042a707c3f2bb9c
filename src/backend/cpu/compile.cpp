#include "backend/cpu/compile.h"

#include <algorithm>

#include "backend/cpu/lower.h"
#include "backend/cpu/print_program.h"
#include "backend/cpu/unfold_convolutions.h"
#include "backend/interface.h"
#include "backend/runtime_bundle.h"
#include "ir/check.h"
#include "ir/print.h"
#include "kernel/c_syntax.h"
#include "passes/optimize.h"

namespace hardtack::cpu {
namespace {

Graph optimize_for_cpu(const Graph& graph, const StageObserver& observe) {
  OptimizeOptions options{.keeps_composite = keeps_composite};
  if (observe) {
    options.observe = [&](std::string_view pass, const Graph& result) {
      observe(pass, [&] { return to_string(result); });
    };
  }
  Graph result = unfold_convolutions(optimize(graph, options));
  check(result);
  return result;
}

std::string print_kernels(const Functions& functions) {
  kernel::CWriter out;
  for (const Function& function : functions.all()) {
    std::string title =
        function.origin.empty() ? "A copy of an input or a constant" : to_string(function.origin);
    if (function.launches > 1)
      title += fmt::format("; and {} more like it, named in ht_forward", function.launches - 1);
    out.comment(title);
    out.append(function.text);
    out.blank();
  }
  return out.text();
}

std::string section(std::string_view title) {
  return fmt::format("/* {:=^92} */\n\n", fmt::format(" {} ", title));
}

}  // namespace

struct Compilation::State {
  State(const Model& model, const Target& target, const StageObserver& observe)
      : model(model),
        graph(optimize_for_cpu(model.graph, observe)),
        module(lower(graph, target)),
        workspace(plan::plan_workspace(module.program)) {}

  /// A bound that holds only because sizes are 32-bit numbers is of no use to anyone.
  std::optional<std::int64_t> workspace_bound() const {
    constexpr std::int64_t unbounded = std::numeric_limits<std::int32_t>::max();
    bool bounded = true;
    const plan::WorkspaceSize size =
        plan::measure(module.program, workspace, [&](const Dim& bytes) {
          for (const Dim& symbol : bytes.symbols())
            bounded = bounded && symbol.range().max < unbounded;
          return bytes.range().max;
        });
    return bounded && size.total() < (std::int64_t{1} << 48) ? std::optional(size.total())
                                                             : std::nullopt;
  }

  Interface interface(const std::string& name) const {
    const plan::Program& program = module.program;
    Interface result{
        .model = model,
        .name = name,
        .cpu = std::string(module.target.isa.description),
        .workspace_bytes = workspace_bound(),
        .weights_bytes = module.weights.bytes(),
        .steps = std::count_if(program.steps.begin(), program.steps.end(),
                               [](const plan::Step& step) { return step.as<plan::Launch>(); })};
    for (const Value output : graph.outputs()) {
      result.output_types.push_back(output.type());
      result.data_dependent.push_back(!program.is_known_at_entry(output.shape()));
    }
    return result;
  }

  const Model& model;
  const Graph graph;
  const Module module;
  const plan::Workspace workspace;
};

Compilation::Compilation(const Model& model, const Target& target, const StageObserver& observe)
    : state_(std::make_unique<State>(model, target, observe)) {
  if (!observe) return;
  const State& s = *state_;
  observe("optimized", [&] { return to_string(s.graph); });
  observe("kernels", [&] { return print_kernels(s.module.functions); });
  observe("program", [&] { return print_program(s.module, s.workspace, s.graph.outputs()); });
}

Compilation::~Compilation() = default;

Report Compilation::report() const {
  const Module& module = state_->module;
  const plan::WorkspaceSize size = plan::measure(module.program, state_->workspace,
                                                 [](const Dim& bytes) { return bytes.typical(); });
  Report report{.kernels = std::ssize(module.functions.all()),
                .weights_bytes = module.weights.bytes(),
                .workspace_bytes = size.total(),
                .scratch_bytes = size.scratch,
                .live_bytes = state_->workspace.live_bytes};
  for (const plan::Step& step : module.program.steps) {
    const auto* launch = step.as<plan::Launch>();
    if (launch == nullptr) continue;
    const Function& function = module.functions.all()[launch->function];
    report.steps.push_back({function.name, function.kind, step.origin, launch->result,
                            launch->operations, launch->bytes_moved});
  }
  for (const Value output : state_->graph.outputs()) report.output_types.push_back(output.type());
  return report;
}

void Compilation::write_weights(
    const std::function<void(std::span<const std::byte>)>& write) const {
  state_->module.weights.write(write);
}

std::string Compilation::header(const std::string& name) const {
  return print_header(state_->interface(name));
}

std::string Compilation::source(const std::string& name, const std::string& weights_sha256) const {
  const Module& module = state_->module;
  const Interface interface = state_->interface(name);
  RuntimeBundle runtime(module.target.isa.name);

  std::string text = fmt::format(
      "/* {0}: a model compiled by hardtack. Build it with optimisation, as in `cc -O2 -c {0}.c`.\n"
      " * It needs {0}.h and {0}.c.weights beside it. First comes the runtime that all models "
      "share;\n"
      " * search for \"= Kernels =\" to find this model's own code. */\n"
      "#include \"{0}.h\"\n\n#define {1}\n\n",
      name, module.target.isa.macro);
  text += section("Runtime");
  text += runtime.paste("model/call.h");
  text += runtime.paste("model/kernel.h");
  for (const std::string& header : module.functions.headers()) text += runtime.paste(header);
  const auto on_heap = [](const plan::Buffer& buffer) {
    return buffer.space == plan::Buffer::Space::heap;
  };
  if (std::any_of(module.program.buffers.begin(), module.program.buffers.end(), on_heap)) {
    text += runtime.paste("model/heap.h");
  }

  text += section("Kernels") + "HT_TARGET_BEGIN\n\n" + print_kernels(module.functions) +
          "HT_TARGET_END\n\n";
  text +=
      section("The run") + print_program(module, state_->workspace, state_->graph.outputs()) + "\n";

  text += section("Interface");
  text += fmt::format(
      "#define HT_INPUT_COUNT {}\n#define HT_OUTPUT_COUNT {}\n#define HT_DIM_COUNT {}\n\n",
      state_->model.inputs.size(), state_->model.outputs.size(), module.program.dims.size());
  text += runtime.paste("model/entry.h");
  const std::string weights = name + "_weights";
  text += fmt::format("HT_EMBED_WEIGHTS({});\n\n", weights);
  return text + print_exports(interface, weights, weights_sha256);
}

}  // namespace hardtack::cpu
