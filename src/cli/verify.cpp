#include "run/verify.h"

#include "cli/common_flags.h"
#include "cli/model_flags.h"
#include "cli/report/report.h"

namespace hardtack::cli {
namespace {

constexpr std::string_view examples = R"(
  hardtack verify model.onnx                       seeded inputs, against the evaluator
  hardtack verify model.onnx -i inputs.npz         your own inputs
  hardtack verify model.onnx -t pi4,pi-zero,wasm   under qemu and wasmtime
  hardtack verify model.onnx --on ssh://pi         on the device itself
  hardtack verify model.onnx -t solana             in Solana's virtual machine
  hardtack verify model.onnx -i inputs.npz --expect from_pytorch.npz
  hardtack verify model.onnx --expect test_data_set_0 --rtol 1e-3 --atol 1e-5

By default the largest error may be 1e-4 of the largest reference value.
The exit status is 1 if there is a difference.)";

constexpr int found_a_difference = 1;

struct Arguments {
  std::string path;
  ModelFlags model;
  VerifyOptions options;
  bool json = false;
};

int execute(const Arguments& arguments) {
  arguments.model.check_cuda_is_wanted(arguments.options.targets);
  VerifyResult result{.options = arguments.options};
  result.options.targets = distinct_items(arguments.options.targets);
  result.options.cc = arguments.model.cc;
  result.checks = verify(arguments.model.source(arguments.path), result.options);
  print_report(result, arguments.json);
  return all_passed(result.checks) ? 0 : found_a_difference;
}

}  // namespace

Verb verify_verb() {
  const auto arguments = std::make_shared<Arguments>();
  VerifyOptions& options = arguments->options;
  const Flags flags = {
      {"MODEL", "", "An ONNX file, a Paddle model or a .pt2 file", &arguments->path},
      arguments->model.pieces_flag(),
      {"-i,--input", "INPUT...", "Inputs, as for `run` (default: seeded)", &options.inputs},
      {"--expect", "FILE|DIR", "Known outputs, or a folder of input_N.pb and output_N.pb",
       &options.expect},
      {"--rtol", "R", "Let each element be off by R times its reference", &options.tolerance.rtol},
      {"--atol", "A", "Let each element be off by A, besides", &options.tolerance.atol},
      {"-t,--target", "TARGET", "Machines to check (default: host)", &options.targets},
      on_flag(options.on),
  };
  return {.name = "verify",
          .summary = "Check compiled code against the reference evaluator, or known outputs",
          .examples = examples,
          .flags = {flags,
                    arguments->model.declare(),
                    declare(options.run),
                    {json_flag(arguments->json)}},
          .run = [arguments] { return execute(*arguments); }};
}

}  // namespace hardtack::cli
