#include "run/inspect.h"

#include "cli/common_flags.h"
#include "cli/inspect_page.h"
#include "cli/model_flags.h"
#include "cli/report/report.h"
#include "package/declaration.h"
#include "run/calibrate/calibrate.h"
#include "run/placement.h"
#include "run/ssh/connection.h"

namespace hardtack::cli {
namespace {

constexpr std::string_view examples = R"(
  hardtack inspect model.onnx
  hardtack inspect bert.onnx --dim seq=128 --json
  hardtack inspect model.onnx --html model.html    a page of graphs, times and memory
  hardtack inspect model.onnx --ir optimized       the graph after all passes
  hardtack inspect model.onnx --ir c               the generated source)";

struct Arguments {
  std::string path;
  std::string target;
  std::string stage;
  PageFlags page;
  ModelFlags model;
  bool declared = false;
  bool json = false;
};

/// As for `bench`, a device that only one of -t and --on names serves for both.
void share_device(Arguments& arguments) {
  PageFlags& page = arguments.page;
  if (arguments.target.empty()) arguments.target = is_ssh_url(page.on) ? page.on : "host";
  if (page.on.empty() && is_ssh_url(arguments.target)) page.on = arguments.target;
}

int execute(Arguments& arguments) {
  const bool wants_page = !arguments.page.file.empty();
  if (wants_page && (arguments.declared || !arguments.stage.empty()))
    throw UserError("--html goes with neither --ir nor --declared")
        .with_hint("ask for one at a time");
  arguments.page.check();
  share_device(arguments);
  if (arguments.declared) {
    if (!arguments.model.pieces.empty()) throw UserError("--declared describes one file");
    std::fputs(print_declaration(file_details(arguments.path)).c_str(), stdout);
    return 0;
  }
  arguments.model.check_cuda_is_wanted({arguments.target});
  const ModelSource given = arguments.model.source(arguments.path);
  const Target target = resolve_target(arguments.target);
  const ModelSource source = calibrated(given, {&target, 1}, arguments.model.cc);
  if (wants_page) {
    print_report(write_page(source, target, arguments.page, arguments.model.cc), arguments.json);
  } else if (arguments.stage.empty()) {
    print_report(inspect(source, target), arguments.json);
  } else {
    print_report(StageText{arguments.stage, print_stage(source, target, arguments.stage)},
                 arguments.json);
  }
  return 0;
}

}  // namespace

Verb inspect_verb() {
  const auto arguments = std::make_shared<Arguments>();
  const Flags flags = {
      {"MODEL", "", "An ONNX file, a Paddle model or a .pt2 file", &arguments->path},
      arguments->model.pieces_flag(),
      {"--ir", "STAGE", "Print a stage: imported, a pass, optimized, kernels, program or c",
       &arguments->stage},
      {"--declared", "", "Print only what an ONNX file declares, as JSON", &arguments->declared},
      {"-t,--target", "TARGET", "The machine to plan for (default: host)", &arguments->target},
  };
  return {.name = "inspect",
          .summary = "Show a model's inputs, outputs, operators, work and memory",
          .examples = examples,
          .flags = {flags,
                    arguments->page.declare(),
                    arguments->model.declare(),
                    {json_flag(arguments->json)}},
          .run = [arguments] { return execute(*arguments); }};
}

}  // namespace hardtack::cli
