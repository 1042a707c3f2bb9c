#include "import/paddle/location.h"

#include <fmt/ranges.h>

#include <fstream>

#include "support/error.h"
#include "support/extension.h"
#include "support/text.h"

namespace hardtack::paddle {
namespace {

namespace fs = std::filesystem;

/// The files of Paddle 1.
constexpr std::string_view fluid_graph = "__model__";
constexpr std::string_view fluid_parameters = "__params__";

bool is_file(const fs::path& path) {
  std::error_code missing;
  return fs::is_regular_file(path, missing);
}

/// In capitals, if only that file exists.
fs::path with_suffix(const fs::path& prefix, std::string_view suffix) {
  const fs::path usual = fs::path(prefix) += suffix;
  const fs::path in_capitals = fs::path(prefix) += upper_case(suffix);
  return !is_file(usual) && is_file(in_capitals) ? in_capitals : usual;
}

fs::path prefix_of(fs::path file) { return file.replace_extension(); }

/// Other tools leave JSON of their own beside a model.
bool starts_like_pir(const fs::path& path) {
  std::string head(256, '\0');
  std::ifstream(path, std::ios::binary).read(head.data(), std::ssize(head));
  return head.find("\"base_code\"") != std::string::npos;
}

Location of_graph(const fs::path& graph) {
  return {graph, lower_case_extension(graph) == ".json" ? Format::pir : Format::legacy,
          with_suffix(prefix_of(graph), ".pdiparams")};
}

/// Of both formats the newer wins, as it does in Paddle.
std::optional<Location> of_prefix(const fs::path& prefix) {
  const fs::path pir = with_suffix(prefix, ".json");
  const fs::path legacy = with_suffix(prefix, ".pdmodel");
  if (is_file(pir) && starts_like_pir(pir)) return of_graph(pir);
  if (is_file(legacy)) return of_graph(legacy);
  if (is_file(pir) && is_file(with_suffix(prefix, ".pdiparams"))) return of_graph(pir);
  return std::nullopt;
}

Location of_fluid_folder(const fs::path& folder) {
  Location location{.graph = folder / fluid_graph};
  for (const fs::path& file : {folder / "params", folder / fluid_parameters}) {
    if (is_file(file)) location.parameters = file;
  }
  return location;
}

std::optional<Location> of_folder(const fs::path& folder) {
  std::set<std::string> prefixes;
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
    const fs::path& file = entry.path();
    const std::string extension = lower_case_extension(file);
    const bool may_be_graph = extension == ".pdmodel" || extension == ".json";
    if (may_be_graph && of_prefix(prefix_of(file))) prefixes.insert(file.stem().string());
  }
  if (prefixes.size() > 1) {
    throw UserError("{} holds several Paddle models: {}", folder.string(),
                    fmt::join(prefixes, ", "))
        .with_hint("choose one, as in {}", (folder / *prefixes.begin()).string());
  }
  if (!prefixes.empty()) return of_prefix(folder / *prefixes.begin());
  if (is_file(folder / fluid_graph)) return of_fluid_folder(folder);
  return std::nullopt;
}

std::optional<Location> of_file(const fs::path& file) {
  const std::string extension = lower_case_extension(file);
  if (extension == ".pdmodel" || extension == ".json") return of_graph(file);
  if (file.filename() == fluid_graph || file.filename() == fluid_parameters) {
    return of_fluid_folder(file.parent_path());
  }
  if (extension == ".pdparams") {
    throw UserError("{}: this is a Paddle checkpoint, which holds weights but no graph",
                    file.string())
        .with_hint("load it into its model, and save that with paddle.jit.save()");
  }
  if (extension != ".pdiparams") return std::nullopt;
  if (std::optional<Location> location = of_prefix(prefix_of(file))) return location;
  throw UserError("{}: these are a Paddle model's weights, and its graph is missing", file.string())
      .with_hint("put {0}.pdmodel or {0}.json beside them", file.stem().string());
}

}  // namespace

std::string Location::name() const {
  std::string prefix = graph.stem().string();
  if (prefix != "inference" && prefix != "model" && prefix != fluid_graph) return prefix;
  const fs::path folder = fs::absolute(graph).lexically_normal().parent_path().filename();
  return folder.empty() ? prefix : folder.string();
}

std::optional<Location> locate(const fs::path& path) {
  if (is_file(path)) return of_file(path);
  if (std::optional<Location> location = of_folder(path)) return location;
  return of_prefix(path);
}

}  // namespace hardtack::paddle
