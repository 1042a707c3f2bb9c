// scone: the program, SCONE's configuration, the template of a session's policy, and a script that
// signs and runs.
#include <fmt/format.h>

#include <string>
#include <vector>

#include "package/enclave/script.h"
#include "support/files.h"

namespace hardtack {
namespace {

using enclave::mib;

/// For SCONE's own buffers, such as those of system calls and encrypted files.
constexpr std::int64_t scone_heap = 32 * mib;
/// Places for threads in the enclave, beyond the program's. With them SCONE's usual 8 is the least.
constexpr int spare_places = 7;
/// The registers that the enclave may use: those up to AVX-512's.
constexpr int registers_of_avx512 = 0xe7;

/// For each of the program's threads: a queue of system calls, a thread inside the enclave, and one
/// outside that serves the queue. None is tied to a core.
std::string configuration(const enclave::Sizes& sizes) {
  std::string text = fmt::format("Q {}\n", sizes.threads);
  for (int queue = 0; queue < sizes.threads; ++queue)
    text += fmt::format("e -1 {0} 0\ns -1 {0} 0\n", queue);
  return text;
}

std::string command(const enclave::Contents& contents) {
  std::vector<std::string> words = {contents.program};
  const auto add = [&](const std::vector<std::string>& more) {
    words.insert(words.end(), more.begin(), more.end());
  };
  add(contents.arguments);
  if (!contents.weights.empty()) add({"--weights", "secret/" + contents.weights});
  if (contents.is_server) {
    add({"--host", "$HOST", "--port", "$PORT"});
  } else {
    add({"-i", "data/input", "-o", "data/output.npz"});
  }
  std::string text;
  for (const std::string& word : words) text += fmt::format("      - \"{}\"\n", word);
  if (contents.is_server) text += "      - \"--token-file=secret/token\"  # only with a token\n";
  return text;
}

constexpr std::string_view session_template =
    R"yaml(# Written by hardtack. `scone.sh sign` gives the variables their values.
# It tolerates no known weakness of a machine: add security.attestation.tolerate if you must.
version: "0.3.10"
name: "$SESSION"

services:
  - name: model
    image_name: model
    attestation:
      mrenclave: ["$MRENCLAVE"]
    pwd: "$FOLDER"
    command:
{command}
images:
  - name: model
    volumes:
      - name: secret
        path: "$VOLUME"
        update_policy: ephemeral

volumes:
  - name: secret
    fspf_key: "$VOLUME_KEY"
    fspf_tag: "$VOLUME_TAG"
)yaml";

std::string megabytes(std::int64_t bytes) { return fmt::format("{}M", bytes / mib); }

}  // namespace

void make_scone(const PackageInput& input, const std::filesystem::path& out) {
  const enclave::Contents contents =
      enclave::prepare(input, "scone", enclave::Linking::dynamic_musl, out);
  const enclave::Sizes& sizes = contents.sizes;
  write_file(contents.folder / "sgx-musl.conf", configuration(sizes));
  write_file(contents.folder / "session.yaml",
             fmt::format(session_template, fmt::arg("command", command(contents))));
  const bool needs_avx512 = input.target->isa.name.starts_with("avx512");
  enclave::write_script(contents, "scone",
                        {{"heap", megabytes(sizes.heap + sizes.stack + scone_heap)},
                         {"stack", megabytes(sizes.stack)},
                         {"places", std::to_string(sizes.threads + spare_places)},
                         {"registers", needs_avx512 ? std::to_string(registers_of_avx512) : ""}});
}

}  // namespace hardtack
