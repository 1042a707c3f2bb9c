// OCI image layouts: a folder of blobs named by their hashes, and an index.json that leads to one.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "target/target.h"

namespace hardtack::oci {

// What an image and the files for Kubernetes agree on.
inline constexpr std::string_view server_file = "server";  ///< In the root.
inline constexpr int server_port = 8000;
inline constexpr int server_user = 65532;  ///< And group: "nonroot", by the custom of such images.

inline constexpr const char* layout_suffix = ".oci";

/// A kind of processor, as Go spells it. The system is always Linux.
struct ImagePlatform {
  std::string_view architecture;
  std::string_view variant;  ///< May be empty.

  bool operator==(const ImagePlatform&) const = default;
};

bool has_platform(const Target& target);
ImagePlatform platform_of(const Target& target);
std::string to_string(const ImagePlatform& platform);  ///< "linux/arm/v7"

struct Blob {
  std::string digest;  ///< "sha256:..."
  std::int64_t size = 0;
};

/// The image for one platform.
struct Image {
  Blob manifest;
  ImagePlatform platform;
};

/// Makes a layout whose image runs the server among the files of `root`.
Image write_image(const std::filesystem::path& root, std::string_view title,
                  const ImagePlatform& platform, const std::filesystem::path& layout);

/// Of each image in an index: the BUILT folder that it came from, by name, and its digest.
using Origins = std::map<std::string, std::string>;

/// Makes a layout with an index of `images`, but without their blobs. Gives the index.
Blob write_index(std::span<const Image> images, const Origins& origins,
                 const std::filesystem::path& layout);

struct LayoutContents {
  Blob top;         ///< An image's manifest, or an index.
  Origins origins;  ///< Empty unless write_index() made it.
};

/// Gives nothing if the layout is missing or damaged, or has several names in it.
std::optional<LayoutContents> read_layout(const std::filesystem::path& layout);

}  // namespace hardtack::oci
