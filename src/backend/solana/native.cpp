#include "backend/solana/native.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "backend/c_names.h"
#include "backend/runtime_bundle.h"
#include "kernel/c_writer.h"
#include "plan/workspace.h"
#include "support/rounding.h"
#include "support/text.h"

namespace hardtack::solana {
namespace {

std::int64_t padded(std::int64_t bytes) { return round_up(bytes, plan::alignment); }

/// The caller's workspace holds the three areas.
struct NativeAreas {
  explicit NativeAreas(const Layout& layout)
      : inputs(padded(layout.workspace_bytes)),
        outputs(inputs + padded(layout.inputs.bytes)),
        end(outputs + padded(std::max<std::int64_t>(layout.outputs.bytes, 1))) {}

  std::int64_t inputs;
  std::int64_t outputs;
  std::int64_t end;
};

/// What runtime/solana/native.h asks for.
std::string print_tables(const Compilation& compilation) {
  const Layout& layout = compilation.layout();
  const NativeAreas areas(layout);
  std::vector<std::int64_t> offsets = layout.inputs.offsets;
  offsets.insert(offsets.end(), layout.outputs.offsets.begin(), layout.outputs.offsets.end());

  kernel::CWriter out;
  out.line("#define HT_INPUT_COUNT {}", layout.inputs.offsets.size());
  out.line("#define HT_OUTPUT_COUNT {}", layout.outputs.offsets.size());
  out.line("#define HT_DIM_COUNT 0");
  out.line("#define HT_INPUTS_START {}", areas.inputs);
  out.line("#define HT_OUTPUTS_START {}", areas.outputs);
  out.line("#define HT_AREAS_END {}", areas.end);
  out.line("static const ht_index ht_port_offsets[] = {{{}}};", fmt::join(offsets, ", "));
  out.blank();
  out.open("static const char* ht_message_of(uint32_t step)");
  out.open("switch (step)");
  const std::vector<Step>& steps = compilation.steps();
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (steps[i].kind == Step::Kind::check)
      out.line("case {}: return {};", i, c_string_literal(steps[i].message));
  }
  out.line("default: return \"\";");
  out.close();
  out.close();
  out.blank();
  return out.text();
}

std::string paste_entry_points() {
  RuntimeBundle runtime;
  runtime.paste("solana/model.h");  // The model's C has it.
  return runtime.paste("solana/native.h");
}

}  // namespace

Footprint NativeModel::footprint() const {
  const Layout& layout = compilation_.layout();
  const RunMemory run = {layout.workspace_bytes, layout.inputs.bytes, layout.outputs.bytes};
  return {.weights = report().weights_bytes, .least = run, .typical = run, .most = run};
}

void NativeModel::write_weights(
    const std::function<void(std::span<const std::byte>)>& write) const {
  compilation_.write_weights(write);
}

std::string NativeModel::header(const std::string& name) const {
  return print_header(interface(name));
}

std::string NativeModel::source(const std::string& name, const std::string& weights_sha256) const {
  const std::string weights = name + "_weights";
  std::string text = compilation_.source(name);
  text += section_comment("Interface, off chain");
  text += fmt::format("#include \"{}.h\"\n\n", name);
  text += print_tables(compilation_) + paste_entry_points();
  text += fmt::format("HT_EMBED_WEIGHTS({});\n\n", weights);
  return text + print_exports(interface(name), weights, weights_sha256);
}

Interface NativeModel::interface(const std::string& name) const {
  const Report planned = report();
  return {.model = model_,
          .name = name,
          .cpu = "any little-endian processor",
          .output_types = planned.output_types,
          .data_dependent = std::vector<bool>(planned.output_types.size()),
          .workspace_bytes = NativeAreas(compilation_.layout()).end,
          .weights_bytes = planned.weights_bytes};
}

}  // namespace hardtack::solana
