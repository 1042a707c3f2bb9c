#include "support/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <optional>

namespace hardtack {
namespace {

// Keywords of C, C++ and their GNU dialects, and names that compilers or freestanding headers take.
constexpr std::string_view taken_words =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t"
    " char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr"
    " constinit continue decltype default delete do double dynamic_cast else enum errno explicit"
    " export extern false float for friend goto i386 if inline int linux long main mutable"
    " namespace new noexcept not not_eq NULL nullptr offsetof operator or or_eq private protected"
    " public register reinterpret_cast requires restrict return short signed sizeof static"
    " static_assert static_cast struct switch template this thread_local throw true try typedef"
    " typeid typename typeof typeof_unqual union unix unsigned using virtual void volatile wchar_t"
    " while xor xor_eq int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t size_t"
    " ptrdiff_t ";

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
bool is_plain_ascii(char c) { return c >= ' ' && c <= '~'; }

bool is_ours(std::string identifier) {
  for (char& c : identifier) c = is_upper(c) ? static_cast<char>(c - 'A' + 'a') : c;
  identifier += '_';
  return identifier.starts_with("ht_") || identifier.starts_with("hardtack_");
}

struct CodePoint {
  char32_t value;
  std::size_t bytes;
};

std::optional<CodePoint> decode_utf8(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return CodePoint{lead, 1};
  const std::size_t bytes = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc2 || lead > 0xf4 || text.size() < bytes) return std::nullopt;
  char32_t value = lead & (0x7f >> bytes);
  for (const char c : text.substr(1, bytes - 1)) {
    if ((c & 0xc0) != 0x80) return std::nullopt;
    value = value << 6 | (c & 0x3f);
  }
  constexpr char32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = value >= 0xd800 && value <= 0xdfff;
  if (value < smallest[bytes] || value > 0x10ffff || surrogate) return std::nullopt;
  return CodePoint{value, bytes};
}

bool is_hidden(char32_t c) {
  return c < 0x20 || (c >= 0x7f && c <= 0x9f) || c == 0x61c || (c >= 0x200b && c <= 0x200f) ||
         (c >= 0x2028 && c <= 0x202e) || (c >= 0x2060 && c <= 0x206f) || c == 0xfeff;
}

std::string hex_escape(char byte) {
  return fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
}

}  // namespace

std::string c_identifier(std::string_view name) {
  std::string identifier;
  for (const char c : name) {
    if (is_digit(c) || is_upper(c) || is_lower(c)) {
      identifier += c;
    } else if (!identifier.empty() && identifier.back() != '_') {
      identifier += '_';
    }
  }
  if (identifier.ends_with('_')) identifier.pop_back();
  if (identifier.empty()) return "m";
  const bool taken = taken_words.find(fmt::format(" {} ", identifier)) != std::string_view::npos;
  return taken || is_digit(identifier[0]) || is_ours(identifier) ? "m_" + identifier : identifier;
}

std::string c_string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\' || (c == '?' && literal.back() == '?')) {
      literal += {'\\', c};
    } else if (is_plain_ascii(c)) {
      literal += c;
    } else {  // Unlike a hexadecimal escape, three octal digits cannot swallow what follows.
      literal += fmt::format("\\{:03o}", static_cast<unsigned char>(c));
    }
  }
  return literal + '"';
}

std::string c_comment_text(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    const char last = safe.empty() ? ' ' : safe.back();
    if ((last == '*' && c == '/') || (last == '/' && c == '*') || (last == '?' && c == '?')) {
      safe += ' ';
    }
    safe += is_plain_ascii(c) && c != '\\' ? std::string(1, c) : hex_escape(c);
  }
  return safe;
}

std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const std::optional<CodePoint> point = decode_utf8(text);
    const std::size_t bytes = point ? point->bytes : 1;
    if (point && !is_hidden(point->value)) {
      safe += text.substr(0, bytes);
    } else if (point && bytes > 1) {
      safe += fmt::format("\\u{:04x}", static_cast<unsigned>(point->value));
    } else {
      safe += hex_escape(text[0]);
    }
    text.remove_prefix(bytes);
  }
  return safe;
}

std::string upper_case(std::string_view text) {
  std::string result;
  for (const char c : text) result += c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return result;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces(1);
  for (const char c : text) {
    if (c == separator) {
      pieces.emplace_back();
    } else {
      pieces.back() += c;
    }
  }
  return pieces;
}

}  // namespace hardtack
