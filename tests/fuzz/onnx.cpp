// An ONNX model, from its bytes to a checked graph.
#include "harness.h"
#include "import/import.h"
#include "ir/check.h"

void hardtack::fuzz::parse(std::string_view bytes) {
  const std::filesystem::path model = folder() / "model.onnx";
  write_file(model, bytes);
  check(import_model(model, {}).graph);
}
