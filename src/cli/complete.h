// The answers that the scripts in runtime/completion/ ask for at each press of Tab. They come from
// the tables that parse the command line, so a script never goes stale.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/verb.h"

namespace hardtack::cli {

/// What a script puts in the place of a verb.
inline constexpr std::string_view completion_request = "__complete";

/// `words` follow the command's name, and the last is the one being typed, which may be empty.
/// The first line of the answer is "files" if the shell is to complete a path, and otherwise
/// "words". Each further line is a whole word, a tab, and what the word means.
std::string complete(std::span<const Verb> verbs, std::vector<std::string> words);

}  // namespace hardtack::cli
