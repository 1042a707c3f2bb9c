#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "target/target.h"

namespace hardtack::tensorrt {

/// Where TensorRT is.
struct Installation {
  std::filesystem::path headers;
  std::filesystem::path libraries;  ///< Empty if there are only headers.

  /// Changes with the release.
  std::string identity() const;
};

/// The one in `folder`, the value of --tensorrt, or if that is empty in the usual places. Gives
/// nothing if only sources are to be written: for "none", and for a Jetson that is another machine.
/// Throws EnvironmentError if it is missing.
std::optional<Installation> find_installation(const std::string& folder, const Target& target);

}  // namespace hardtack::tensorrt
