// Google Compute Engine, through the user's own gcloud and its credentials.
#pragma once

#include <filesystem>
#include <string>

#include "deploy/deploy.h"

namespace hardtack {

/// Deploys to gce://PROJECT/ZONE/[USER@]INSTANCE as to any Linux machine. It makes the instance if
/// asked to, but never starts, stops or deletes one.
void deploy_to_gce(const std::filesystem::path& built, const std::string& destination,
                   const DeployOptions& options);

}  // namespace hardtack
