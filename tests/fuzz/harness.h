// What libFuzzer's entries share. Bad input must end in a UserError; any other exception escapes,
// and is a finding.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string_view>

#include "support/error.h"
#include "support/files.h"

namespace hardtack::fuzz {

/// Each entry defines it.
void parse(std::string_view bytes);

/// For parsers that open files themselves.
inline const std::filesystem::path& folder() {
  static const TempFolder temporary;
  return temporary.path();
}

/// Takes a byte from the front, by which the fuzzer chooses among options.
inline std::uint8_t take_choice(std::string_view& bytes) {
  if (bytes.empty()) return 0;
  const auto choice = static_cast<std::uint8_t>(bytes.front());
  bytes.remove_prefix(1);
  return choice;
}

}  // namespace hardtack::fuzz
