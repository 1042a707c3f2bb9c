// oci: NAME.oci, an image of the server, and the files that run it in a cluster.
#include "package/licence.h"
#include "package/oci/image.h"
#include "package/oci/kubernetes.h"
#include "package/oci/names.h"
#include "package/package.h"
#include "package/programs.h"

namespace hardtack {

void make_oci(const PackageInput& input, const std::filesystem::path& out) {
  const std::filesystem::path root = input.scratch / "root";
  write_own_licence(root / "licences");
  write_server_licences(input, root / "licences");
  link_program(input, Program::server, Linkage::static_musl, root / oci::server_file);
  const oci::Image image = oci::write_image(root, input.name, oci::platform_of(*input.target),
                                            out / (input.name + oci::layout_suffix));

  oci::write_cluster_files({.name = input.name,
                            .reference = oci::image_reference(input.image, input.name),
                            .digest = image.manifest.digest,
                            .platforms = {image.platform},
                            .resources = oci::resources_for(descriptions_of(input))},
                           out);
}

}  // namespace hardtack
