// oci: NAME.oci, an image of the server, and the files that run it in a cluster.
#include "package/oci/image.h"
#include "package/oci/kubernetes.h"
#include "package/oci/names.h"
#include "package/package.h"
#include "package/programs.h"
#include "support/files.h"
#include "support/progress.h"
#include "toolchain/zig.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

/// Of the C library in the server. zig carries it, beside itself or as a system's package lays it
/// out.
void copy_licence_of_musl(const fs::path& file) {
  std::error_code ignored;
  const fs::path folder = fs::canonical(find_zig(), ignored).parent_path();
  for (const char* library : {"lib", "../lib/zig", "../lib"}) {
    const fs::path licence = folder / library / "libc/musl/COPYRIGHT";
    if (fs::exists(licence, ignored)) return write_file(file, read_file(licence));
  }
  note("The licence of musl is not beside this zig, so the image lacks it.");
}

}  // namespace

void make_oci(const PackageInput& input, const fs::path& out) {
  const fs::path root = input.scratch / "root";
  write_server_licences(root / "licences");
  if (input.models[0].description.options.cc.empty())
    copy_licence_of_musl(root / "licences/musl.txt");
  link_program(input, Program::server, Linkage::static_musl, root / oci::server_file);
  const oci::Image image = oci::write_image(root, input.name, oci::platform_of(*input.target),
                                            out / (input.name + oci::layout_suffix));

  std::vector<ManifestModel> models;
  models.reserve(input.models.size());
  for (const ModelFiles& model : input.models) models.push_back(model.description);
  oci::write_cluster_files({.name = input.name,
                            .reference = oci::image_reference(input.image, input.name),
                            .digest = image.manifest.digest,
                            .platforms = {image.platform},
                            .resources = oci::resources_for(models)},
                           out);
}

}  // namespace hardtack
