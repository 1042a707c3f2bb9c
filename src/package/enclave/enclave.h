// What the kinds for SGX have in common: the program, its arguments, and what it needs to run.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "package/package.h"

namespace hardtack::enclave {

inline constexpr std::int64_t mib = 1 << 20;

/// What the program needs at the largest dimensions. Each kind adds its library OS's own needs.
struct Sizes {
  std::int64_t image = 0;  ///< The program as it is loaded, with any weights that are in it.
  /// All that it maps or allocates: workspaces, tensors, files, separate weights, and the stacks of
  /// all threads but the first.
  std::int64_t heap = 0;
  std::int64_t stack = 0;  ///< Of the first thread. No other has a larger one.
  int threads = 0;         ///< The first included.

  /// Each of the three is a whole number of MiB.
  std::int64_t memory() const { return image + heap + stack; }
};

struct Contents {
  std::filesystem::path folder;  ///< `out`/NAME-KIND, where all of the kind's files go.
  bool is_server = false;
  std::string program;  ///< A file in the folder: NAME or NAME-server. Its name needs no quoting.
  std::string weights;  ///< A file in the folder, NAME.weights; empty if they are in the program.
  /// Those that hold the program to its sizes, such as --threads 2. None needs quoting. The kind
  /// adds --weights FILE, and -i and -o, or --host and --port.
  std::vector<std::string> arguments;
  Sizes sizes;
};

enum class Linking : std::uint8_t { static_musl, dynamic_musl };

/// Makes the folder, and puts the program and any separate weights in it. The program is the server
/// if that kind was asked for too, and otherwise the executable.
Contents prepare(const PackageInput& input, std::string_view kind, Linking linking,
                 const std::filesystem::path& out);

/// For a row of the table of kinds: Linux on x86-64.
bool suits(const Target& target);

}  // namespace hardtack::enclave
