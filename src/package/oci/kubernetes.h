#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "package/oci/image.h"
#include "package/oci/resources.h"

namespace hardtack::oci {

inline constexpr const char* kubernetes_suffix = ".kubernetes.yaml";
inline constexpr const char* kserve_suffix = ".kserve.yaml";

/// An image or an index, as a cluster is to run it.
struct Workload {
  std::string name;       ///< The package's.
  std::string reference;  ///< From image_reference().
  std::string digest;
  std::vector<ImagePlatform> platforms;
  Resources resources;
};

/// Writes NAME.kubernetes.yaml, with a Deployment, a Service and an autoscaler, and
/// NAME.kserve.yaml, with an InferenceService.
void write_cluster_files(const Workload& workload, const std::filesystem::path& folder);

}  // namespace hardtack::oci
