#include "cli/report/images.h"

#include <fmt/ranges.h>

#include <set>

#include "package/oci/kubernetes.h"
#include "support/shell.h"
#include "support/text.h"

namespace hardtack::cli {
namespace {

namespace fs = std::filesystem;

/// Quoted only where a shell needs that.
std::string word(const std::string& text) {
  return printable(is_plain_word(text, "_-./:") ? text : shell_word(text));
}

std::string describe(const BuiltImage& image) {
  const std::string yaml = fs::path(image.layout).replace_extension(oci::kubernetes_suffix);
  const bool names_registry = image.reference.find('/') != std::string::npos;
  const std::string heading =
      fmt::format("\n{} is an image for {}.", printable(image.layout.string()),
                  fmt::join(image.platforms, ", "));
  if (!names_registry)
    return heading + " For a cluster, name its registry with --image REGISTRY/NAME.\n";
  return fmt::format(
      "{} To run it in a cluster:\n"
      "  skopeo copy --all --preserve-digests {} docker://{}\n"
      "  kubectl apply -f {}\n",
      heading, word("oci:" + image.layout.string()), image.reference, word(yaml));
}

}  // namespace

std::string describe_images(std::span<const Built> results) {
  std::string text;
  std::set<fs::path> described;
  for (const Built& built : results) {
    const std::optional<BuiltImage>& image = built.index ? built.index : built.image;
    if (image && described.insert(image->layout).second) text += describe(*image);
  }
  return text;
}

}  // namespace hardtack::cli
