// server: NAME-server, the models and the server of runtime/server in one static file.
#include "package/package.h"
#include "package/program_sources.h"
#include "package/programs.h"

namespace hardtack {

void make_server(const PackageInput& input, const std::filesystem::path& out) {
  link_program(input, Program::server, Linkage::static_musl, out / (input.name + "-server"));
  write_server_licences(input, out / program_folder / "licences");
}

}  // namespace hardtack
