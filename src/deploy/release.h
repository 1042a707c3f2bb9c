// A release is a build together with all that says how it runs. Its ID is a hash of those.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "deploy/payload.h"
#include "deploy/scripts.h"
#include "deploy/service.h"

namespace hardtack {

/// A deployment's place on its host.
struct Site {
  std::string name;
  Scope scope = Scope::system;
  std::string root;
};

struct Release {
  std::string id;
  std::map<std::string, std::string> units;  ///< By the name of the file.
  Variables variables;                       ///< For runtime/deploy/store.sh.
};

/// The token's value is no part of it. There is a service if the payload is a server.
Release make_release(const Payload& payload, std::string_view architecture,
                     const std::optional<Service>& service, const Site& site);

}  // namespace hardtack
