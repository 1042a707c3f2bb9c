#include "driver/build.h"

#include <algorithm>

#include "cli/model_flags.h"
#include "cli/report/report.h"
#include "support/text.h"

namespace hardtack::cli {
namespace {

constexpr std::string_view examples = R"(
  hardtack build model.onnx                        the program dist/host/model
  hardtack build model.onnx --emit source,static   model.c, model.h and libmodel.a
  hardtack build bert.onnx --dim batch=1 --dim seq=1:128:512 -o out
  hardtack build det=a.onnx rec=b.onnx --shape det:x=1x3x640x640)";

struct Arguments {
  std::vector<std::string> models;
  std::vector<std::string> targets = {"host"};
  std::vector<std::string> emit = {"exe"};
  std::string out = "dist";
  std::string name;
  ModelFlags model;
  bool json = false;
};

/// The items of comma-separated lists, each once.
std::vector<std::string> distinct_items(const std::vector<std::string>& lists) {
  std::vector<std::string> items;
  for (const std::string& list : lists) {
    for (const std::string& item : split(list, ',')) {
      if (std::find(items.begin(), items.end(), item) == items.end()) items.push_back(item);
    }
  }
  return items;
}

int execute(const Arguments& arguments) {
  const std::vector<ModelSource> sources =
      arguments.model.sources(arguments.models, arguments.name);
  const std::vector<std::string> targets = distinct_items(arguments.targets);
  for (const std::string& target : targets) find_target(target);

  std::vector<Built> results;
  for (const std::string& target : targets) {
    const BuildOptions options{find_target(target), distinct_items(arguments.emit),
                               arguments.model.cc};
    for (Built& built : build(sources, options, arguments.out)) results.push_back(std::move(built));
  }
  print_report(results, arguments.json);
  return 0;
}

}  // namespace

Verb build_verb() {
  const auto arguments = std::make_shared<Arguments>();
  const Flags flags = {
      {"MODEL", "MODEL...", "ONNX files; NAME=FILE gives one a name", &arguments->models},
      {"-t,--target", "TARGET", "A machine to build for (default: host)", &arguments->targets},
      {"--emit", "KIND,KIND", "Any of exe, source, static and shared (default: exe)",
       &arguments->emit},
      {"-o,--output", "DIR", "Write into DIR/TARGET (default: dist)", &arguments->out},
      {"--name", "NAME", "The name of the files and C functions (default: from MODEL)",
       &arguments->name},
  };
  return {.name = "build",
          .summary = "Compile models into a program, a library or C source",
          .examples = examples,
          .flags = {flags, arguments->model.declare(), {json_flag(arguments->json)}},
          .run = [arguments] { return execute(*arguments); }};
}

}  // namespace hardtack::cli
