#include "run/bench.h"

#include "cli/common_flags.h"
#include "cli/program_flags.h"
#include "cli/report/report.h"
#include "run/data/input_files.h"
#include "run/signature.h"

namespace hardtack::cli {
namespace {

constexpr std::string_view examples = R"(
  hardtack bench model.onnx
  hardtack bench bert.onnx --dim batch=1 --dim seq=128 --layers
  hardtack bench dist/host --threads 4 --json
  hardtack bench gan.onnx -t solana --layers
  hardtack bench model.onnx --on ssh://pi@raspberrypi.local)";

struct Arguments {
  ProgramFlags program;
  std::vector<std::string> inputs;
  RunOptions run;
  std::optional<double> seconds;
  bool layers = false;
  bool json = false;
};

PlacedModel open_or_build(const Arguments& arguments) {
  const ProgramFlags& program = arguments.program;
  if (program.names_built()) return program.open();
  const ModelSource source = program.source();
  if (arguments.inputs.empty()) return program.build(source);
  return program.build(with_ranks_from(read_inputs(arguments.inputs, inputs_of(source)), source));
}

int execute(const Arguments& arguments) {
  if (arguments.seconds == 0) throw UserError("--time takes a number above 0");
  check_cluster_options(arguments.run.cluster, arguments.program.on);
  const PlacedModel program = open_or_build(arguments);
  TimingOptions timing{.layers = arguments.layers};
  if (arguments.seconds) timing.seconds = *arguments.seconds;
  print_report(bench(program.built, program.place, arguments.inputs, arguments.run, timing),
               arguments.json);
  return 0;
}

}  // namespace

Verb bench_verb() {
  const auto arguments = std::make_shared<Arguments>();
  const Flags flags = {
      {"--layers", "", "Time each step too", &arguments->layers},
      {"--time", "SECONDS", "For how long to keep running (default: 1)", &arguments->seconds},
      {"-i,--input", "INPUT...", "Inputs, as for `run` (default: seeded, of typical sizes)",
       &arguments->inputs},
      arguments->program.model.tune_flag(),
  };
  return {.name = "bench",
          .summary = "Time a model, as a whole or step by step",
          .examples = examples,
          .flags = {flags,
                    arguments->program.declare(),
                    declare(arguments->run),
                    {json_flag(arguments->json)}},
          .run = [arguments] { return execute(*arguments); }};
}

}  // namespace hardtack::cli
