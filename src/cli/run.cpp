#include "cli/common_flags.h"
#include "cli/program_flags.h"
#include "cli/report/report.h"
#include "run/calibrate/calibrate.h"
#include "run/data/input_files.h"
#include "run/data/output_files.h"
#include "run/data/packing.h"
#include "run/reference.h"
#include "run/signature.h"
#include "run/stream.h"
#include "support/progress.h"
#include "support/text.h"

namespace hardtack::cli {
namespace {

constexpr std::string_view examples = R"(
  hardtack run model.onnx -i inputs.npz -o outputs.npz
  hardtack run bert.onnx -i input_ids=ids.npy attention_mask=mask.npy -o out.json
  hardtack run dist/host -i photo.jpg -o mask.png --threads 4
  hardtack run model.onnx -i rows.csv --evaluator
  hardtack run model.onnx -i photo.jpg --on ssh://pi@raspberrypi.local
  hardtack run gan.onnx -t solana -i z.npy -o digit.png --json
  hardtack run dist/solana --on solana://devnet -i z.npy -o digit.png
  hardtack run vad.onnx --state next=state --shape input=1x512 -i speech.wav -o out.npz

docs/data-files.md says how each kind of file becomes a tensor.)";

struct Arguments {
  ProgramFlags program;
  std::vector<std::string> inputs;
  std::string output;
  std::string resume;
  RunOptions run;
  bool evaluator = false;
  bool json = false;
};

NamedTensors read_data(const Arguments& arguments, const std::vector<DeclaredInput>& inputs) {
  NamedTensors data = read_inputs(arguments.inputs, inputs);
  if (arguments.resume.empty()) return data;
  return with_state_from(arguments.resume, std::move(data), inputs);
}

RunResult run_program(const PlacedModel& program, Runner& runner, const NamedTensors& inputs,
                      const RunOptions& options) {
  return {.outputs = runner.run(inputs, options),
          .target = program.built.target,
          .location = program.place.location,
          .cost = runner.chain_cost()};
}

RunResult run_built(const Arguments& arguments) {
  if (arguments.evaluator) {
    throw UserError("{} is already built, but --evaluator needs a model", arguments.program.path)
        .with_hint("give the model's own file");
  }
  const PlacedModel program = arguments.program.open();
  // If it cannot run at all, that is said before anything about the inputs.
  const std::unique_ptr<Runner> runner = program.place.open(program.built);
  return run_program(program, *runner, read_data(arguments, inputs_of(program.built.model)),
                     arguments.run);
}

Model model_to_evaluate(const ModelSource& source, const ProgramFlags& program) {
  const Target target = program.target.empty() ? host_target() : resolve_target(program.target);
  const ModelSource measured = calibrated(source, {&target, 1}, program.model.cc);
  try {
    return model_as_computed(measured, target);
  } catch (const UserError& refusal) {
    Model model = load_model(measured, target);  // It throws again if the model itself is bad.
    note(fmt::format("warning: the model is evaluated without the roundings of {}: {}", target.name,
                     printable(refusal.what())));
    return model;
  }
}

RunResult run_model(const Arguments& arguments) {
  const ModelSource given = arguments.program.source();
  const NamedTensors inputs = read_data(arguments, inputs_of(given));
  const ModelSource source = with_ranks_from(inputs, given);
  if (arguments.evaluator) {
    const Model model = model_to_evaluate(source, arguments.program);
    return {.outputs = evaluate_model(model, inputs, arguments.run.seed),
            .location = {.name = "the reference evaluator"}};
  }
  const PlacedModel program = arguments.program.build(source);
  return run_program(program, *program.place.open(program.built), inputs, arguments.run);
}

int execute(const Arguments& arguments) {
  check_cluster_options(arguments.run.cluster, arguments.program.on);
  if (!arguments.output.empty()) check_output_format(arguments.output);
  RunResult result = arguments.program.names_built() ? run_built(arguments) : run_model(arguments);
  result.outputs = unpacked(result.outputs);
  result.file = arguments.output;
  if (!result.file.empty()) write_outputs(result.file, result.outputs);
  print_report(result, arguments.json);
  return 0;
}

}  // namespace

Verb run_verb() {
  const auto arguments = std::make_shared<Arguments>();
  const Flags flags = {
      {"-i,--input", "INPUT...",
       "An .npz keyed by name, or [NAME=]FILE: .npy .pb .json .csv .png .jpg .wav",
       &arguments->inputs},
      {"-o,--output", "OUTPUT", "Where to write the outputs: .npz, .npy, .json or .png",
       &arguments->output},
      {"--resume", "FILE", "Take the state from the .npz that an earlier run wrote",
       &arguments->resume},
      {"--evaluator", "", "Use the slow reference evaluator, and compile nothing",
       &arguments->evaluator},
  };
  return {.name = "run",
          .summary = "Run a model on files, compiling it first if need be",
          .examples = examples,
          .flags = {flags,
                    arguments->program.declare(),
                    declare(arguments->run),
                    {json_flag(arguments->json)}},
          .run = [arguments] { return execute(*arguments); }};
}

}  // namespace hardtack::cli
