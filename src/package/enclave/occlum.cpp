// occlum: the program, Occlum.json, the list of the image's files, and a script that signs and
// runs.
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "package/enclave/script.h"
#include "support/files.h"

namespace hardtack {
namespace {

using enclave::mib;
using Json = nlohmann::ordered_json;

/// Occlum's own heap, and the one that it gives the program for brk, are as in its template.
constexpr std::int64_t kernel_heap = 32 * mib;
constexpr std::int64_t break_heap = 32 * mib;
/// Occlum deals out the program's memory in chunks of this size, and may leave some partly used.
constexpr std::int64_t chunk = 32 * mib;
/// Its init runs first, in the same enclave. The one that fetches a key is a client of gRPC, and
/// this is what Occlum's template has room for.
constexpr std::int64_t memory_of_init = 300 * mib;
constexpr int threads_of_init = 32;
/// Occlum's own, such as the one that interrupts others.
constexpr int spare_threads = 4;

std::string megabytes(std::int64_t bytes) { return fmt::format("{}MB", bytes / mib); }

Json resource_limits(const enclave::Contents& contents) {
  std::int64_t memory = contents.sizes.memory() + break_heap + 2 * chunk;
  int threads = contents.sizes.threads + spare_threads;
  if (!contents.weights.empty()) {
    memory = std::max(memory, memory_of_init);
    threads = std::max(threads, threads_of_init);
  }
  return {{"kernel_space_heap_size", megabytes(kernel_heap + threads * mib)},
          {"kernel_space_stack_size", "1MB"},
          {"user_space_size", megabytes(memory)},
          {"max_num_of_threads", threads}};
}

/// The image, which is signed and may be encrypted, under a layer that takes what is written; and
/// one folder of the host's.
Json mounts() {
  const Json image = {{"target", "/"},
                      {"type", "sefs"},
                      {"source", "./build/mount/__ROOT"},
                      {"options", {{"MAC", ""}}}};
  const Json changes = {{"target", "/"}, {"type", "sefs"}, {"source", "./run/mount/__ROOT"}};
  const Json root = {
      {"target", "/"}, {"type", "unionfs"}, {"options", {{"layers", {image, changes}}}}};
  const Json host = {{"target", "/host"}, {"type", "hostfs"}, {"source", "./data"}};
  return {root, host};
}

Json configuration(const enclave::Contents& contents) {
  const Json no_id = {{"high", "0x0"}, {"low", "0x0"}};
  // The first process needs a stack for either init or the program.
  const std::int64_t stack = std::max(contents.sizes.stack, 4 * mib);
  return {{"resource_limits", resource_limits(contents)},
          {"process",
           {{"default_stack_size", megabytes(stack)},
            {"default_heap_size", megabytes(break_heap)},
            {"default_mmap_size", megabytes(contents.sizes.heap)}}},
          {"entry_points", Json::array({"/bin/" + contents.program})},
          {"env", {{"default", Json::array({"OCCLUM=yes"})}, {"untrusted", Json::array()}}},
          {"metadata",
           {{"product_id", 0},
            {"version_number", 0},
            {"debuggable", false},
            {"enable_kss", false},
            {"family_id", no_id},
            {"ext_prod_id", no_id}}},
          {"feature", {{"enable_edmm", false}}},
          {"mount", mounts()}};
}

/// The script makes `model` a link to the package's folder.
std::string bill_of_materials(const enclave::Contents& contents) {
  constexpr std::string_view entry = "  - target: {}\n    copy:\n      - files: [\"model/{}\"]\n";
  std::string text = "includes:\n  - base.yaml\ntargets:\n";
  text += fmt::format(entry, "/bin", contents.program);
  if (!contents.weights.empty()) text += fmt::format(entry, "/secret", contents.weights);
  return text;
}

}  // namespace

void make_occlum(const PackageInput& input, const std::filesystem::path& out) {
  const enclave::Contents contents =
      enclave::prepare(input, "occlum", enclave::Linking::dynamic_musl, out);
  write_file(contents.folder / "Occlum.json", configuration(contents).dump(2) + "\n");
  write_file(contents.folder / "bom.yaml", bill_of_materials(contents));
  enclave::write_script(contents, "occlum");
}

}  // namespace hardtack
