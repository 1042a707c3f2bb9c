// The command line of Glow's model-compiler.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hardtack::cli {

/// Options as LLVM spells them: one dash or two, and a value after "=" or as the next word.
class GlowOptions {
 public:
  /// Throws UserError for an option that is unknown or asks for what we lack, and warns of those
  /// that will have no effect.
  explicit GlowOptions(std::span<const char* const> words);

  bool has(std::string_view name) const { return values_.contains(name); }
  /// The last that was given.
  std::string value(std::string_view name, const std::string& usual = {}) const;
  std::vector<std::string> values(std::string_view name) const;

  static std::string help();

 private:
  std::map<std::string_view, std::vector<std::string>> values_;
};

}  // namespace hardtack::cli
