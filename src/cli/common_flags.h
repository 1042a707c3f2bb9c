// Flags that several verbs have, so that each is spelt and explained once.
#pragma once

#include <string>
#include <vector>

#include "cli/verb.h"
#include "run/runner.h"

namespace hardtack::cli {

/// The items of comma-separated lists, each once.
std::vector<std::string> distinct_items(const std::vector<std::string>& lists);

Flags declare(RunOptions& options);

Flag on_flag(std::string& url);
Flag json_flag(bool& json);
Flag priority_fee_flag(std::string& fee);
Flag yes_flag(bool& yes);

}  // namespace hardtack::cli
