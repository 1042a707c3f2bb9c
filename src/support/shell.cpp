#include "support/shell.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "support/text.h"

namespace hardtack {

std::string shell_word(std::string_view text) {
  return fmt::format("'{}'", fmt::join(split(text, '\''), R"('\'')"));
}

bool is_plain_word(std::string_view text, std::string_view punctuation) {
  const auto is_plain = [&](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           punctuation.find(c) != std::string_view::npos;
  };
  return !text.empty() && std::ranges::all_of(text, is_plain);
}

bool is_plain_operand(std::string_view text, std::string_view punctuation) {
  return is_plain_word(text, punctuation) && !text.starts_with('-');
}

}  // namespace hardtack
