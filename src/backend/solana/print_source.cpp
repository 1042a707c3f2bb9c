#include "backend/solana/print_source.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "backend/c_names.h"
#include "backend/runtime_bundle.h"
#include "kernel/c_writer.h"
#include "support/text.h"

namespace hardtack::solana {
namespace {

using kernel::CWriter;
using lowering::Function;

std::string action_name(const Function& function) { return "HT_" + upper_case(function.name); }

std::string print_place(const Place& place) {
  switch (place.area) {
    case Place::Area::inputs: return fmt::format("HT_INPUTS({})", place.offset);
    case Place::Area::outputs: return fmt::format("HT_OUTPUTS({})", place.offset);
    case Place::Area::workspace: return fmt::format("HT_WORKSPACE({})", place.offset);
    case Place::Area::seed: return "HT_SEED";
    case Place::Area::weights: return fmt::format("HT_WEIGHTS({}, {})", place.part, place.offset);
  }
  HT_UNREACHABLE();
}

std::string print_action(const Module& module, const Step& step, const Row& row) {
  switch (step.kind) {
    case Step::Kind::launch: return action_name(module.functions.all()[row.function]);
    case Step::Kind::check: return "HT_CHECK";
    case Step::Kind::jump_unless: return "HT_JUMP_UNLESS";
    case Step::Kind::jump: return "HT_JUMP";
  }
  HT_UNREACHABLE();
}

void print_sizes(const StepTable& table, CWriter& out) {
  const Layout& layout = table.layout;
  std::size_t most_arrays = 1;
  for (const Row& row : table.rows) most_arrays = std::max(most_arrays, row.places.size());
  out.line("#define HT_INPUTS_BYTES {}", layout.inputs.bytes);
  out.line("#define HT_OUTPUTS_BYTES {}", layout.outputs.bytes);
  out.line("#define HT_WORKSPACE_BYTES {}", layout.workspace_bytes);
  out.line("#define HT_STEPS {}", table.steps.size());
  out.line("#define HT_MOST_ARRAYS {}", most_arrays);
  out.line("#define HT_WEIGHTS_PARTS {}", layout.weights_parts.size());
  out.line("static const uint32_t ht_weights_bytes[] __attribute__((unused)) = {{{}}};",
           fmt::join(layout.weights_parts, ", "));
}

/// A switch, since the meter cannot follow a call through a pointer.
void print_dispatch(const Module& module, CWriter& out) {
  if (!module.functions.all().empty()) {
    out.open("enum");
    for (const Function& function : module.functions.all()) {
      const bool is_first = &function == module.functions.all().data();
      out.line("{}{},", action_name(function), is_first ? " = HT_FIRST_KERNEL" : "");
    }
    out.close(";");
    out.blank();
  }
  out.open(
      "HT_INLINE void ht_call_kernel(int action, uint8_t* const* arrays, ht_index begin, ht_index "
      "end)");
  out.open("switch (action)");
  for (const Function& function : module.functions.all())
    out.line("case {}: {}(arrays, begin, end); break;", action_name(function), function.name);
  out.line("default: (void)arrays, (void)begin, (void)end;");
  out.close();
  out.close();
}

}  // namespace

std::string print_kernels(const Module& module) {
  CWriter out;
  for (const Function& function : module.functions.all()) {
    out.comment(function.origin.empty() ? "A copy of an input or a constant"
                                        : to_string(function.origin));
    out.open("HT_SHARED void {}(uint8_t* const* arrays, ht_index begin, ht_index end)",
             function.name);
    out.append(function.text);
    out.close();
    out.blank();
  }
  return out.text();
}

std::string print_steps(const Module& module, const StepTable& table) {
  CWriter out;
  print_sizes(table, out);
  out.blank();
  print_dispatch(module, out);
  out.blank();

  CWriter steps(1);
  CWriter places(1);
  std::size_t first_place = 0;
  for (std::size_t i = 0; i < table.steps.size(); ++i) {
    const Step& step = table.steps[i];
    const Row& row = table.rows[i];
    steps.comment(fmt::format("{}: {}", i, to_string(step.origin)));
    steps.line("{{{}, {}, {}, {}}},", print_action(module, step, row), row.places.size(),
               first_place, step.kind == Step::Kind::launch ? step.tiles : step.target);
    first_place += row.places.size();
    std::vector<std::string> texts;
    texts.reserve(row.places.size());
    for (const Place& place : row.places) texts.push_back(print_place(place));
    if (!texts.empty()) places.line("/* {} */ {},", i, fmt::join(texts, ", "));
  }
  // C has no empty arrays.
  out.open("static const ht_step ht_steps[] =");
  out.append(table.steps.empty() ? "  {0, 0, 0, 0},\n" : steps.text());
  out.close(";");
  out.blank();
  out.open("static const ht_place ht_places[] =");
  out.append(first_place == 0 ? "  0,\n" : places.text());
  out.close(";");
  return out.text();
}

std::string print_source(const std::string& name, const Module& module, const StepTable& table) {
  RuntimeBundle runtime;
  std::string text = fmt::format(
      "/* {}: a model compiled by hardtack for Solana. It uses only integers, so it gives the "
      "same\n"
      " * bits on chain and on any processor. Search for \"= Kernels =\" to find its own code. "
      "*/\n\n",
      name);
  text += section_comment("Runtime") + runtime.paste("solana/step_table.h");
  for (const std::string& header : module.functions.headers()) text += runtime.paste(header);
  text += section_comment("Kernels") + print_kernels(module);
  text += section_comment("Steps") + print_steps(module, table) + "\n";
  return text + runtime.paste("solana/steps.h");
}

}  // namespace hardtack::solana
