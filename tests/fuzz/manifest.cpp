// A built folder's manifest. One that is accepted must survive being written and read again.
#include "package/manifest.h"

#include "harness.h"

void hardtack::fuzz::parse(std::string_view bytes) {
  const std::filesystem::path file = folder() / "manifest.json";
  write_file(file, bytes);
  write_manifest(folder(), read_manifest(folder()));
  const std::string written = read_file(file);
  try {
    write_manifest(folder(), read_manifest(folder()));
  } catch (const UserError& error) {
    throw InternalError("our own manifest is refused: {}", error.what());
  }
  HT_ASSERT(read_file(file) == written);
}
