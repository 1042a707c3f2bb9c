// Where a model that is built for Solana can run.
#pragma once

#include <string>
#include <string_view>

#include "run/place.h"

namespace hardtack::solana {

/// solana://..., or the URL of a node.
bool is_cluster_url(std::string_view text);

/// A virtual machine of its own for each run. Throws EnvironmentError if solders is missing.
Place vm_place();

/// The program that `deploy` put there. Throws as vm_place() does.
Place cluster_place(const std::string& url);

/// The program's C, compiled for this machine.
Place native_place();

}  // namespace hardtack::solana
