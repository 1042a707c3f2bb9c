#include <cerrno>
#include <cstdio>
#include <new>
#include <system_error>

#include "cli/command_line.h"
#include "cli/complete.h"
#include "cli/glow/model_compiler.h"
#include "support/error.h"
#include "support/text.h"

namespace hardtack::cli {
namespace {

/// Further lines are indented, so that a name with a newline in it cannot pose as a message.
void print_message(std::string_view label, std::string_view text) {
  std::string message = fmt::format("{}: ", label);
  std::string_view indent;
  for (const std::string& line : split(text, '\n')) {
    message += fmt::format("{}{}\n", indent, printable(line));
    indent = "  ";
  }
  std::fputs(message.c_str(), stderr);
}

int report(const Error& error) {
  print_message("error", error.what());
  if (!error.hint().empty()) {
    print_message("hint", error.hint());
  } else if (dynamic_cast<const InternalError*>(&error) != nullptr) {
    print_message("hint", "this is a bug in hardtack; please report it, with the model if you can");
  }
  return error.exit_status();
}

int execute(int argc, const char* const* argv) {
  if (argc > 1 && argv[1] == std::string_view("model-compiler"))
    return run_model_compiler({argv + 2, argv + argc});
  const Verb verbs[] = {build_verb(),   run_verb(),       verify_verb(), bench_verb(),
                        inspect_verb(), link_verb(),      deploy_verb(), localnet_verb(),
                        targets_verb(), completion_verb()};
  if (argc > 1 && argv[1] == completion_request) {
    std::fputs(complete(verbs, {argv + 2, argv + argc}).c_str(), stdout);
    return 0;
  }
  const Verb* verb = parse_command_line(verbs, argc, argv);
  return verb != nullptr ? verb->run() : 0;
}

int dispatch(int argc, const char* const* argv) {
  const int status = execute(argc, argv);
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw EnvironmentError("cannot write the result: {}", std::generic_category().message(errno));
  }
  return status;
}

int run_command(int argc, const char* const* argv) {
  try {
    return dispatch(argc, argv);
  } catch (const Error& error) {
    return report(error);
  } catch (const std::bad_alloc&) {
    return report(EnvironmentError("out of memory")
                      .with_hint("free some, or choose smaller sizes with --dim or --shape"));
  } catch (const std::system_error& error) {
    return report(EnvironmentError("{}", error.what()));
  } catch (const std::exception& error) {
    return report(InternalError("unexpected exception: {}", error.what()));
  } catch (...) {
    return report(InternalError("unexpected exception"));
  }
}

}  // namespace
}  // namespace hardtack::cli

int main(int argc, char** argv) { return hardtack::cli::run_command(argc, argv); }
