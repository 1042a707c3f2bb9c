// Untrusted text, made safe for each place where it is shown.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hardtack {

/// An identifier of C and C++ that resembles `name`. It is no keyword or common macro, is not
/// reserved, does not begin with a digit, and stays out of our own ht_ and hardtack_ names.
/// Different names may give the same identifier; an identifier that it gave stays as it is.
std::string c_identifier(std::string_view name);

/// A C string literal of exactly these bytes, in plain ASCII, quotes included.
std::string c_string_literal(std::string_view text);

/// One line of ASCII that can stand anywhere inside a /* comment */ or a // comment.
std::string c_comment_text(std::string_view text);

/// One line of valid UTF-8 that cannot steer a terminal. Controls, invisible and bidirectional
/// marks and stray bytes become escapes such as \x1b and \u202e.
std::string printable(std::string_view text);

/// Changes only ASCII letters.
std::string upper_case(std::string_view text);

/// The pieces between separators, empty ones included.
std::vector<std::string> split(std::string_view text, char separator);

}  // namespace hardtack
