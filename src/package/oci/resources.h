#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "package/manifest.h"

namespace hardtack::oci {

/// What one container needs, with one worker of one thread.
struct Resources {
  std::int64_t usual_memory = 0;            ///< At the typical sizes.
  std::optional<std::int64_t> most_memory;  ///< Whatever clients send, if all sizes have bounds.
  std::int64_t max_body = 0;                ///< For --max-body, which holds the server to that.
};

/// For a server of these models.
Resources resources_for(std::span<const ManifestModel> models);

/// What serves on either of two targets, for the same models.
Resources enough_for_both(const Resources& a, const Resources& b);

}  // namespace hardtack::oci
