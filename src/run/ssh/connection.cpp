#include "run/ssh/connection.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/environment.h"
#include "support/error.h"
#include "support/shell.h"
#include "support/text.h"

namespace hardtack {
namespace {

constexpr std::string_view scheme = "ssh://";
constexpr int ssh_failed = 255;

/// The script's output begins after this line. A login shell may have printed a greeting first.
constexpr std::string_view start_line = "hardtack-output-follows";

bool is_port(const std::string& text) {
  return !text.empty() && text.size() <= 5 &&
         text.find_first_not_of("0123456789") == std::string::npos && std::stoi(text) >= 1 &&
         std::stoi(text) <= 65535;
}

[[noreturn]] void refuse_url(std::string_view url, std::string_view reason) {
  throw UserError("'{}' is no address of a machine: {}", printable(url), reason)
      .with_hint("write ssh://[USER@]HOST[:PORT]; HOST may be a name from ~/.ssh/config");
}

}  // namespace

bool is_ssh_url(std::string_view text) { return text.starts_with(scheme); }

std::string failure_reason(const ProcessResult& result) {
  std::vector<std::string> lines = split(result.err, '\n');
  for (std::string& line : lines) std::erase(line, '\r');
  std::erase(lines, "");
  return lines.empty() ? "ssh " + result.ending() : printable(lines.back());
}

std::string script_command(std::string_view script) {
  std::string line = fmt::format("echo {}; {}", start_line, script);
  std::ranges::replace(line, '\n', ' ');
  return "sh -c " + shell_word(line);
}

ProcessResult script_result(ProcessResult ssh, std::string_view url, std::string_view hint) {
  const std::size_t start = ssh.out.find(fmt::format("{}\n", start_line));
  const bool started = start != std::string::npos;
  if (!started || ssh.status == ssh_failed || ssh.signal != 0) {
    throw EnvironmentError("{} {}: {}", started ? "lost the connection to" : "cannot reach", url,
                           failure_reason(ssh))
        .with_hint("{}", hint);
  }
  ssh.out.erase(0, start + start_line.size() + 1);
  return ssh;
}

// ssh puts names into the commands of its configuration, such as ProxyCommand, without quotes.
SshHost::SshHost(std::string_view url) : url_(url) {
  if (!is_ssh_url(url)) refuse_url(url, "it does not begin with ssh://");
  std::string_view rest = url.substr(scheme.size());
  if (rest.ends_with('/')) rest.remove_suffix(1);
  if (const std::size_t at = rest.rfind('@'); at != std::string_view::npos) {
    user_ = rest.substr(0, at);
    rest.remove_prefix(at + 1);
    if (!is_plain_operand(user_, "._-@")) refuse_url(url, "the user is not a plain name");
  }
  if (const std::size_t colon = rest.rfind(':');
      colon != std::string_view::npos && !rest.ends_with(']')) {
    port_ = rest.substr(colon + 1);
    rest = rest.substr(0, colon);
    if (!is_port(port_)) refuse_url(url, "the port is not a number from 1 to 65535");
  }
  const bool is_ipv6 = rest.starts_with('[') && rest.ends_with(']');
  host_ = is_ipv6 ? rest.substr(1, rest.size() - 2) : rest;
  if (!is_plain_operand(host_, is_ipv6 ? ":.%" : "._-")) {
    refuse_url(url, "the host is not a plain name");
  }
}

std::string SshHost::target_name() const {
  std::string name = "ssh-" + host_ + (port_.empty() ? "" : "-" + port_);
  std::ranges::replace_if(
      name, [](char c) { return c == ':' || c == '%'; }, '_');
  return name;
}

std::vector<std::string> SshHost::ssh_command() const {
  std::vector<std::string> command =
      split_command(environment_variable("HARDTACK_SSH").value_or(""));
  if (command.empty()) command = {"ssh"};
  if (!find_program(command.front())) {
    throw EnvironmentError("cannot find {}, which reaches {}", printable(command.front()), url_)
        .with_hint("install it with `sudo apt install openssh-client`, or set HARDTACK_SSH");
  }
  // ssh keeps the first value of an option, so those in HARDTACK_SSH win.
  command.insert(command.end(), {"-T", "-o", "BatchMode=yes", "-o", "ConnectTimeout=15", "-o",
                                 "ServerAliveInterval=30"});
  if (!user_.empty()) command.insert(command.end(), {"-l", user_});
  if (!port_.empty()) command.insert(command.end(), {"-p", port_});
  command.insert(command.end(), {"--", host_});
  return command;
}

ProcessResult SshHost::run(std::string_view script, const std::filesystem::path& input) const {
  std::vector<std::string> command = ssh_command();
  command.push_back(script_command(script));
  return script_result(
      run_process(command, {.input = input}), url_,
      fmt::format("check that it is up, and that `ssh {}` logs in without asking anything", url_));
}

}  // namespace hardtack
