// A server as systemd runs it: what the flags ask for, and the two units that say so.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "deploy/deploy.h"

namespace hardtack {

enum class Scope : std::uint8_t { system, user };

struct Service {
  std::string address;  ///< An IP address, in its usual spelling.
  int port = 0;
  std::string token;  ///< The secret itself; empty for none.
  std::vector<std::string> flags;
  int health_timeout = 0;

  /// Where the host itself finds it.
  std::string health_address() const;
};

/// Fills in the defaults and reads the token. Throws UserError for what cannot be.
Service read_service(const ServiceOptions& options);

/// In seconds.
int health_timeout(const ServiceOptions& options);

bool is_loopback(std::string_view address);

/// "127.0.0.1:8000", "[::1]:8000"
std::string endpoint(std::string_view address, std::string_view port);

/// Where the files of a service are on its host. The paths are any text of one line.
struct ServiceFiles {
  std::string program;
  std::string weights;  ///< Empty if they are in the program.
  std::string token;
};

std::string socket_unit(const std::string& name, const Service& service);

/// `architecture` is the program's.
std::string service_unit(const std::string& name, const Service& service, const ServiceFiles& files,
                         Scope scope, std::string_view architecture);

}  // namespace hardtack
