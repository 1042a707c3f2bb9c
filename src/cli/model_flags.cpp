#include "cli/model_flags.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "cli/common_flags.h"
#include "driver/built.h"
#include "driver/chain.h"
#include "driver/pytorch.h"
#include "driver/tuning.h"
#include "driver/unused_operators.h"
#include "run/ssh/connection.h"
#include "support/files.h"
#include "support/parse_number.h"
#include "support/text.h"
#include "toolchain/cuda_toolkit.h"
#include "toolchain/sbpf/program.h"

namespace hardtack::cli {
namespace {

ModelSource parse_model(const std::string& argument) {
  std::error_code ignored;
  const std::size_t equals = argument.find('=');
  if (equals == std::string::npos || std::filesystem::exists(argument, ignored)) {
    return {.path = argument};
  }
  return {.path = argument.substr(equals + 1), .name = argument.substr(0, equals)};
}

/// Gives the most that one account may hold.
std::int64_t parse_weights(std::string_view text) {
  constexpr std::string_view prefix = "accounts:";
  if (text == "accounts") return sbpf::largest_account;
  if (text.starts_with(prefix)) {
    const auto bytes = parse_number<std::int64_t>(text.substr(prefix.size()));
    if (bytes && *bytes > 0) return *bytes;
  }
  throw UserError("--weights cannot be '{}'", printable(text))
      .with_hint("give `accounts`, or the most bytes for each, as in accounts:1000000");
}

bool parse_optimize_size(const std::string& goal) {
  if (goal == "size" || goal == "speed") return goal == "size";
  throw UserError("--optimize cannot be '{}'", printable(goal)).with_hint("give size or speed");
}

/// Reads 87, 8.7 or sm_87.
int parse_capability(const std::string& text) {
  constexpr int oldest = 53;
  constexpr std::string_view prefix = "sm_";
  std::string digits = text.substr(text.starts_with(prefix) ? prefix.size() : 0);
  if (digits.size() > 2 && digits[digits.size() - 2] == '.') digits.erase(digits.size() - 2, 1);
  const int capability = parse_number<int>(digits).value_or(0);
  if (digits.size() <= 3 && capability >= oldest) return capability;
  throw UserError("--cuda-arch cannot be '{}'", printable(text))
      .with_hint("give compute capabilities from {} on, as in --cuda-arch 80,90", oldest);
}

std::vector<int> parse_capabilities(const std::vector<std::string>& lists) {
  std::set<int> capabilities;
  for (const std::string& item : distinct_items(lists)) capabilities.insert(parse_capability(item));
  return {capabilities.begin(), capabilities.end()};
}

/// A file that the user names must be there, unless --tune is about to write it.
void take_tuning(const ModelFlags& flags, ModelSource& source) {
  if (flags.tuning == "none") {
    if (!flags.tune) return;
    throw UserError("--tune needs a file to write").with_hint("leave out --tuning none");
  }
  source.tuning = flags.tuning;
  if (flags.tuning.empty()) source.tuning = usual_tuning_file(source);
  std::error_code ignored;
  if (std::filesystem::exists(source.tuning, ignored) || (!flags.tuning.empty() && !flags.tune))
    source.tuned = read_tuning(source.tuning);
}

/// The importer would only say that these are not models.
void refuse_what_is_built(const std::filesystem::path& path) {
  if (is_built(path)) {
    throw UserError("{} is already built, but a model is needed here", path.string())
        .with_hint("give the model's own file; only `run` and `bench` take what `build` wrote");
  }
  if (is_executable(path) && MappedFile(path).text().starts_with("\177ELF")) {
    throw UserError("{} is a program, and no manifest.json beside it describes it", path.string())
        .with_hint("a built program runs by itself: try it with --help");
  }
}

/// Among several models, a value that begins with `NAME:` is for that one alone.
std::vector<std::string> meant_for(const ModelSource& source,
                                   const std::vector<std::string>& values,
                                   const std::vector<ModelSource>& all) {
  std::vector<std::string> own;
  for (const std::string& value : values) {
    const auto is_picked = [&](const ModelSource& each) {
      return value.starts_with(model_name(each) + ":");
    };
    if (all.size() == 1 || std::ranges::none_of(all, is_picked)) {
      own.push_back(value);
    } else if (is_picked(source)) {
      own.push_back(value.substr(value.find(':') + 1));
    }
  }
  return own;
}

}  // namespace

Flags ModelFlags::declare() {
  const Flags own = {
      {"--precision", "NAME",
       "f32 (default), f16, int8 or int4; for solana int12 (default), int8, int16 or f32",
       &precision},
      {"--calibrate", "FILE|DIR",
       "Sample inputs for a reduced precision, or the record of an earlier build", &calibrate},
      {"--keep-float", "NODE,NODE", "Layers to leave in f32; * stands for any text", &keep_float},
      {"--max-error", "E",
       "Keep layers wider until the error is at most this (default: 0.03 to 0.15)", &max_error},
      {"--weights", "accounts[:BYTES]", "For solana: keep the weights out of the program",
       &weights},
      {"--optimize", "size|speed",
       "With size, weights never grow (default: speed, unless memory is small)", &optimize},
      {"--tuning", "FILE|none", "What --tune found (default: MODEL.tuning.json, if there is one)",
       &tuning},
      {"--cc", "COMMAND", "Compile with GCC or Clang in place of zig cc; for a GPU, the nvcc", &cc},
      {"--cuda", "DIR", "The CUDA toolkit (default: $CUDA_HOME, or that of nvcc on PATH)", &cuda},
      {"--cuda-arch", "N,N", "The GPUs to compile for, as in 80,90 (default: the target's)",
       &cuda_arch},
      {"--chain", "", "Join the models into one: each feeds the next", &chain},
  };
  Flags flags = import.declare();
  flags.insert(flags.end(), own.begin(), own.end());
  return flags;
}

Flag ModelFlags::tune_flag() {
  return {"--tune", "", "First time other tiles and algorithms, and keep the fastest in --tuning",
          &tune};
}

Flag ModelFlags::pieces_flag() {
  return {"PIECE", "[PIECE]...", "With --chain, the models that follow", &pieces};
}

void ModelFlags::refuse_unchained_pieces() const {
  if (chain || pieces.empty()) return;
  throw UserError("unexpected: {}", fmt::join(pieces, " "))
      .with_hint("inputs follow -i, and --chain joins several models into one; see --help");
}

void ModelFlags::check_cuda_is_wanted(const std::vector<std::string>& targets) const {
  if (!cuda.empty() && !cc.empty()) {
    throw UserError("--cuda and --cc would both choose the nvcc")
        .with_hint("leave out one of them");
  }
  if (cuda.empty() && cuda_arch.empty()) return;
  for (const std::string& name : distinct_items(targets)) {
    const bool is_row = !name.empty() && !is_ssh_url(name);
    if (is_row && find_target(name).architecture.platform == Platform::cuda) return;
  }
  throw UserError("--cuda and --cuda-arch are for a GPU, and no target is one")
      .with_hint("add -t cuda, or a Jetson such as -t jetson-orin");
}

std::vector<ModelSource> ModelFlags::sources(std::span<const std::string> arguments,
                                             const std::string& name) const {
  std::vector<ModelSource> sources;
  for (const std::string& argument : arguments) sources.push_back(parse_model(argument));
  for (const ModelSource& source : sources) refuse_what_is_built(source.path);
  if (!name.empty()) sources.front().name = name;
  // A conversion is checked on this machine's processor.
  for (ModelSource& source : sources) convert_if_pytorch(source, names_nvcc(cc) ? "" : cc);
  if (chain) sources = {chain_of(std::move(sources))};
  import.apply(sources);
  warn_of_unused_operators(sources);
  for (ModelSource& source : sources) {
    if (!precision.empty()) source.precision = parse_precision(precision);
    for (const std::string& path : meant_for(source, calibrate, sources))
      source.request.files.emplace_back(path);
    source.request.keep_float = distinct_items(meant_for(source, keep_float, sources));
    source.request.max_error = max_error;
    if (!weights.empty()) source.weights_account_bytes = parse_weights(weights);
    if (!optimize.empty()) source.optimize_size = parse_optimize_size(optimize);
    source.cuda = {.toolkit = cuda, .capabilities = parse_capabilities(cuda_arch)};
    take_tuning(*this, source);
  }
  std::ranges::for_each(sources, check_exported_ranges);
  return sources;
}

ModelSource ModelFlags::source(const std::string& argument, const std::string& name) const {
  refuse_unchained_pieces();
  std::vector<std::string> arguments = pieces;
  arguments.insert(arguments.begin(), argument);
  return sources(arguments, name).front();
}

}  // namespace hardtack::cli
