// A user's own program for Solana.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace hardtack {

struct LinkOptions {
  std::vector<std::string> files;  ///< C, if the name ends with .c, and else objects for bpfel.
  std::vector<std::string> include_folders;
  std::vector<std::string> macros;  ///< NAME or NAME=VALUE.
  std::string cc;                   ///< A Clang and its arguments; empty for zig.
};

/// Compiles and links the files. Objects alone need no compiler.
void link_program(const LinkOptions& options, const std::filesystem::path& program);

}  // namespace hardtack
