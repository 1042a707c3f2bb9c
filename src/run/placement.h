// What -t and --on ask for: the machine to build for, and the places to run on.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "run/place.h"

namespace hardtack {

/// A row of the table or, for ssh://HOST, what that machine says of its processor.
Target resolve_target(const std::string& name);

struct Placement {
  Target target;
  std::vector<Place> places;  ///< Fastest first. There is one at least.
};

/// `on` is the URL of a device or a Solana cluster, or "host", or empty. With no targets, it gives
/// that of `on`, or else the host's. Throws UserError for a bad name, and EnvironmentError if
/// nothing can run a target.
std::vector<Placement> find_placements(std::span<const std::string> targets, const std::string& on);

/// Throws UserError if any are given, and `on` is no cluster.
void check_cluster_options(const ClusterOptions& options, const std::string& on);

/// A built model, and the place that runs it fastest.
struct PlacedModel {
  Built built;
  Place place;
};

/// Opens what `build` wrote. `target` and `on` may be empty.
PlacedModel open_placed(const std::filesystem::path& path, const std::string& name,
                        const std::string& target, const std::string& on);

}  // namespace hardtack
