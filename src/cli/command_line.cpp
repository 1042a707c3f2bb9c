#include "cli/command_line.h"

#include <fmt/ranges.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <cmath>

#include "support/error.h"
#include "support/overloaded.h"
#include "support/parse_number.h"
#include "support/suggest.h"

namespace hardtack::cli {
namespace {

constexpr const char* description =
    "hardtack compiles a trained model into C and native programs that need nothing installed.";

constexpr const char* overview = R"(Examples:
  hardtack inspect model.onnx                      what it takes, gives and costs
  hardtack run model.onnx -i photo.png -o out.npz  compile it and run it once
  hardtack verify model.onnx                       check the compiled code
  hardtack build model.onnx                        write the program dist/host/model

`hardtack VERB --help` gives each verb's options, and more examples.)";

/// Shows each flag as its verb declared it, without CLI11's own notes on types and counts.
class HelpFormatter : public CLI::Formatter {
 public:
  HelpFormatter() {
    column_width(28);
    label("SUBCOMMAND", "VERB");
    label("Positionals", "Arguments");
  }

  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_type_name().empty() ? "" : " " + option->get_type_name();
  }
};

template <typename T>
T number_for(const Flag& flag, const std::string& text, T least, std::string_view expected) {
  const std::optional<T> value = parse_number<T>(text);
  if (!value || !std::isfinite(*value) || *value < least) {
    throw UserError("{} takes {}, not \"{}\"", flag.names, expected, text);
  }
  return *value;
}

void store(const Flag& flag, const std::vector<std::string>& values) {
  const std::string& text = values.back();
  std::visit(
      Overloaded{
          [](bool*) { HT_UNREACHABLE(); },
          [&](int* count) { *count = number_for(flag, text, 1, "a whole number from 1 up"); },
          [&](std::uint64_t* number) {
            *number = number_for<std::uint64_t>(flag, text, 0, "a whole number from 0 up");
          },
          [&](std::optional<double>* number) {
            *number = number_for(flag, text, 0.0, "a number from 0 up");
          },
          [&](std::string* string) { *string = text; },
          [&](std::vector<std::string>* strings) { *strings = values; },
      },
      flag.destination);
}

void declare(CLI::App& app, const Flag& flag) {
  if (bool* const* on = std::get_if<bool*>(&flag.destination)) {
    app.add_flag(std::string(flag.names), **on, std::string(flag.help));
    return;
  }
  const auto receive = [&flag](const CLI::results_t& values) {
    store(flag, values);
    return true;
  };
  CLI::Option* option = app.add_option(std::string(flag.names), receive, std::string(flag.help));
  const bool is_positional = !flag.names.starts_with('-');
  option->required(is_positional && !flag.value.starts_with('['));
  if (!is_positional) option->type_name(std::string(flag.value));
  if (std::holds_alternative<std::vector<std::string>*>(flag.destination)) {
    option->expected(1, -1)->allow_extra_args(flag.value.ends_with("..."))->take_all();
  }
}

void check_verb(std::span<const Verb> verbs, std::string_view word) {
  std::vector<std::string_view> names;
  for (const Verb& verb : verbs) names.push_back(verb.name);
  if (word == "-h" || word == "--help" || word == "--version") return;
  if (std::find(names.begin(), names.end(), word) != names.end()) return;
  UserError error = word.empty() || word.starts_with('-')
                        ? UserError("a verb must come first")
                        : UserError("there is no verb named \"{}\"", word);
  throw std::move(error).with_hint("{}the verbs are {}; `hardtack --help` has examples",
                                   did_you_mean(word, names), fmt::join(names, ", "));
}

/// For the first of the words that is not one of the verb's flags, but nearly.
std::string suggest_flag(const CLI::App& verb, const std::vector<std::string>& unexpected) {
  std::vector<std::string> flags;
  for (const CLI::Option* option : verb.get_options()) {
    for (const std::string& name : option->get_lnames()) flags.push_back("--" + name);
  }
  for (const std::string& word : unexpected) {
    if (!word.starts_with('-')) continue;
    std::string suggestion = did_you_mean(word.substr(0, word.find('=')), flags);
    if (!suggestion.empty()) return suggestion;
  }
  return {};
}

}  // namespace

const Verb* parse_command_line(std::span<const Verb> verbs, int argc, const char* const* argv) {
  check_verb(verbs, argc > 1 ? argv[1] : "");
  CLI::App app(description, "hardtack");
  app.formatter(std::make_shared<HelpFormatter>());
  app.set_help_flag("-h,--help", "Print this help");
  app.set_version_flag("--version", "hardtack " HARDTACK_VERSION, "Print the version");
  app.require_subcommand(1);
  app.footer(overview);
  for (const Verb& verb : verbs) {
    CLI::App* command = app.add_subcommand(std::string(verb.name), std::string(verb.summary));
    command->group("Verbs")->footer("Examples:" + std::string(verb.examples));
    for (const Flags& group : verb.flags) {
      for (const Flag& flag : group) declare(*command, flag);
    }
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return nullptr;
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> chosen = app.get_subcommands();
    std::string message = error.what();
    if (dynamic_cast<const CLI::ExtrasError*>(&error) != nullptr) {  // It lists them backwards.
      message = fmt::format("unexpected: {}", fmt::join(app.remaining(/*recurse=*/true), " "));
    }
    throw UserError("{}", message)
        .with_hint("{}`hardtack {}--help` lists the options, with examples",
                   chosen.empty() ? "" : suggest_flag(*chosen.front(), app.remaining(true)),
                   chosen.empty() ? "" : chosen.front()->get_name() + " ");
  }
  const std::string chosen = app.get_subcommands().front()->get_name();
  return &*std::find_if(verbs.begin(), verbs.end(),
                        [&](const Verb& verb) { return verb.name == chosen; });
}

}  // namespace hardtack::cli
