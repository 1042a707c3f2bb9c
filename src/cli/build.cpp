#include "driver/build.h"

#include <algorithm>

#include "cli/common_flags.h"
#include "cli/model_flags.h"
#include "cli/report/report.h"
#include "driver/depfile.h"
#include "run/calibrate/calibrate.h"
#include "run/placement.h"
#include "run/tune.h"

namespace hardtack::cli {
namespace {

constexpr std::string_view examples = R"(
  hardtack build model.onnx                        the program dist/host/model
  hardtack build model.onnx --emit source,static   model.c, model.h and libmodel.a
  hardtack build bert.onnx --dim batch=1 --dim seq=1:128:512 -o out
  hardtack build model.onnx -t pi4,pi3-32,alpine   dist/pi4/model, and so on
  hardtack build model.onnx -t pi4 --emit wheel    a wheel for pip, which needs only NumPy
  hardtack build encoder.onnx decoder.onnx --chain   one model, in which each feeds the next
  hardtack build model.onnx --precision int8 --calibrate samples/   quantised, with its error
  hardtack build model.onnx -t solana              the on-chain program dist/solana/model.so
  hardtack build model.onnx -t jetson-orin         CUDA source, for `make` on the board
  hardtack build model.onnx -t jetson-orin --emit tensorrt --plugin Resize --dim batch=1:8
  hardtack build det=a.onnx rec=b.onnx --shape det:x=1x3x640x640
  hardtack build det=a.onnx rec=b.onnx --emit shared --name ocr   both in libocr.so)";

struct Arguments {
  std::vector<std::string> models;
  std::vector<std::string> targets = {"host"};
  std::vector<std::string> emit;
  std::string out = "dist";
  std::string name;
  std::string runtime_version;
  std::string bundle_api;
  std::vector<std::string> plugins;
  std::string tensorrt;
  enclave::Options enclave;
  bool separate_weights = false;
  std::string image;
  std::string depfile;
  std::string on;
  ModelFlags model;
  bool json = false;
};

/// Where --tune times each target.
std::vector<Placement> places_to_tune(const Arguments& arguments) {
  if (!arguments.model.tune) {
    if (arguments.on.empty()) return {};
    throw UserError("in a build, --on says only where --tune is to run")
        .with_hint("add --tune, or build for that machine with -t ssh://HOST");
  }
  std::vector<Placement> placements =
      find_placements(distinct_items(arguments.targets), arguments.on);
  std::ranges::for_each(placements, check_tunable);
  return placements;
}

int execute(const Arguments& arguments) {
  arguments.model.check_cuda_is_wanted(arguments.targets);
  const std::vector<Placement> placements = places_to_tune(arguments);
  const bool several = arguments.models.size() > 1 && !arguments.model.chain;
  std::vector<ModelSource> sources =
      arguments.model.sources(arguments.models, several ? "" : arguments.name);
  const std::vector<std::string> kinds = distinct_items(arguments.emit);
  glow::BundleOptions bundle;
  if (std::ranges::count(kinds, "glow") > 0) {
    if (!arguments.bundle_api.empty()) bundle.api = glow::parse_api(arguments.bundle_api);
    for (ModelSource& source : sources)
      source.precision = source.precision.value_or(Precision::f32);
  } else if (!arguments.bundle_api.empty()) {
    throw UserError("--bundle-api is only for a Glow bundle").with_hint("add --emit glow");
  }
  std::vector<BuildOptions> targets;
  for (const std::string& name : distinct_items(arguments.targets)) {
    const Target target = resolve_target(name);
    targets.push_back({.target = target,
                       .kinds = kinds,
                       .cc = arguments.model.cc,
                       .name = several ? arguments.name : "",
                       .folder = name == target.alias ? name : "",
                       .runtime_version = arguments.runtime_version,
                       .bundle = bundle,
                       .plugins = distinct_items(arguments.plugins),
                       .tensorrt = arguments.tensorrt,
                       .enclave = arguments.enclave,
                       .separate_weights = arguments.separate_weights,
                       .image = arguments.image});
  }
  std::vector<Target> machines;
  machines.reserve(targets.size());
  for (const BuildOptions& options : targets) machines.push_back(options.target);
  for (ModelSource& source : sources) source = calibrated(source, machines, arguments.model.cc);
  for (const Placement& placement : placements) {
    for (ModelSource& source : sources) source = tuned(source, placement, arguments.model.cc);
  }
  const std::vector<Built> results = build(sources, targets, arguments.out);
  if (!arguments.depfile.empty()) write_depfile(arguments.depfile, results, sources);
  print_report(results, arguments.json);
  return 0;
}

}  // namespace

Verb build_verb() {
  const auto arguments = std::make_shared<Arguments>();
  const Flags flags = {
      {"MODEL", "MODEL...", "ONNX, Paddle or .pt2 models; NAME=FILE gives one a name",
       &arguments->models},
      {"-t,--target", "TARGET", "Machines to build for (default: host)", &arguments->targets},
      {"--emit", "KIND,KIND", "Any that `targets` lists (default: exe, or source and static)",
       &arguments->emit},
      {"-o,--output", "DIR", "Write into DIR/TARGET (default: dist)", &arguments->out},
      {"--name", "NAME", "Of the model, or of the library that holds several (default: from MODEL)",
       &arguments->name},
      {"--runtime-version", "X.Y.Z", "The release that a wheel standing in for a runtime claims",
       &arguments->runtime_version},
      {"--bundle-api", "API", "For --emit glow: static (default) or dynamic",
       &arguments->bundle_api},
      {"--plugin", "NODE,NODE",
       "For --emit tensorrt: only these nodes, by type or name (default: all)",
       &arguments->plugins},
      {"--tensorrt", "DIR|none",
       "TensorRT's folder; with none, only the plugin's sources are written", &arguments->tensorrt},
      {"--image", "REF", "For --emit oci: the image's name, as REGISTRY/NAME:TAG",
       &arguments->image},
      {"--enclave-threads", "N", "Size an enclave for this many threads in one run (default: 1)",
       &arguments->enclave.threads},
      {"--enclave-workers", "N", "Size a server's enclave for this many runs at once (default: 1)",
       &arguments->enclave.workers},
      {"--separate-weights", "", "Keep the weights out of programs, in NAME.weights",
       &arguments->separate_weights},
      {"--depfile", "FILE", "List the models' files as a rule for Make", &arguments->depfile},
      arguments->model.tune_flag(),
      {"--on", "URL", "For --tune: the machine to time on, as ssh://[USER@]HOST[:PORT]",
       &arguments->on},
  };
  return {.name = "build",
          .summary = "Compile models into a program, a library or C source",
          .examples = examples,
          .flags = {flags, arguments->model.declare(), {json_flag(arguments->json)}},
          .run = [arguments] { return execute(*arguments); }};
}

}  // namespace hardtack::cli
