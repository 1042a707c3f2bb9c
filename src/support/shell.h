// Untrusted text in commands and scripts.
#pragma once

#include <string>
#include <string_view>

namespace hardtack {

/// One word of a POSIX shell, in which nothing is expanded.
std::string shell_word(std::string_view text);

/// Whether it is not empty, and has only ASCII letters, digits and that punctuation.
bool is_plain_word(std::string_view text, std::string_view punctuation);

/// A plain word that no command takes for an option.
bool is_plain_operand(std::string_view text, std::string_view punctuation);

}  // namespace hardtack
