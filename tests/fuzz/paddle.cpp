// A Paddle model in either format: a choice, the graph, a mark, and the parameters.
#include "harness.h"
#include "import/import.h"
#include "ir/check.h"

void hardtack::fuzz::parse(std::string_view bytes) {
  constexpr std::string_view mark = "<parameters>";
  const std::filesystem::path graph =
      folder() / (take_choice(bytes) % 2 == 0 ? "legacy.pdmodel" : "pir.json");
  const std::size_t end = bytes.find(mark);
  write_file(graph, bytes.substr(0, end));
  write_file(std::filesystem::path(graph).replace_extension(".pdiparams"),
             end == std::string_view::npos ? "" : bytes.substr(end + mark.size()));
  check(import_model(graph, {}).graph);
}
