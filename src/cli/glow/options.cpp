#include "cli/glow/options.h"

#include <algorithm>
#include <cstdint>

#include "support/error.h"
#include "support/progress.h"
#include "support/text.h"

namespace hardtack::cli {
namespace {

enum class Treatment : std::uint8_t { used, ignored, warned_of, refused };

struct Option {
  std::string_view name;
  std::string_view value;  ///< For the help. Empty for a switch.
  Treatment treatment = Treatment::used;
  std::string_view text;  ///< What it does, what happens instead, or the cure.
};

using enum Treatment;

constexpr std::string_view no_graph = "`hardtack inspect MODEL --ir STAGE` prints the graph";
constexpr std::string_view no_hooks = "`hardtack bench --layers` times each step";
constexpr std::string_view own_compiler = "-cc chooses the C compiler";

constexpr Option options[] = {
    {"model", "FILE", used, "The ONNX model"},
    {"emit-bundle", "DIR", used, "Where to write NAME.o, NAME.h and the weights"},
    {"backend", "CPU", used, "The only one"},
    {"network-name", "NAME", used, "Of the files, macros and table (default: from the model)"},
    {"main-entry-name", "NAME", used, "Of the entry function (default: the network's name)"},
    {"bundle-api", "API", used, "static (the default) or dynamic"},
    {"target", "TRIPLE", used, "x86_64, i386, aarch64, arm, riscv64 or bpfel (default: host)"},
    {"march", "ARCH", used, "Replaces the first part of the triple"},
    {"mcpu", "CPU", used, "Such as cortex-m4 or cortex-a53; only with -target"},
    {"mabi", "ABI", used, "For RISC-V: lp64d"},
    {"mattr", "+A,+B", used, "Features that the processor has; none can be taken away"},
    {"float-abi", "ABI", used, "default, soft or hard: on Arm, one object suits all"},
    {"relocation-model", "MODEL", used, "static or pic: one object suits both"},
    {"model-input", "NAME,TYPE,[D,...]", used, "The shape of an input"},
    {"onnx-define-symbol", "NAME,SIZE", used, "The size of a named dimension"},
    {"precision", "P", used, "Not Glow's. As hardtack's --precision (default: f32)"},
    {"cc", "COMMAND", used, "Not Glow's. Compile with GCC or Clang in place of zig cc"},
    {"verbose", "", used, "Name the target and the files"},
    {"version", "", used, "Print the version"},
    {"help", "", used, "Print this help"},

    {"g", "", ignored},
    {"bundle-api-verbose", "", ignored},
    {"code-model", "MODEL", ignored},
    {"bundle-code-model", "MODEL", ignored},
    // These only steer what -load-profile and -convert-to-fp16 do.
    {"quantization-schema", "SCHEMA", ignored},
    {"quantization-precision", "TYPE", ignored},
    {"quantization-precision-bias", "TYPE", ignored},
    {"quantization-calibration", "METHOD", ignored},
    {"keep-original-precision-for-nodes", "KINDS", ignored},
    {"calibrate-constants", "", ignored},
    {"enable-rowwise", "", ignored},
    {"enable-channelwise", "", ignored},
    {"assert-all-nodes-quantized", "", ignored},
    {"fp16-format", "FORMAT", ignored},

    {"load-profile", "FILE", warned_of,
     "a profile names Glow's own nodes, so the bundle is not quantised. Its interface is the same; "
     "for 8-bit weights, give a quantised ONNX model"},
    {"convert-to-fp16", "", warned_of, "the bundle keeps the model's own types"},
    {"dump-graph", "", warned_of, no_graph},
    {"dump-graph-DAG", "FILE", warned_of, no_graph},
    {"dump-graph-DAG-before-compile", "FILE", warned_of, no_graph},
    {"dump-ir", "", warned_of, no_graph},
    {"dump-llvm-ir", "", warned_of, no_graph},
    {"dump-llvm-asm", "", warned_of, no_graph},
    {"llvm-save-asm", "", warned_of, no_graph},
    {"llvm-compiler", "PROGRAM", warned_of, own_compiler},
    {"llvm-compiler-opt", "FLAGS", warned_of, own_compiler},
    {"llvm-opt", "PROGRAM", warned_of, own_compiler},

    {"convert-placeholders", "", refused,
     "inputs and outputs keep the model's types: leave it out, or give a model with those you "
     "want"},
    {"dump-profile", "FILE", refused, "quantise the ONNX model with onnxruntime.quantization"},
    {"bundle-objects", "NAMES", refused, "link those objects into your program yourself"},
    {"instrument-ir", "", refused, no_hooks},
    {"instrument-debug", "", refused, no_hooks},
};

constexpr std::pair<std::string_view, std::string_view> aliases[] = {
    {"m", "model"},
    {"h", "help"},
    {"model-input-name", "model-input"},
    {"target-feature", "mattr"}};

const Option& find_option(std::string_view word) {
  std::string_view name = word.substr(0, word.find('='));
  name.remove_prefix(name.starts_with("--") ? 2 : name.starts_with('-') ? 1 : name.size());
  for (const auto& [alias, full] : aliases) {
    if (name == alias) name = full;
  }
  const Option* found = std::ranges::find(options, name, &Option::name);
  if (found != std::end(options)) return *found;
  throw UserError("unexpected: {}", word).with_hint("`model-compiler -help` lists the options");
}

bool is_on(const Option& option, std::string_view text) {
  const std::string value = upper_case(text);
  if (value == "TRUE" || value == "1") return true;
  if (value == "FALSE" || value == "0") return false;
  throw UserError("-{} is true or false, not '{}'", option.name, text);
}

}  // namespace

GlowOptions::GlowOptions(std::span<const char* const> words) {
  for (auto word = words.begin(); word != words.end(); ++word) {
    const std::string_view text = *word;
    const Option& option = find_option(text);
    const bool is_switch = option.value.empty();
    std::string_view value = "true";
    if (const std::size_t equals = text.find('='); equals != std::string_view::npos) {
      value = text.substr(equals + 1);
    } else if (!is_switch) {
      if (++word == words.end()) throw UserError("-{} needs a value", option.name);
      value = *word;
    }
    if (is_switch && !is_on(option, value)) continue;
    if (option.treatment == refused)
      throw UserError("hardtack does not have -{}", option.name).with_hint("{}", option.text);
    if (option.treatment == warned_of)
      note(fmt::format("warning: -{} is ignored: {}", option.name, option.text));
    values_[option.name].emplace_back(value);
  }
}

std::string GlowOptions::value(std::string_view name, const std::string& usual) const {
  return has(name) ? values_.at(name).back() : usual;
}

std::vector<std::string> GlowOptions::values(std::string_view name) const {
  return has(name) ? values_.at(name) : std::vector<std::string>();
}

std::string GlowOptions::help() {
  std::string text =
      "Compiles a model with hardtack into a bundle that has the interface of Glow's.\n"
      "Usage: model-compiler -model=FILE -emit-bundle=DIR [OPTIONS]\n\nOptions:\n";
  for (const Option& option : options) {
    if (option.treatment != used) continue;
    const std::string spelling =
        fmt::format("-{}{}{}", option.name, option.value.empty() ? "" : "=", option.value);
    text += fmt::format("  {:<32}{}\n", spelling, option.text);
  }
  return text + "\ndocs/glow.md says what becomes of Glow's other options.\n";
}

}  // namespace hardtack::cli
