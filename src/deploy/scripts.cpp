#include "deploy/scripts.h"

#include <fmt/ranges.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

#include "run/ssh/connection.h"
#include "support/error.h"
#include "support/files.h"
#include "support/runtime_files.h"
#include "support/shell.h"
#include "support/text.h"

namespace hardtack {
namespace {

constexpr std::string_view evaluate_input = R"sh(eval "$(cat)")sh";

/// A script may hold a token, and a file on the disk would outlive a process that is killed.
Descriptor file_in_memory(std::string_view text) {
  Descriptor file(::memfd_create("script", MFD_CLOEXEC));
  if (!file || ::write(file.get(), text.data(), text.size()) != std::ssize(text)) {
    throw_file_error("write", "a script", errno);
  }
  return file;
}

/// "NAME\tOUTCOME\tDETAIL"
Step read_step(std::string_view text) {
  std::vector<std::string> fields = split(text, '\t');
  if (fields.size() < 3) fields.resize(3);
  Step step{.name = printable(fields[0]),
            .outcome = Outcome::warning,
            .detail = fmt::to_string(fmt::join(fields.begin() + 2, fields.end(), "\t"))};
  for (const Outcome outcome :
       {Outcome::checked, Outcome::unchanged, Outcome::changed, Outcome::planned}) {
    if (fields[1] == name_of(outcome)) step.outcome = outcome;
  }
  return step;
}

}  // namespace

std::string assignments(const Variables& variables) {
  std::vector<std::string> lines;
  for (const auto& [name, value] : variables) lines.push_back(name + "=" + shell_word(value));
  return fmt::to_string(fmt::join(lines, "\n"));
}

// Within braces, a script that a broken connection cuts short is refused as a whole.
std::string Script::text() const {
  std::string code(runtime_file("deploy/common.sh"));
  for (const std::string_view file : files) code += runtime_file(fmt::format("deploy/{}.sh", file));
  return fmt::format("{{\n{}\n{}{}\n}}\n", assignments(variables), code, function);
}

void Answers::add(const std::string& key, std::string_view line) {
  const auto [entry, is_first] = told_.try_emplace(key);
  entry->second += fmt::format("{}{}", is_first ? "" : "\n", line);
}

std::string Answers::operator[](const std::string& key) const {
  const auto found = told_.find(key);
  return found == told_.end() ? "" : found->second;
}

Answers run_script(const Host& host, const Script& script, Steps& steps) {
  const Descriptor text = file_in_memory(script.text());
  const std::string input = fmt::format("/proc/{}/fd/{}", ::getpid(), text.get());
  const ProcessResult result =
      host.run(script.needs_sudo ? "sudo -n sh -c " + shell_word(evaluate_input)
                                 : std::string(evaluate_input),
               input);

  Answers answers;
  for (const std::string& line : split(result.out, '\n')) {
    const std::size_t tab = line.find('\t');
    if (line.starts_with("step\t")) {
      steps.add(read_step(line.substr(tab + 1)));
    } else if (tab != std::string::npos) {
      answers.add(line.substr(0, tab), line.substr(tab + 1));
    }
  }
  if (const std::string error = answers["error"]; !error.empty()) {
    throw EnvironmentError("{}: {}", host.url(), printable(error))
        .with_hint("{}", printable(answers["hint"]));
  }
  if (!result.ok()) {
    throw EnvironmentError("a script failed on {}: {}", host.url(), failure_reason(result))
        .with_hint("the host needs a POSIX shell and the tools that BusyBox has");
  }
  return answers;
}

}  // namespace hardtack
