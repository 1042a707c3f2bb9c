#include <memory>

#include "cli/verb.h"
#include "driver/link_program.h"
#include "support/error.h"

namespace hardtack::cli {
namespace {

constexpr std::string_view examples = R"(
  hardtack link caller.c -o caller.so
  hardtack link main.c bundle/net.o -I bundle -o net.so)";

struct Arguments {
  LinkOptions options;
  std::string output;
};

int execute(const Arguments& arguments) {
  if (arguments.output.empty())
    throw UserError("the program has no name").with_hint("give it one, as in -o program.so");
  link_program(arguments.options, arguments.output);
  return 0;
}

}  // namespace

Verb link_verb() {
  const auto arguments = std::make_shared<Arguments>();
  LinkOptions& options = arguments->options;
  const Flags flags = {
      {"FILE", "FILE...", "C sources, and objects for bpfel", &options.files},
      {"-o,--output", "PROGRAM.so", "The program to write", &arguments->output},
      {"-I,--include", "DIR", "A folder of headers", &options.include_folders},
      {"-D,--define", "NAME[=VALUE]", "A macro", &options.macros},
      {"--cc", "COMMAND", "Compile with Clang in place of zig cc", &options.cc},
  };
  return {.name = "link",
          .summary = "Compile and link your own C into a Solana program",
          .examples = examples,
          .flags = {flags},
          .run = [arguments] { return execute(*arguments); }};
}

}  // namespace hardtack::cli
