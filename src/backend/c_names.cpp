#include "backend/c_names.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace hardtack {
namespace {

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

/// The length of the comment, literal, word or other character that `text` begins with.
std::size_t token_length(std::string_view text) {
  if (text.starts_with("/*")) return std::min(text.find("*/", 2), text.size() - 2) + 2;
  if (text.starts_with("//")) return std::min(text.find('\n'), text.size());
  std::size_t end = 1;
  if (text[0] == '"' || text[0] == '\'') {
    while (end < text.size() && text[end] != text[0]) end += text[end] == '\\' ? 2 : 1;
    return std::min(end + 1, text.size());
  }
  while (is_word_character(text[0]) && end < text.size() && is_word_character(text[end])) ++end;
  return end;
}

}  // namespace

std::string rename_identifiers(std::string_view source,
                               const std::function<std::string(std::string_view)>& rename) {
  std::string result;
  while (!source.empty()) {
    const std::string_view token = source.substr(0, token_length(source));
    if (is_word_character(token[0]) && std::isdigit(token[0]) == 0) {
      result += rename(token);
    } else {
      result += token;
    }
    source.remove_prefix(token.size());
  }
  return result;
}

bool mentions(std::string_view code, std::string_view identifier) {
  const auto continues = [&](std::size_t at) {
    return at < code.size() && (std::isalnum(code[at]) != 0 || code[at] == '_');
  };
  for (auto at = code.find(identifier); at != std::string_view::npos;
       at = code.find(identifier, at + 1)) {
    if (!continues(at - 1) && !continues(at + identifier.size())) return true;
  }
  return false;
}

std::string section_comment(std::string_view title) {
  return fmt::format("/* {:=^92} */\n\n", fmt::format(" {} ", title));
}

}  // namespace hardtack
