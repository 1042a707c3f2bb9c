#include "backend/cuda/print_source.h"

#include <fmt/format.h>

#include <algorithm>

#include "backend/c_names.h"
#include "backend/cuda/print_program.h"
#include "backend/cuda/save_launches.h"
#include "backend/lowering/program_printer.h"
#include "backend/runtime_bundle.h"

namespace hardtack::cuda {
namespace {

using Space = plan::Buffer::Space;

bool uses(const plan::Program& program, Space space) {
  const auto is_there = [&](plan::BufferId id) { return program.buffers[id].space == space; };
  return std::ranges::any_of(program.steps, [&](const plan::Step& step) {
    return std::ranges::any_of(plan::buffers_of(step), is_there);
  });
}

std::string print_runtime(const lowering::Planned& planned, RuntimeBundle& runtime) {
  const plan::Program& program = planned.module.program;
  std::string text = runtime.paste("cuda/call.h");
  if (std::ranges::any_of(program.steps, lowering::checked_flag))
    text += runtime.paste("cuda/checks.h");
  if (uses(program, Space::heap)) text += runtime.paste("model/heap.h");
  for (const std::string& header : planned.functions.headers()) text += runtime.paste(header);
  return text;
}

}  // namespace

std::string print_source(const lowering::Planned& planned, const Interface& interface,
                         const std::string& weights_sha256) {
  const plan::Program& program = planned.module.program;
  RuntimeBundle runtime;
  std::string text = fmt::format(
      "/* {0}: a model compiled by hardtack. Build it as in\n"
      " *     nvcc -O2 -fmad=false -arch=sm_87 -c {0}.cu\n"
      " * It needs {0}.h and {0}.cu.weights beside it. First comes the runtime that all models\n"
      " * share; search for \"= Kernels =\" to find this model's own code. */\n"
      "#include \"{0}.h\"\n\n",
      interface.name);
  text += section_comment("Runtime") + print_runtime(planned, runtime);
  text += section_comment("Kernels") + planned.functions.print();
  text += section_comment("The run") + print_program(planned) + "\n";

  text += section_comment("Interface") + lowering::print_entry_macros(program, interface);
  // A replayed graph would leave the heap as it is, and hand over no output that lies there.
  if (std::ranges::any_of(program.steps, waits) || uses(program, Space::heap))
    text += "#define HT_WAITS\n\n";
  if (uses(program, Space::seed)) text += "#define HT_SEEDED\n\n";
  text += runtime.paste("cuda/entry.h");
  const std::string weights = interface.name + "_weights";
  text += fmt::format("HT_EMBED_WEIGHTS({});\n\n", weights);
  return text + print_exports(interface, weights, weights_sha256);
}

}  // namespace hardtack::cuda
