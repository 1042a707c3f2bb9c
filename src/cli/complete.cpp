#include "cli/complete.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "driver/back_end.h"
#include "import/import.h"
#include "package/package.h"
#include "support/environment.h"
#include "support/error.h"
#include "support/text.h"

namespace hardtack::cli {
namespace {

struct Offer {
  std::string word;
  std::string meaning;
};

using Offers = std::vector<Offer>;

/// What the finished words of a command line say.
struct Line {
  std::vector<std::string> arguments;  ///< Those that belong to no flag.
  const Flag* open = nullptr;          ///< The flag whose value may come next.
  bool needs_value = false;
};

const Flag* find_flag(const Verb& verb, std::string_view name) {
  for (const Flags& group : verb.flags) {
    for (const Flag& flag : group) {
      if (std::ranges::count(split(flag.names, ','), name) > 0) return &flag;
    }
  }
  return nullptr;
}

Line read_line(const Verb& verb, std::span<const std::string> words) {
  Line line;
  for (const std::string& word : words) {
    if (word.starts_with('-') && !line.needs_value) {
      const Flag* flag = find_flag(verb, word);
      line.needs_value = flag != nullptr && !std::holds_alternative<bool*>(flag->destination);
      line.open = line.needs_value ? flag : nullptr;
    } else if (line.open == nullptr) {
      line.arguments.push_back(word);
    } else {
      line.needs_value = false;
      if (!line.open->value.ends_with("...")) line.open = nullptr;
    }
  }
  return line;
}

template <typename Words>
Offers offers_of(const Words& words, std::string_view suffix = "") {
  Offers offers;
  for (const auto& word : words) offers.push_back({fmt::format("{}{}", word, suffix)});
  return offers;
}

Offers offer_verbs(std::span<const Verb> verbs) {
  Offers offers;
  for (const Verb& verb : verbs)
    offers.push_back({std::string(verb.name), std::string(verb.summary)});
  return offers;
}

Offers offer_flags(const Verb& verb) {
  Offers offers = {{"--help", "Print the options, with examples"}};
  for (const Flags& group : verb.flags) {
    for (const Flag& flag : group) {
      for (const std::string& name : split(flag.names, ','))
        offers.push_back({name, std::string(flag.help)});
    }
  }
  return offers;
}

Offers offer_targets() {
  Offers offers;
  for (const Target& target : all_targets()) {
    offers.push_back({target.name, target.cpu});
    if (!target.alias.empty()) offers.push_back({std::string(target.alias), target.cpu});
  }
  return offers;
}

Offers offer_kinds() {
  std::set<std::string_view> names;
  for (const PackageKind& kind : all_package_kinds()) names.insert(kind.name);
  return offers_of(names);
}

Offers offer_precisions() {
  std::set<std::string_view> names;
  for (const Target& target : all_targets()) {
    for (const Precision precision : back_end_of(target).precisions)
      names.insert(to_string(precision));
  }
  return offers_of(names);
}

/// The shell has not yet expanded "~", and `build` takes NAME=FILE.
std::filesystem::path path_in(const std::string& argument) {
  std::error_code ignored;
  if (std::filesystem::exists(argument, ignored)) return argument;
  const std::string path = argument.substr(argument.find('=') + 1);
  const std::optional<std::string> home = environment_variable("HOME");
  return path.starts_with("~/") && home ? *home + path.substr(1) : path;
}

/// From the models that are on the line already.
Offers offer_names(const Line& line, std::set<std::string> ModelNames::*list,
                   std::string_view suffix) {
  std::set<std::string> names;
  for (const std::string& argument : line.arguments) {
    const std::filesystem::path path = path_in(argument);
    std::error_code ignored;
    if (std::filesystem::is_other(path, ignored)) continue;  // A pipe would hang the shell.
    try {
      names.merge(model_names(path).*list);
    } catch (const Error&) {
      continue;  // A line that is half typed is often wrong.
    }
  }
  names.erase("");
  return offers_of(names, suffix);
}

/// The lower-case alternatives in what --help shows for a value, such as "FILE|none".
Offers offer_literals(std::string_view value) {
  std::vector<std::string> words = split(value.substr(0, value.find('[')), '|');
  std::erase_if(words, [](const std::string& word) {
    return word.empty() || word[0] < 'a' || word[0] > 'z';
  });
  return offers_of(words);
}

Offers offer_values(const Flag& flag, const Line& line) {
  const std::string name = split(flag.names, ',').back();
  if (flag.value.starts_with("TARGET")) return offer_targets();
  if (name == "--emit") return offer_kinds();
  if (name == "--precision") return offer_precisions();
  if (name == "--dim") return offer_names(line, &ModelNames::labels, "=");
  if (name == "--shape" || name == "--fix" || name == "--pixels")
    return offer_names(line, &ModelNames::inputs, "=");
  if (name == "--from" || name == "--to") return offer_names(line, &ModelNames::tensors, "");
  return offer_literals(flag.value);
}

bool takes_path(const Flag& flag) {
  return std::ranges::any_of(split(flag.value, '|'), [](std::string_view form) {
    return form == "FILE" || form == "DIR" || form == "OUTPUT" || form == "INPUT..." ||
           form == "OUTPUT..." || form == "PROGRAM.so";
  });
}

bool takes_list(const Flag& flag) {
  return std::holds_alternative<std::vector<std::string>*>(flag.destination) &&
         flag.value.find('=') == std::string_view::npos && !takes_path(flag);
}

/// `settled` is the part of the word that comes before each offer. A name from a model may hold
/// anything, and is left out if it could break a line or steer the terminal.
std::string lines_of(const Offers& offers, const std::string& typed, std::size_t settled = 0) {
  std::string lines;
  for (const Offer& offer : offers) {
    const std::string word = typed.substr(0, settled) + offer.word;
    if (word.starts_with(typed) && printable(word) == word)
      lines += fmt::format("{}\t{}\n", word, offer.meaning);
  }
  return lines;
}

std::string complete_value(const Flag& flag, const Line& line, const std::string& typed,
                           std::size_t start) {
  const bool is_path = takes_path(flag);
  if (takes_list(flag)) start = std::max(start, typed.rfind(',') + 1);
  const std::string lines = lines_of(offer_values(flag, line), typed, start);
  return is_path && (lines.empty() || typed.size() == start) ? "files\n" : "words\n" + lines;
}

const Flag* first_positional(const Verb& verb) {
  for (const Flags& group : verb.flags) {
    for (const Flag& flag : group) {
      if (!flag.names.starts_with('-')) return &flag;
    }
  }
  return nullptr;
}

}  // namespace

std::string complete(std::span<const Verb> verbs, std::vector<std::string> words) {
  if (words.empty()) words.emplace_back();
  const std::string& typed = words.back();
  if (words.size() == 1) {
    const Offers flags = {{"--help", "Print the verbs"}, {"--version", "Print the version"}};
    return "words\n" + lines_of(typed.starts_with('-') ? flags : offer_verbs(verbs), typed);
  }
  const auto verb = std::ranges::find(verbs, words.front(), &Verb::name);
  if (verb == verbs.end()) return "files\n";

  const Line line = read_line(*verb, std::span(words).subspan(1, words.size() - 2));
  if (line.needs_value) return complete_value(*line.open, line, typed, 0);
  if (const std::size_t equals = typed.find('=');
      typed.starts_with("--") && equals != std::string::npos) {
    const Flag* flag = find_flag(*verb, typed.substr(0, equals));
    return flag != nullptr ? complete_value(*flag, line, typed, equals + 1) : "words\n";
  }
  if (typed.starts_with('-')) return "words\n" + lines_of(offer_flags(*verb), typed);
  const Flag* argument = first_positional(*verb);
  if (argument == nullptr) return "words\n";
  const Offers literals = offer_literals(argument->value);
  return literals.empty() ? "files\n" : "words\n" + lines_of(literals, typed);
}

}  // namespace hardtack::cli
