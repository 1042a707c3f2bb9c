#include "driver/pytorch.h"

#include <algorithm>
#include <sstream>

#include "support/environment.h"
#include "support/error.h"
#include "support/extension.h"
#include "support/files.h"
#include "support/process.h"
#include "support/progress.h"
#include "support/python.h"
#include "support/text.h"
#include "toolchain/cache.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

// What python/hardtack/_pytorch/__main__.py writes.
constexpr const char* model_file = "model.onnx";
constexpr const char* ranges_file = "ranges.txt";  // Lines of LABEL MIN TYPICAL MAX.
constexpr const char* notes_file = "notes.txt";
constexpr const char* problem_file = "problem.txt";
constexpr const char* hint_file = "hint.txt";

/// The folder that holds the Python package which belongs to this command.
fs::path package_site() {
  fs::path staged = own_executable().parent_path() / "python";
  if (std::error_code no_file; fs::exists(staged / "hardtack/__init__.py", no_file)) return staged;
  const std::optional<PythonPackage> installed = find_python_package("hardtack");
  if (!installed) {
    throw EnvironmentError("reading a .pt2 file needs hardtack's Python package, which is missing")
        .with_hint("run `pip install '.[torch]'` in hardtack's checkout");
  }
  return installed->folder.parent_path();
}

/// Only hardtack is taken from that folder: its neighbours may be for another Python.
constexpr const char* run_converter = R"(
import runpy
import sys
from importlib import machinery, util

spec = machinery.PathFinder.find_spec("hardtack", [sys.argv.pop(1)])
sys.modules["hardtack"] = util.module_from_spec(spec)
spec.loader.exec_module(sys.modules["hardtack"])
runpy.run_module("hardtack._pytorch", run_name="__main__")
)";

void convert(const fs::path& program, const std::string& cc, const Cache& cache,
             const fs::path& folder) {
  const std::optional<PythonPackage> torch = find_python_package("torch");
  if (!torch) {
    throw EnvironmentError("reading a .pt2 file needs a Python with PyTorch, and none was found")
        .with_hint("run `pip install torch onnxscript`, with that Python on PATH");
  }
  const Progress progress(fmt::format("Converting {}, and checking it against PyTorch",
                                      printable(program.filename().string())));
  // It runs in the empty folder because Python imports from where it stands.
  const ProcessResult done =
      run_process({torch->python.string(), "-c", run_converter, package_site().string(),
                   fs::absolute(program).string(), cc},
                  {.folder = folder,
                   .environment = {{"HARDTACK", own_executable().string()},
                                   {"HARDTACK_CACHE", fs::absolute(cache.root()).string()}}});
  if (done.ok()) return;
  if (!fs::exists(folder / problem_file)) {
    throw EnvironmentError("{} {}:\n{}", torch->python.string(), done.ending(), done.err);
  }
  const std::string problem = read_file(folder / problem_file);
  const std::string hint = read_file(folder / hint_file);
  if (done.status == 2) throw UserError("{}", problem).with_hint("{}", hint);
  if (done.status == 3) throw EnvironmentError("{}", problem).with_hint("{}", hint);
  throw InternalError("{}", problem);
}

std::vector<std::pair<std::string, SizeRange>> exported_ranges(const fs::path& folder) {
  std::vector<std::pair<std::string, SizeRange>> ranges;
  std::istringstream lines(read_file(folder / ranges_file));
  std::string label;
  SizeRange range{.typical = 0};
  while (lines >> label >> range.min >> *range.typical >> range.max) {
    ranges.emplace_back(label, range);
  }
  return ranges;
}

}  // namespace

void convert_if_pytorch(ModelSource& source, const std::string& cc) {
  if (lower_case_extension(source.path) != ".pt2") return;
  const CacheKey key = CacheKey().add("pt2").add(sha256_of_file(source.path));
  const Cache cache = Cache::open();
  try {
    const CacheFolder entry =
        cache.entry(key, [&](const fs::path& folder) { convert(source.path, cc, cache, folder); });
    std::istringstream notes(read_file(entry.path / notes_file));
    for (std::string line; std::getline(notes, line);) note("warning: " + printable(line));
    source = {.path = entry.path / model_file,
              .name = source.name,
              .import = {.dims = exported_ranges(entry.path)},
              .converted_from = source.path,
              .lease = entry.lease};
  } catch (Error& error) {
    error.add_context(printable(source.path.string()));
    throw;
  }
}

void check_exported_ranges(const ModelSource& source) {
  if (source.converted_from.empty()) return;
  const auto exported = exported_ranges(source.path.parent_path());
  const auto check = [&](const std::string& label, const SizeRange& asked) {
    for (const auto& [name, range] : exported) {
      if (name != label || (range.min <= asked.min && asked.max <= range.max)) continue;
      throw UserError("{}: '{}' was exported for {}:{}, so it cannot be {}:{}",
                      printable(source.converted_from.string()), label, range.min, range.max,
                      asked.min, asked.max)
          .with_hint("stay within that range, or export it again with a wider torch.export.Dim");
    }
  };
  for (const auto& [label, range] : source.import.dims) check(label, range);
  for (const DeclaredInput& input : declared_inputs(source.path, {})) {
    for (const auto& [name, shape] : source.import.shapes) {
      if (name != input.name || shape.size() != input.labels.size()) continue;
      for (std::size_t axis = 0; axis < shape.size(); ++axis)
        check(input.labels[axis], shape[axis]);
    }
  }
}

}  // namespace hardtack
