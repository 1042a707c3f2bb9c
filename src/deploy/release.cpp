#include "deploy/release.h"

#include <fmt/ranges.h>

#include "support/sha256.h"
#include "support/shell.h"

namespace hardtack {
namespace {

constexpr std::size_t id_length = 12;

/// What the host must know to start it again, with no build at hand.
std::string settings_of(const Payload& payload, const Service* service) {
  Variables settings = {{"program", payload.program.path},
                        {"weights", payload.weights ? payload.weights->path : ""},
                        {"address", ""}};
  if (service != nullptr) {
    std::vector<std::string> flags = service->flags;
    for (std::string& flag : flags) flag = shell_word(flag);
    settings["address"] = service->address;
    settings["port"] = std::to_string(service->port);
    settings["health_address"] = service->health_address();
    settings["has_token"] = service->token.empty() ? "" : "yes";
    settings["server_flags"] = fmt::to_string(fmt::join(flags, " "));
  }
  return assignments(settings);
}

Release release_called(const std::string& id, const Payload& payload, std::string_view architecture,
                       const Service* service, const Site& site) {
  Release release{.id = id};
  std::vector<std::string> sums;
  // The host ends each text with a newline.
  const auto add_text = [&](const std::string& variable, const std::string& file,
                            const std::string& text) {
    release.variables[variable] = text;
    sums.push_back(sha256(text + "\n") + "  " + file);
  };
  const auto add_unit = [&](const std::string& kind, const std::string& text) {
    const std::string file = fmt::format("hardtack-{}.{}", site.name, kind);
    release.units[file] = text + "\n";
    add_text(kind + "_text", file, text);
  };

  for (const ManifestFile& file : payload.files()) {
    release.variables["files"] += fmt::format("{}:{} ", file.sha256, file.path);
    sums.push_back(file.sha256 + "  " + file.path);
  }
  if (service != nullptr) {
    const std::string folder = fmt::format("{}/releases/{}/", site.root, id);
    const ServiceFiles files{.program = folder + payload.program.path,
                             .weights = payload.weights ? folder + payload.weights->path : "",
                             .token = site.root + "/token"};
    add_unit("socket", socket_unit(site.name, *service));
    add_unit("service", service_unit(site.name, *service, files, site.scope, architecture));
  }
  add_text("settings_text", "settings", settings_of(payload, service));
  release.variables["sums_text"] = fmt::to_string(fmt::join(sums, "\n"));
  release.variables["release"] = id;
  return release;
}

}  // namespace

Release make_release(const Payload& payload, std::string_view architecture,
                     const std::optional<Service>& service, const Site& site) {
  const Service* given = service ? &*service : nullptr;
  // A unit names the release's folder, so the ID is the hash of a draft that has none.
  const Release draft = release_called("", payload, architecture, given, site);
  const std::string id = sha256(draft.variables.at("sums_text")).substr(0, id_length);
  return release_called(id, payload, architecture, given, site);
}

}  // namespace hardtack
