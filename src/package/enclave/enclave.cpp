#include "package/enclave/enclave.h"

#include <nlohmann/json.hpp>

#include "package/enclave/sizes.h"
#include "package/programs.h"
#include "package/weights_file.h"
#include "support/files.h"

namespace hardtack::enclave {
namespace {

constexpr int sizes_format = 1;

/// For whoever chooses a machine, or limits a container's memory.
std::string print_sizes(const Contents& contents) {
  const Sizes& sizes = contents.sizes;
  const nlohmann::ordered_json json = {
      {"format", sizes_format},          {"program", contents.program},
      {"arguments", contents.arguments}, {"memory_bytes", sizes.memory()},
      {"image_bytes", sizes.image},      {"heap_bytes", sizes.heap},
      {"stack_bytes", sizes.stack},      {"threads", sizes.threads}};
  return json.dump(2) + "\n";
}

}  // namespace

Contents prepare(const PackageInput& input, std::string_view kind, Linking linking,
                 const std::filesystem::path& out) {
  const bool is_server = input.has_kind("server");
  Budget budget = is_server ? budget_of_server(input) : budget_of_executable(input);
  Contents contents{.folder = out / (input.name + "-" + std::string(kind)),
                    .is_server = is_server,
                    .program = is_server ? input.name + "-server" : input.name,
                    .weights = input.separate_weights ? weights_file_name(input.name) : "",
                    .arguments = std::move(budget.arguments),
                    .sizes = budget.sizes};
  make_folders(contents.folder);
  const std::filesystem::path program = contents.folder / contents.program;
  link_program(input, is_server ? Program::server : Program::executable,
               linking == Linking::static_musl ? Linkage::static_musl : Linkage::dynamic_musl,
               program);
  contents.sizes.image = image_size(program);
  write_file(contents.folder / "sizes.json", print_sizes(contents));
  return contents;
}

bool suits(const Target& target) {
  return target.architecture.platform == Platform::linux_kernel &&
         target.architecture.name == "x86_64";
}

}  // namespace hardtack::enclave
