// Deploys to a Linux machine: a server as a systemd service, or else an executable.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "deploy/deploy.h"
#include "deploy/host.h"
#include "deploy/steps.h"

namespace hardtack {

/// Gives the host, and adds to the steps whatever it took to have one. It gives null if there is
/// nothing more to do, as in a dry run for a machine that does not exist yet. `architecture` is the
/// build's Architecture::name, and is empty for --rollback and --remove.
using Connect = std::function<std::unique_ptr<Host>(Steps&, std::string_view architecture)>;

/// Checks the options and the build before it connects, so that a slip costs no machine. Prints the
/// steps and the result.
void deploy_to_linux(const std::filesystem::path& built, const std::string& destination,
                     const DeployOptions& options, const Connect& connect);

void deploy_over_ssh(const std::filesystem::path& built, const std::string& destination,
                     const DeployOptions& options);

}  // namespace hardtack
