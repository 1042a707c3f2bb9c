#include "package/oci/image.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <vector>

#include "package/oci/layer.h"
#include "package/stored_json.h"
#include "support/error.h"
#include "support/files.h"
#include "support/sha256.h"

namespace hardtack::oci {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr std::string_view index_type = "application/vnd.oci.image.index.v1+json";
constexpr std::string_view manifest_type = "application/vnd.oci.image.manifest.v1+json";
constexpr std::string_view config_type = "application/vnd.oci.image.config.v1+json";
constexpr std::string_view layer_type = "application/vnd.oci.image.layer.v1.tar+gzip";

/// Begins the annotations that hold Origins. They lie in index.json, so no digest depends on them.
constexpr std::string_view origin_prefix = "hardtack.v1.folder.";

struct PlatformRow {
  std::string_view architecture;  ///< As the table of targets spells it.
  ImagePlatform platform;
};

constexpr PlatformRow platforms[] = {
    {"x86_64", {"amd64", ""}},
    {"aarch64", {"arm64", "v8"}},
    {"arm", {"arm", "v7"}},
    {"riscv64", {"riscv64", ""}},
};

const PlatformRow* find_platform(const Target& target) {
  const auto* row =
      std::ranges::find(platforms, target.architecture.name, &PlatformRow::architecture);
  return row == std::end(platforms) ? nullptr : row;
}

Json platform_json(const ImagePlatform& platform) {
  Json json = {{"architecture", platform.architecture}, {"os", "linux"}};
  if (!platform.variant.empty()) json["variant"] = platform.variant;
  return json;
}

Json descriptor(std::string_view type, const Blob& blob) {
  return {{"mediaType", type}, {"digest", blob.digest}, {"size", blob.size}};
}

Json descriptor(const Image& image) {
  Json json = descriptor(manifest_type, image.manifest);
  json["platform"] = platform_json(image.platform);
  return json;
}

Json index_json(const std::vector<Json>& descriptors) {
  return {{"schemaVersion", 2}, {"mediaType", index_type}, {"manifests", descriptors}};
}

/// Moves a file to its place among the blobs.
Blob adopt_blob(const fs::path& file, const fs::path& layout) {
  const std::string hash = sha256_of_file(file);
  const auto size = static_cast<std::int64_t>(fs::file_size(file));
  make_folders(layout / "blobs/sha256");
  rename_file(file, layout / "blobs/sha256" / hash);
  return {"sha256:" + hash, size};
}

Blob add_blob(const Json& json, const fs::path& layout) {
  write_file(layout / "draft", json.dump());
  return adopt_blob(layout / "draft", layout);
}

void finish_layout(Json top, const Origins& origins, const fs::path& layout) {
  top["annotations"]["org.opencontainers.image.ref.name"] = "latest";
  Json index = index_json(std::vector<Json>(1, top));
  for (const auto& [folder, digest] : origins)
    index["annotations"][std::string(origin_prefix) + folder] = digest;
  write_file(layout / "index.json", index.dump(2) + "\n");
  write_file(layout / "oci-layout", "{\"imageLayoutVersion\": \"1.0.0\"}\n");
}

Json config_json(std::string_view title, const ImagePlatform& platform,
                 const std::string& tar_hash) {
  Json json = platform_json(platform);
  json["created"] = "1970-01-01T00:00:00Z";
  Json& process = json["config"];
  process["User"] = fmt::format("{0}:{0}", server_user);
  // As part of Cmd, the address would be lost with the first option that a user gives.
  process["Entrypoint"] = Json::array({fmt::format("/{}", server_file), "--host", "0.0.0.0"});
  process["WorkingDir"] = "/";
  process["ExposedPorts"][fmt::format("{}/tcp", server_port)] = Json::object();
  process["Labels"]["org.opencontainers.image.title"] = title;
  json["rootfs"] = {{"type", "layers"}, {"diff_ids", Json::array({"sha256:" + tar_hash})}};
  json["history"][0] = {{"created", json["created"]}, {"created_by", "hardtack " HARDTACK_VERSION}};
  return json;
}

}  // namespace

bool has_platform(const Target& target) {
  return target.architecture.platform == Platform::linux_kernel && find_platform(target) != nullptr;
}

ImagePlatform platform_of(const Target& target) {
  const PlatformRow* row = find_platform(target);
  HT_ASSERT(row != nullptr);
  ImagePlatform platform = row->platform;
  if (platform.variant == "v7" && target.zig_cpu == target.architecture.oldest_cpu)
    platform.variant = "v6";
  return platform;
}

std::string to_string(const ImagePlatform& platform) {
  return fmt::format("linux/{}{}{}", platform.architecture, platform.variant.empty() ? "" : "/",
                     platform.variant);
}

Image write_image(const fs::path& root, std::string_view title, const ImagePlatform& platform,
                  const fs::path& layout) {
  make_folders(layout);
  const std::string tar_hash = write_layer(root, layout / "draft");
  const Blob layer = adopt_blob(layout / "draft", layout);
  const Blob config = add_blob(config_json(title, platform, tar_hash), layout);
  const Json manifest = {{"schemaVersion", 2},
                         {"mediaType", manifest_type},
                         {"config", descriptor(config_type, config)},
                         {"layers", Json::array({descriptor(layer_type, layer)})}};
  Image image = {add_blob(manifest, layout), platform};
  finish_layout(descriptor(image), {}, layout);
  return image;
}

Blob write_index(std::span<const Image> images, const Origins& origins, const fs::path& layout) {
  std::vector<Image> ordered(images.begin(), images.end());
  // A client may take the first that it can run, so v7 goes before v6, and arm64 before both.
  std::ranges::sort(ordered, std::greater(),
                    [](const Image& image) { return to_string(image.platform); });
  std::vector<Json> descriptors;
  descriptors.reserve(ordered.size());
  for (const Image& image : ordered) descriptors.push_back(descriptor(image));
  make_folders(layout);
  Blob index = add_blob(index_json(descriptors), layout);
  finish_layout(descriptor(index_type, index), origins, layout);
  return index;
}

std::optional<LayoutContents> read_layout(const fs::path& layout) {
  std::error_code ignored;
  if (!fs::is_regular_file(layout / "index.json", ignored)) return std::nullopt;
  try {
    const StoredJson index = parse_stored_json(read_file(layout / "index.json"));
    if (index.at("manifests").size() != 1) return std::nullopt;
    const StoredJson& top = index.at("manifests").at(0);
    LayoutContents contents;
    top.at("digest").get_to(contents.top.digest);
    top.at("size").get_to(contents.top.size);
    const StoredJson annotations = index.value("annotations", StoredJson::object());
    for (const auto& [key, digest] : annotations.items()) {
      if (key.starts_with(origin_prefix))
        digest.get_to(contents.origins[key.substr(origin_prefix.size())]);
    }
    return contents;
  } catch (const Json::exception&) {
    return std::nullopt;
  } catch (const UserError&) {
    return std::nullopt;
  }
}

}  // namespace hardtack::oci
