#include "import/foreign_formats.h"

#include "support/error.h"

namespace hardtack {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view zip_magic = "PK\x03\x04";
constexpr std::string_view export_from_pytorch =
    "load it in PyTorch and give the module to hardtack.compile(), or write a model file with "
    "torch.export.save() or torch.onnx.export()";
constexpr std::string_view export_from_keras =
    "load it in Keras, and export it with model.export(\"model.onnx\", format=\"onnx\")";

struct ForeignFormat {
  std::string_view magic;
  std::size_t offset;
  /// Text near the start of the file, which tells apart formats that have one container.
  std::string_view marker;
  std::string_view description;
  std::string_view cure;
};

/// The first row that fits is taken.
constexpr ForeignFormat foreign_formats[] = {
    {"version https://git-lfs", 0, "", "a Git LFS pointer",
     "fetch the file that it stands for with `git lfs pull`"},
    {zip_magic, 0, ".pkl", "a PyTorch checkpoint", export_from_pytorch},
    {zip_magic, 0, "metadata.json", "a Keras model", export_from_keras},
    {zip_magic, 0, ".npy", "a NumPy archive", "give the model first, and its inputs after -i"},
    {zip_magic, 0, "", "a zip archive",
     "unpack it; if it is a PyTorch checkpoint, export the model with torch.onnx.export()"},
    {"\x80\x02", 0, "", "a PyTorch checkpoint or another Python pickle", export_from_pytorch},
    {"\x80\x03", 0, "", "a PyTorch checkpoint or another Python pickle", export_from_pytorch},
    {"\x80\x04", 0, "", "a PyTorch checkpoint or another Python pickle", export_from_pytorch},
    {"\x80\x05", 0, "", "a PyTorch checkpoint or another Python pickle", export_from_pytorch},
    {"\x89HDF\r\n", 0, "", "a Keras (HDF5) file", export_from_keras},
    {"TFL3", 4, "", "a TFLite model",
     "convert it with `python -m tf2onnx.convert --tflite FILE --output model.onnx`"},
    {"ORTM", 4, "", "a model in ONNX Runtime's own format",
     "give the .onnx file that it was converted from"},
    {"\0\0\0\0{"sv, 4, "", "a safetensors file, which holds weights but no graph",
     "load the weights into their model and export that, for instance with "
     "`optimum-cli export onnx` or torch.onnx.export()"},
    {"GGUF", 0, "", "a GGUF file, which holds weights but no graph",
     "export the original model with `optimum-cli export onnx`"},
    {"\x1f\x8b", 0, "", "a gzip archive", "unpack it, and give the .onnx file inside"},
    {"<!", 0, "html", "a web page", "download the raw file, not the page that shows it"},
};

}  // namespace

void refuse_foreign_format(std::string_view bytes, std::string_view expected) {
  if (bytes.empty()) {
    throw UserError("the file is empty").with_hint("download, copy or export the model again");
  }
  const std::string_view head = bytes.substr(0, 512);
  for (const ForeignFormat& format : foreign_formats) {
    if (head.size() > format.offset && head.substr(format.offset).starts_with(format.magic) &&
        head.find(format.marker) != std::string_view::npos) {
      throw UserError("this is {}, not {}", format.description, expected)
          .with_hint("{}", format.cure);
    }
  }
}

}  // namespace hardtack
