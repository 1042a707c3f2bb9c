#include "run/data/unicode.h"

#include "support/error.h"

namespace hardtack {
namespace {

void append_utf8(std::string& text, char32_t code) {
  if (code < 0x80) {
    text += static_cast<char>(code);
    return;
  }
  const int continuations = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  const unsigned lead = 0xff80U >> continuations;
  text += static_cast<char>(lead | code >> (6 * continuations));
  for (int i = continuations - 1; i >= 0; --i) {
    text += static_cast<char>(0x80 | (code >> (6 * i) & 0x3f));
  }
}

std::string decode_utf16(std::string_view bytes, bool big_endian) {
  const auto unit_at = [&](std::size_t at) {
    const auto first = static_cast<unsigned char>(bytes[at]);
    const auto second = static_cast<unsigned char>(bytes[at + 1]);
    return static_cast<char32_t>(big_endian ? first << 8 | second : second << 8 | first);
  };
  std::string text;
  for (std::size_t at = 0; at + 2 <= bytes.size(); at += 2) {
    char32_t code = unit_at(at);
    const bool is_high_surrogate = (code & 0xfc00) == 0xd800;
    if (is_high_surrogate && at + 4 <= bytes.size()) {
      at += 2;
      code = 0x10000 + ((code & 0x3ff) << 10 | (unit_at(at) & 0x3ff));
    }
    append_utf8(text, code);
  }
  return text;
}

std::string to_utf8(std::string_view bytes) {
  if (bytes.starts_with("\xff\xfe")) return decode_utf16(bytes.substr(2), false);
  if (bytes.starts_with("\xfe\xff")) return decode_utf16(bytes.substr(2), true);
  if (bytes.starts_with("\xef\xbb\xbf")) bytes.remove_prefix(3);
  return std::string(bytes);
}

}  // namespace

std::string decode_text(std::string_view bytes) {
  std::string text = to_utf8(bytes);
  if (text.find('\0') != std::string::npos) {
    throw UserError("it is not text in UTF-8, or in UTF-16 with a byte-order mark")
        .with_hint("save it as plain text in UTF-8");
  }
  return text;
}

}  // namespace hardtack
