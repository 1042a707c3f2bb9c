// The identifiers of a C source. Comments and literals are text, and hold none.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace hardtack {

/// The source with each identifier replaced by what `rename` gives for it.
std::string rename_identifiers(std::string_view source,
                               const std::function<std::string(std::string_view)>& rename);

}  // namespace hardtack
