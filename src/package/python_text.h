// Untrusted text and names, made safe for Python's source.
#pragma once

#include <string>
#include <string_view>

namespace hardtack {

/// A literal, quotes included, of what the bytes decode to as UTF-8 with surrogateescape.
std::string python_string_literal(std::string_view text);

/// Whether it is an ASCII identifier and no keyword, which a class would not mangle.
bool is_python_name(std::string_view text);

/// Whether a distribution or a top-level package of this name would clash with the standard
/// library, with NumPy, with pip or with a runtime that a wheel of ours can stand in for.
bool is_taken_in_python(std::string_view name);

}  // namespace hardtack
