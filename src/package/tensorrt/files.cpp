// tensorrt: libNAME_plugin.so, NAME_plugin.onnx, which uses it, and in NAME_plugin/ the library's
// sources with a Makefile.
#include <fmt/ranges.h>

#include "backend/runtime_bundle.h"
#include "package/tensorrt/installation.h"
#include "package/tensorrt/onnx_file.h"
#include "package/tensorrt/plugin_source.h"
#include "support/files.h"
#include "support/progress.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;
using tensorrt::Plugin;

void write_sources(const PackageInput& input, std::span<const Plugin> plugins,
                   const fs::path& source) {
  const fs::path folder = source.parent_path();
  make_folders(folder);
  std::vector<std::string> names;
  for (const Plugin& plugin : plugins) {
    names.push_back(plugin.files.name);
    for (const char* suffix : {".cu", ".h", ".cu.weights"})
      copy_file_atomically(plugin.files.file(suffix), folder / (plugin.files.name + suffix));
  }
  write_file(source, tensorrt::print_plugins(plugins));
  write_file(folder / "Makefile", fmt::format("plugin := {}\nmodels := {}\nbuilt_for := {}\n\n{}",
                                              source.stem().string(), fmt::join(names, " "),
                                              fmt::join(input.target->gpu.capabilities, " "),
                                              RuntimeBundle().paste("tensorrt/plugin.mk")));
}

void link_library(const PackageInput& input, std::span<const Plugin> plugins,
                  const fs::path& source, const fs::path& library) {
  const tensorrt::Installation& installation = *input.tensorrt;
  std::vector<fs::path> objects = {input.scratch / "plugin.o"};
  input.toolchain->compile_program(
      source, objects[0], {"-I" + installation.headers.string(), "-Wno-deprecated-declarations"});
  for (const Plugin& plugin : plugins) objects.push_back(plugin.files.file(".o"));

  // It exports nothing: its plugins register themselves as it is loaded.
  SharedLibraryOptions options{.soname = library.filename(), .version_script = "{ local: *; };\n"};
  if (installation.libraries.empty()) {
    note(
        "warning: TensorRT's folder has no libnvinfer.so, so the plugin does not name it: the "
        "process must have it loaded globally, as LD_PRELOAD does");
  } else {
    options.libraries = {"-L" + installation.libraries.string(), "-lnvinfer"};
  }
  input.toolchain->link_shared_library(objects, library, options);
}

}  // namespace

void make_tensorrt(const PackageInput& input, const fs::path& out) {
  const ModelFiles& model = input.models[0];
  const std::vector<Plugin>& plugins = *model.plugins;
  const std::string stem = input.name + "_plugin";
  if (plugins[0].replaces.empty()) {
    tensorrt::write_lone_node(plugins[0], out / (stem + ".onnx"));
  } else {
    tensorrt::write_with_plugins(model.source, model.import->fixed, plugins,
                                 out / (stem + ".onnx"));
  }
  const fs::path source = out / stem / (stem + ".cu");
  write_sources(input, plugins, source);
  if (input.tensorrt != nullptr)
    return link_library(input, plugins, source, out / ("lib" + stem + ".so"));
  note(fmt::format("Where TensorRT is installed, `make -C {0}` builds lib{0}.so.", stem));
}

}  // namespace hardtack
