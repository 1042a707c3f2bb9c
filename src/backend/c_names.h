// The identifiers of a C source. Comments and literals are text, and hold none.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace hardtack {

/// The source with each identifier replaced by what `rename` gives for it.
std::string rename_identifiers(std::string_view source,
                               const std::function<std::string(std::string_view)>& rename);

/// Whether an identifier appears in C text.
bool mentions(std::string_view code, std::string_view identifier);

/// A ruled line that begins a part of a generated file.
std::string section_comment(std::string_view title);

}  // namespace hardtack
