// onnxruntime: a libonnxruntime.so that holds the models, made from runtime/onnxruntime.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "import/file_details.h"
#include "import/import.h"
#include "import/model_path.h"
#include "package/package.h"
#include "package/runtime_objects.h"
#include "runtime/onnxruntime/releases.h"
#include "support/error.h"
#include "support/files.h"
#include "support/sha256.h"
#include "support/text.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

constexpr const char* library_file = "libonnxruntime.so";
constexpr const char* current_soname = "libonnxruntime.so.1";

/// Gives the fields for a count and an array. C has no empty arrays.
std::string counted_array(std::string_view type, const std::vector<std::string>& rows) {
  if (rows.empty()) return "0, NULL";
  return fmt::format("{}, (const {}[]){{\n{}}}", rows.size(), type, fmt::join(rows, ",\n"));
}

/// ONNX Runtime's maps are in order of key.
template <typename Label>
std::vector<std::size_t> positions_in_order(const std::vector<Label>& labels, bool is_maps) {
  std::vector<std::size_t> positions(labels.size());
  std::iota(positions.begin(), positions.end(), 0);
  if (is_maps) std::ranges::stable_sort(positions, {}, [&](std::size_t i) { return labels[i]; });
  return positions;
}

std::string print_labelled_output(const LabelledOutput& output) {
  std::vector<std::string> classes;
  if (!output.texts.empty()) {
    for (const std::size_t i : positions_in_order(output.texts, output.is_maps))
      classes.push_back(fmt::format("{{{}, 0, {}}}", c_string_literal(output.texts[i]), i));
  } else {
    for (const std::size_t i : positions_in_order(output.numbers, output.is_maps)) {
      const auto bits = static_cast<std::uint64_t>(output.numbers[i]);
      classes.push_back(fmt::format("{{NULL, (int64_t){}ull, {}}}", bits, i));
    }
  }
  return fmt::format("{{{}, {}, {}}}", c_string_literal(output.name), output.is_maps,
                     counted_array("ort_class", classes));
}

std::vector<std::string> print_declared_axes(const std::vector<ManifestPort>& outputs,
                                             const FileDetails& details) {
  std::vector<std::string> rows;
  for (const ManifestPort& port : outputs) {
    const auto declared = std::ranges::find(details.outputs, port.name, &DeclaredPort::name);
    if (declared == details.outputs.end()) continue;
    const auto& shape = declared->shape;
    if (!shape || shape->size() != port.axes.size()) continue;
    for (std::size_t axis = 0; axis < port.axes.size(); ++axis) {
      const std::int64_t size = (*shape)[axis].size;
      if (port.axes[axis].extent || size < 0) continue;
      rows.push_back(fmt::format("{{{}, {}, {}}}", c_string_literal(port.name), axis, size));
    }
  }
  return rows;
}

std::string print_model(const ModelFiles& model) {
  const FileDetails details = file_details(model.source);
  std::vector<std::string> files;
  for (const auto& [location, path] : details.data_files)
    files.push_back(
        fmt::format("{{{}, \"{}\"}}", c_string_literal(location), sha256_of_file(path)));
  std::vector<std::string> outputs;
  outputs.reserve(details.labelled_outputs.size());
  for (const LabelledOutput& output : details.labelled_outputs)
    outputs.push_back(print_labelled_output(output));
  const std::vector<std::string> axes = print_declared_axes(model.description.outputs, details);
  return fmt::format(
      "{{{}_describe, {}, {}, {}}}", model.name, counted_array("ort_data_file", files),
      counted_array("ort_labelled_output", outputs), counted_array("ort_declared_axis", axes));
}

/// Defines what runtime/onnxruntime/catalogue.h declares.
std::string print_catalogue(const PackageInput& input) {
  std::string text = "#include \"catalogue.h\"\n";
  std::vector<std::string> rows;
  for (const ModelFiles& model : input.models) {
    text += fmt::format("const hardtack_model* {}_describe(void);\n", model.name);
    rows.push_back(print_model(model));
  }
  return text + fmt::format(
                    "const ort_model ort_models[] = {{\n{}}};\n"
                    "const size_t ort_model_count = {};\n"
                    "const char ort_build_info[] = {};\n",
                    fmt::join(rows, ",\n"), rows.size(),
                    c_string_literal(onnxruntime_build_info(input)));
}

/// A program asks for the node of the very release that it was linked against, so all must be
/// there. They can be empty: the loader lets a symbol that is in no node serve any of them.
std::string print_version_script(const PackageInput& input) {
  std::string script = "HARDTACK { local: ";
  for (const ModelFiles& model : input.models) script += model.name + "_*; ";
  script += "};\n";
  for (int minor = ORT_OLDEST_MINOR; minor <= ORT_LAST_MINOR; ++minor) {
    for (int patch = 0; patch <= ORT_LAST_PATCH; ++patch)
      script += fmt::format("VERS_1.{}.{} {{}};\n", minor, patch);
  }
  return script;
}

void check_ports(const std::string& model, const std::vector<ManifestPort>& ports) {
  for (const ManifestPort& port : ports) {
    if (port.dtype == DType::boolean || bit_width(port.dtype) >= 8) continue;
    throw UserError("'{}' of {} is {}, which --emit onnxruntime cannot take or give",
                    printable(port.name), model, port.dtype)
        .with_hint("cast it from or to a type of whole bytes in the model");
  }
}

}  // namespace

std::string onnxruntime_build_info(const PackageInput& input) {
  std::vector<std::string> names;
  names.reserve(input.models.size());
  for (const ModelFiles& model : input.models) names.push_back(model.name);
  return fmt::format("hardtack {} for {}, with {}", input.models[0].description.hardtack_version,
                     input.target->name, fmt::join(names, ", "));
}

void check_for_onnxruntime(const fs::path& model, const ImportOptions& options) {
  if (is_paddle_model(model)) {
    throw UserError("--emit onnxruntime needs an ONNX file, and {} is a Paddle model",
                    printable(model.string()))
        .with_hint("give the file that the program loads");
  }
  refuse_changes("onnxruntime", model, options);
  for (const LabelledOutput& output : file_details(model).labelled_outputs) {
    if (!output.texts.empty() || !output.numbers.empty()) continue;
    throw UserError("{}: output '{}' holds strings or maps that come from no classifier or ZipMap",
                    printable(model.string()), printable(output.name))
        .with_hint("--emit onnxruntime gives only those: export the model with numbers as outputs");
  }
}

void make_onnxruntime(const PackageInput& input, const fs::path& out) {
  for (const ModelFiles& model : input.models) {
    check_ports(model.name, model.description.inputs);
    check_ports(model.name, model.description.outputs);
  }
  // The stack protector's guard is a different symbol in each C library.
  RuntimeObjects library = compile_runtime(
      input,
      {"onnxruntime/", "common/", "program/array.", "program/describe.", "program/failure.",
       "program/hardtack_pool.", "program/narrow.", "program/packing.", "program/pages.",
       "program/session.", "program/sizes.h"},
      {"-fvisibility=hidden", "-fno-stack-protector", "-include", "weak_threads.h"});

  const fs::path catalogue = input.scratch / "catalogue.c";
  write_file(catalogue, print_catalogue(input));
  library.objects.push_back(input.scratch / "catalogue.o");
  input.toolchain->compile_program(catalogue, library.objects.back(),
                                   {"-fvisibility=hidden", "-I", library.folder.path});
  for (const fs::path& object : input.objects()) library.objects.push_back(object);
  input.toolchain->link_shared_library(library.objects, out / library_file,
                                       {.soname = current_soname,
                                        .version_script = print_version_script(input),
                                        .borrows_c_library = true});
}

Links onnxruntime_links() {
  Links links = {{current_soname, library_file}};
  for (int minor = ORT_OLDEST_MINOR; minor <= ORT_LAST_MINOR_WITH_OWN_SONAME; ++minor) {
    for (int patch = 0; patch <= ORT_LAST_PATCH_WITH_OWN_SONAME; ++patch)
      links[fmt::format("{}.1.{}.{}", library_file, minor, patch)] = library_file;
  }
  return links;
}

}  // namespace hardtack
