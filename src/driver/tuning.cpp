#include "driver/tuning.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "package/stored_json.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr int format = 1;

}  // namespace

fs::path usual_tuning_file(const ModelSource& source) {
  fs::path model = fs::absolute(source.given_path()).lexically_normal();
  if (!model.has_filename()) model = model.parent_path();
  return model.replace_extension(".tuning.json");
}

Tuning read_tuning(const fs::path& file) {
  const std::string text = read_file(file);
  try {
    const StoredJson json = parse_stored_json(text);
    if (json.at("format").get<int>() == format) return json.at("processors").get<Tuning>();
  } catch (const std::exception&) {
    throw UserError("{} is damaged, or is no tuning", printable(file.string()))
        .with_hint("remove it and use --tune again, or build with --tuning none");
  }
  throw UserError("{} is a tuning from another version of hardtack", printable(file.string()))
      .with_hint("remove it and use --tune again, or build with --tuning none");
}

std::string print_tuning(const Tuning& tuning) {
  return Json{{"format", format}, {"processors", tuning}}.dump(2) + "\n";
}

std::string processor_of(const Target& target) {
  return fmt::format("{} ({})", target.cpu, target.isa.name);
}

Picks picks_for(const ModelSource& source, const Target& target) {
  const auto found = source.tuned.find(processor_of(target));
  return found == source.tuned.end() ? Picks() : found->second;
}

}  // namespace hardtack
