#pragma once

#include <string>
#include <string_view>

namespace hardtack {

/// The text of a file in UTF-8, without its byte-order mark. Windows programs often save UTF-16.
std::string decode_text(std::string_view bytes);

}  // namespace hardtack
