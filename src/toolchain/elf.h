// The symbols of ELF object files.
#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>

namespace hardtack {

struct ObjectSymbols {
  std::set<std::string> defined;  ///< Those that other objects can refer to.
  std::set<std::string> needed;   ///< Those that another object must define.
};

/// Gives nothing unless the file is a little-endian ELF object.
std::optional<ObjectSymbols> read_symbols(const std::filesystem::path& object);

/// Makes every symbol that the object defines local to it, but for `kept`.
void localise_symbols(const std::filesystem::path& object, const std::set<std::string>& kept);

/// Takes the prefix off the name of every symbol that has it.
void remove_symbol_prefix(const std::filesystem::path& object, const std::string& prefix);

}  // namespace hardtack
