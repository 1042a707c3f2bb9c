#include "deploy/service.h"

#include <arpa/inet.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "support/error.h"
#include "support/files.h"
#include "support/process.h"
#include "support/shell.h"
#include "support/text.h"

namespace hardtack {
namespace {

constexpr int usual_port = 8000;
constexpr int usual_health_timeout = 60;

// Neither unit ever gives up, since systemd would then close the port.
constexpr std::string_view socket_text =
    R"(# Written by `hardtack deploy`, which undoes any change to it.
[Unit]
Description=The port of the model server {name}

[Socket]
ListenStream={endpoint}
BindIPv6Only=both
FreeBind=yes
TriggerLimitIntervalSec=0

[Install]
WantedBy=sockets.target)";

constexpr std::string_view service_text =
    R"(# Written by `hardtack deploy`, which undoes any change to it. Add to it with `systemctl edit`.
[Unit]
Description=The model server {name}
Requires=hardtack-{name}.socket
After=hardtack-{name}.socket
StartLimitIntervalSec=0

[Service]
Type=notify
ExecStart={command}
{credential}SyslogIdentifier=hardtack-{name}
TimeoutStartSec={timeout}
Restart=always
RestartSec=1

# It needs only the socket that it is given, and its own files.
NoNewPrivileges=yes
LockPersonality=yes
MemoryDenyWriteExecute=yes
RestrictAddressFamilies=AF_UNIX
RestrictNamespaces=yes
RestrictRealtime=yes
RestrictSUIDSGID=yes
SystemCallArchitectures={architecture}
SystemCallErrorNumber=EPERM
SystemCallFilter=@system-service
SystemCallFilter=~@privileged @resources
UMask=0077
{sandbox}
[Install]
WantedBy={wanted_by})";

/// These take privileges or namespaces, so a user's unit would ignore them or fail to start.
constexpr std::string_view system_sandbox = R"(DynamicUser=yes
CapabilityBoundingSet=
PrivateDevices=yes
PrivateNetwork=yes
PrivateTmp=yes
ProtectClock=yes
ProtectControlGroups=yes
ProtectHome=yes
ProtectHostname=yes
ProtectKernelLogs=yes
ProtectKernelModules=yes
ProtectKernelTunables=yes
ProtectProc=invisible
ProtectSystem=strict
)";

std::string read_address(std::string text) {
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  for (const int family : {AF_INET, AF_INET6}) {
    in6_addr binary{};
    std::array<char, INET6_ADDRSTRLEN> usual{};
    if (::inet_pton(family, text.c_str(), &binary) != 1) continue;
    return ::inet_ntop(family, &binary, usual.data(), usual.size());
  }
  throw UserError("--listen takes an IP address, not '{}'", printable(text))
      .with_hint("write 0.0.0.0 or :: for all of the host's, and give the port with --port");
}

std::string read_token(const std::string& path) {
  std::string token = read_file(path);
  token.erase(token.find_last_not_of(" \t\r\n") + 1);
  const auto is_visible = [](unsigned char c) { return c > ' ' && c <= '~'; };
  if (!token.empty() && std::ranges::all_of(token, is_visible)) return token;
  throw UserError("{} holds no token, which is one word of visible ASCII", printable(path))
      .with_hint("make one with `openssl rand -hex 32 >{}`", printable(path));
}

std::vector<std::string> read_flags(const std::string& text) {
  std::vector<std::string> flags = split_command(text);
  if (!flags.empty() && !flags.front().starts_with("--")) {
    throw UserError("--server-flags takes flags, not '{}'", printable(flags.front()))
        .with_hint("write, say, --server-flags='--workers 2'");
  }
  for (const std::string& word : flags) {
    for (const std::string_view own : {"--host", "--port", "--token-file", "--weights"}) {
      if (word.substr(0, word.find('=')) != own) continue;
      throw UserError("--server-flags cannot have {}, which deploy sets", own)
          .with_hint("use deploy's own --listen, --port and --token-file");
    }
  }
  return flags;
}

bool needs_no_quotes(std::string_view word) { return is_plain_word(word, "/._-="); }

/// One word of ExecStart, in which systemd expands nothing.
std::string unit_word(std::string_view word) {
  if (needs_no_quotes(word)) return std::string(word);
  if (word == ";") return "\\;";
  std::string escaped;
  for (const char c : word) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < ' ' || byte > '~') {
      escaped += fmt::format("\\x{:02x}", byte);
      continue;
    }
    if (c == '%' || c == '$') escaped += c;
    if (c == '"' || c == '\\') escaped += '\\';
    escaped += c;
  }
  return '"' + escaped + '"';
}

std::string start_command(const Service& service, const ServiceFiles& files, Scope scope) {
  std::vector<std::string> words;
  // systemd refuses a program whose path has a quote, and reads `$` there unlike elsewhere.
  if (!needs_no_quotes(files.program)) words = {"/bin/sh", "-c", R"(exec "$0" "$@")"};
  words.push_back(files.program);
  words.insert(words.end(), service.flags.begin(), service.flags.end());
  if (!files.weights.empty()) words.insert(words.end(), {"--weights", files.weights});
  for (std::string& word : words) word = unit_word(word);
  if (!service.token.empty()) {
    words.emplace_back("--token-file");
    words.push_back(scope == Scope::system ? "${CREDENTIALS_DIRECTORY}/token"
                                           : unit_word(files.token));
  }
  return fmt::to_string(fmt::join(words, " "));
}

/// It may not be the system's own, on a Raspberry Pi with a 64-bit kernel.
std::string_view systemd_architecture(std::string_view architecture) {
  if (architecture == "x86_64") return "x86-64";
  return architecture == "aarch64" ? "arm64" : architecture;
}

}  // namespace

std::string Service::health_address() const {
  if (address == "0.0.0.0") return "127.0.0.1";
  return address == "::" ? "::1" : address;
}

Service read_service(const ServiceOptions& options) {
  if (options.port > UINT16_MAX) {
    throw UserError("--port takes a number up to {}, not {}", UINT16_MAX, options.port);
  }
  if (options.no_token && !options.token_file.empty())
    throw UserError("only one of --token-file and --no-token can be given");
  return {.address = read_address(options.listen.empty() ? "127.0.0.1" : options.listen),
          .port = options.port != 0 ? options.port : usual_port,
          .token = options.token_file.empty() ? "" : read_token(options.token_file),
          .flags = read_flags(options.server_flags),
          .health_timeout = health_timeout(options)};
}

int health_timeout(const ServiceOptions& options) {
  return options.health_timeout != 0 ? options.health_timeout : usual_health_timeout;
}

bool is_loopback(std::string_view address) {
  return address.starts_with("127.") || address == "::1";
}

std::string endpoint(std::string_view address, std::string_view port) {
  if (address.find(':') == std::string_view::npos) return fmt::format("{}:{}", address, port);
  return fmt::format("[{}]:{}", address, port);
}

std::string socket_unit(const std::string& name, const Service& service) {
  return fmt::format(socket_text, fmt::arg("name", name),
                     fmt::arg("endpoint", endpoint(service.address, std::to_string(service.port))));
}

std::string service_unit(const std::string& name, const Service& service, const ServiceFiles& files,
                         Scope scope, std::string_view architecture) {
  const bool is_system = scope == Scope::system;
  // The service's user is made when it starts, so it can own no file: systemd hands it the token.
  const bool has_credential = is_system && !service.token.empty();
  return fmt::format(
      service_text, fmt::arg("name", name),
      fmt::arg("command", start_command(service, files, scope)),
      fmt::arg("credential", has_credential ? "LoadCredential=token:" + files.token + "\n" : ""),
      fmt::arg("timeout", service.health_timeout),
      fmt::arg("architecture", systemd_architecture(architecture)),
      fmt::arg("sandbox", is_system ? system_sandbox : ""),
      fmt::arg("wanted_by", is_system ? "multi-user.target" : "default.target"));
}

}  // namespace hardtack
