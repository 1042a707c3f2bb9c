#include "support/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "support/environment.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

struct Pipe {
  Descriptor read;
  Descriptor write;

  Pipe() {
    int ends[2];
    if (::pipe2(ends, O_CLOEXEC) != 0) {
      throw EnvironmentError("cannot make a pipe: {}", std::strerror(errno));
    }
    read = Descriptor(ends[0]);
    write = Descriptor(ends[1]);
  }
};

std::vector<std::string> child_environment(const ProcessOptions& options) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) entries.emplace_back(*entry);
  for (const auto& [name, value] : options.environment) {
    const std::string prefix = name + "=";
    std::erase_if(entries, [&](const std::string& entry) { return entry.starts_with(prefix); });
    entries.push_back(prefix + value);
  }
  return entries;
}

std::vector<char*> null_terminated(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1, nullptr);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

pid_t spawn(std::vector<std::string> argv, const ProcessOptions& options, int out, int err) {
  std::vector<std::string> environment = child_environment(options);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
  if (!options.shares_terminal) {
    posix_spawn_file_actions_adddup2(&actions, err, STDERR_FILENO);
    const char* input = options.input.empty() ? "/dev/null" : options.input.c_str();
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, input, O_RDONLY, 0);
  }
  if (!options.folder.empty()) {
    posix_spawn_file_actions_addchdir_np(&actions, options.folder.c_str());
  }
  pid_t child = 0;
  const int error =
      ::posix_spawn(&child, argv[0].c_str(), &actions, nullptr, null_terminated(argv).data(),
                    null_terminated(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw EnvironmentError("cannot run {}: {}", printable(argv[0]), std::strerror(error));
  }
  return child;
}

// Reads both pipes at once, since a child blocks when either is full.
void capture(int out, int err, ProcessResult& result) {
  std::array<pollfd, 2> pipes = {{{out, POLLIN, 0}, {err, POLLIN, 0}}};
  std::array<char, 1 << 16> buffer;
  while (pipes[0].fd >= 0 || pipes[1].fd >= 0) {
    if (::poll(pipes.data(), pipes.size(), -1) < 0) continue;
    for (pollfd& pipe : pipes) {
      if (pipe.revents == 0) continue;
      const ssize_t count = ::read(pipe.fd, buffer.data(), buffer.size());
      if (count > 0) {
        (pipe.fd == out ? result.out : result.err).append(buffer.data(), count);
      } else if (count == 0 || errno != EINTR) {
        pipe.fd = -1;
      }
    }
  }
}

bool is_program(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && ::access(path.c_str(), X_OK) == 0;
}

}  // namespace

std::string ProcessResult::ending() const {
  if (signal != 0) return fmt::format("was killed by signal {} ({})", signal, ::strsignal(signal));
  return fmt::format("exited with status {}", status);
}

ProcessResult run_process(const std::vector<std::string>& argv, const ProcessOptions& options) {
  HT_ASSERT(!argv.empty());
  const std::optional<fs::path> program = find_program(argv[0]);
  if (!program) {
    throw EnvironmentError("cannot find the program {}", printable(argv[0]))
        .with_hint("install it, or put its folder on PATH");
  }
  std::vector<std::string> words = argv;
  words[0] = program->string();

  Pipe out;
  Pipe err;
  const pid_t child = spawn(std::move(words), options, out.write.get(), err.write.get());
  out.write = Descriptor();
  err.write = Descriptor();

  ProcessResult result;
  capture(out.read.get(), err.read.get(), result);
  int status = 0;
  while (::waitpid(child, &status, 0) < 0) {
    if (errno == EINTR) continue;
    throw EnvironmentError("cannot wait for {}: {}", printable(argv[0]), std::strerror(errno));
  }
  result.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  result.status = WIFSIGNALED(status) ? 128 + result.signal : WEXITSTATUS(status);
  return result;
}

std::optional<fs::path> find_program(std::string_view name) {
  if (name.find('/') != std::string_view::npos) {
    return is_program(name) ? std::optional(fs::absolute(name)) : std::nullopt;
  }
  for (const std::string& folder :
       split(environment_variable("PATH").value_or("/usr/bin:/bin"), ':')) {
    const fs::path candidate = fs::path(folder) / name;
    if (is_program(candidate)) return fs::absolute(candidate);
  }
  return std::nullopt;
}

std::vector<std::string> split_command(std::string_view command) {
  if (command.find('/') != std::string_view::npos && is_program(command)) {
    return {std::string(command)};
  }
  std::vector<std::string> words;
  bool in_word = false;
  char quote = '\0';
  for (std::size_t i = 0; i < command.size(); ++i) {
    const char c = command[i];
    if (quote == '\0' && (c == ' ' || c == '\t' || c == '\n')) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (c == '\\' && quote != '\'' && i + 1 < command.size()) {
      words.back() += command[++i];
    } else if (c == quote) {
      quote = '\0';
    } else if (quote == '\0' && (c == '"' || c == '\'')) {
      quote = c;
    } else {
      words.back() += c;
    }
  }
  if (quote != '\0') {
    throw UserError("a quote is not closed in the command: {}", printable(command))
        .with_hint("close it, or put a backslash before it");
  }
  return words;
}

}  // namespace hardtack
