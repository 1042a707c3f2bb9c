#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "package/enclave/enclave.h"

namespace hardtack::enclave {

/// Names and values of a script's variables. No value has a quote.
using Variables = std::vector<std::pair<std::string_view, std::string>>;

/// Writes KIND.sh: variables that describe `contents`, `more` of them, and the files common.sh and
/// KIND.sh of runtime/enclave.
void write_script(const Contents& contents, std::string_view kind, const Variables& more = {});

}  // namespace hardtack::enclave
