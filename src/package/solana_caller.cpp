#include "package/solana_caller.h"

#include <fmt/format.h>

#include "backend/runtime_bundle.h"
#include "support/text.h"

namespace hardtack {
namespace {

std::string list_ports(std::span<const ManifestPort> ports, const solana::PortArea& area) {
  std::string text;
  for (std::size_t i = 0; i < ports.size(); ++i) {
    text += fmt::format(" *   at byte {}: \"{}\", {}{}\n", area.offsets[i],
                        c_comment_text(ports[i].name), ports[i].dtype,
                        to_string(fixed_shape(ports[i])));
  }
  return text;
}

}  // namespace

std::string print_caller_header(const SolanaInterface& program) {
  const solana::EntryPoint& entry = program.entry;
  const solana::Layout& layout = entry.layout;
  const char* way = !entry.has_call ? "ht_finished_run() reads its result."
                    : entry.has_runs
                        ? "ht_call_program() runs it, and ht_finished_run() reads a run."
                        : "ht_call_program() runs it.";
  return fmt::format(
      "/* For on-chain programs that use the model {name}. {way}\n"
      " *\n"
      " * Inputs:\n{inputs}"
      " * Outputs:\n{outputs}"
      " */\n"
      "#ifndef {NAME}_CALLER_H\n"
      "#define {NAME}_CALLER_H\n\n"
      "{runtime}"
      "#define {NAME}_INPUTS_BYTES {inputs_bytes}\n"
      "#define {NAME}_OUTPUTS_BYTES {outputs_bytes}\n\n"
      "static const ht_program_facts {name}_facts = {{\n"
      "    {build:#x}ULL, {NAME}_INPUTS_BYTES, {NAME}_OUTPUTS_BYTES, {accounts}}};\n\n"
      "#endif\n",
      fmt::arg("name", program.name), fmt::arg("NAME", upper_case(program.name)),
      fmt::arg("way", way), fmt::arg("inputs", list_ports(program.inputs, layout.inputs)),
      fmt::arg("outputs", list_ports(program.outputs, layout.outputs)),
      fmt::arg("runtime", RuntimeBundle().paste("solana/program/caller.h")),
      fmt::arg("inputs_bytes", layout.inputs.bytes),
      fmt::arg("outputs_bytes", layout.outputs.bytes), fmt::arg("build", entry.build),
      fmt::arg("accounts", entry.weights_accounts()));
}

}  // namespace hardtack
