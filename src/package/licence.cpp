#include "package/licence.h"

#include "support/files.h"
#include "support/runtime_files.h"

namespace hardtack {

std::string_view own_licence() { return runtime_file("licences/hardtack.txt"); }

void write_own_licence(const std::filesystem::path& folder) {
  make_folders(folder);
  write_file(folder / own_licence_file, own_licence());
}

std::vector<ManifestFile> files_without_licence(const ManifestModel& model) {
  std::vector<ManifestFile> files = model.files;
  std::erase_if(files, [](const ManifestFile& file) { return file.path == own_licence_file; });
  return files;
}

}  // namespace hardtack
