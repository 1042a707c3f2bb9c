#include "run/data/output_files.h"

#include "run/data/image.h"
#include "run/data/json.h"
#include "run/data/numpy.h"
#include "support/extension.h"
#include "support/files.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

const Tensor& only_output(const fs::path& path, const NamedTensors& outputs) {
  if (outputs.size() == 1) return outputs.front().tensor;
  throw UserError("{} can hold one tensor, but the model has {} outputs", path.string(),
                  outputs.size())
      .with_hint("write them to an .npz or .json file");
}

void save_npy(const fs::path& path, const NamedTensors& outputs) {
  write_npy(path, only_output(path, outputs));
}

void save_json(const fs::path& path, const NamedTensors& outputs) {
  write_file(path, encode_json(outputs));
}

void save_png(const fs::path& path, const NamedTensors& outputs) {
  write_file(path, encode_png(only_output(path, outputs)));
}

struct Writer {
  std::string_view extension;
  void (*write)(const fs::path& path, const NamedTensors& outputs);
};

constexpr Writer writers[] = {
    {".npz", write_npz}, {".npy", save_npy}, {".json", save_json}, {".png", save_png}};

const Writer& writer_for(const fs::path& path) {
  for (const Writer& writer : writers) {
    if (writer.extension == lower_case_extension(path)) return writer;
  }
  throw UserError("cannot tell which format to write from the name {}", path.string())
      .with_hint("end it with .npz, .npy, .json or .png");
}

}  // namespace

void check_output_format(const fs::path& path) { writer_for(path); }

void write_outputs(const fs::path& path, const NamedTensors& outputs) {
  writer_for(path).write(path, outputs);
}

}  // namespace hardtack
