#include "package/weights_file.h"

#include <fmt/format.h>

#include <vector>

#include "support/files.h"
#include "support/sha256.h"

namespace hardtack {
namespace {

constexpr int format_version = 1;
constexpr std::size_t heading_bytes = 128;
constexpr std::size_t alignment = 64;

}  // namespace

void write_weights_file(std::span<const ModelFiles> models, const std::filesystem::path& path) {
  AtomicFile file(path);
  for (const ModelFiles& model : models) {
    const MappedFile weights(model.file(".c.weights"));
    std::string heading = fmt::format("hardtack weights {} {} {}", format_version,
                                      sha256(weights.bytes()), weights.size());
    heading.resize(heading_bytes, ' ');
    heading.back() = '\n';
    file.write(std::as_bytes(std::span(heading)));
    file.write(weights.bytes());
    file.write(std::vector<std::byte>((alignment - weights.size() % alignment) % alignment));
  }
  file.commit();
}

}  // namespace hardtack
