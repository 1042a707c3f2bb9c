#include "cli/model_flags.h"

#include <algorithm>
#include <charconv>

#include "driver/build.h"
#include "support/files.h"
#include "support/text.h"

namespace hardtack::cli {
namespace {

/// One --shape or --dim.
class Assignment {
 public:
  Assignment(std::string_view flag, std::string_view examples, const std::string& text)
      : flag_(flag), examples_(examples), text_(text), equals_(text.rfind('=')) {
    if (equals_ == std::string::npos || equals_ == 0) fail("a name and \"=\" must come first");
  }

  std::string name() const { return text_.substr(0, equals_); }

  SizeRange size() const { return parse_range(text_.substr(equals_ + 1)); }

  std::vector<SizeRange> shape() const {
    std::string axes = text_.substr(equals_ + 1);
    std::vector<SizeRange> sizes;
    if (axes.empty()) return sizes;
    std::replace_if(
        axes.begin(), axes.end(), [](char c) { return c == ',' || c == 'X'; }, 'x');
    for (const std::string& axis : split(axes, 'x')) sizes.push_back(parse_range(axis));
    return sizes;
  }

 private:
  [[noreturn]] void fail(std::string_view problem) const {
    throw UserError("{} {}: {}", flag_, text_, problem).with_hint("write it as {}", examples_);
  }

  std::int64_t parse_size(const std::string& digits) const {
    std::int64_t size = 0;
    const char* end = digits.data() + digits.size();
    const std::from_chars_result result = std::from_chars(digits.data(), end, size);
    if (result.ec != std::errc() || result.ptr != end || size < 0) {
      fail(fmt::format("\"{}\" is not a size", digits));
    }
    return size;
  }

  SizeRange parse_range(const std::string& range) const {
    std::vector<std::int64_t> sizes;
    for (const std::string& digits : split(range, ':')) sizes.push_back(parse_size(digits));
    if (sizes.size() > 3) fail(fmt::format("\"{}\" has more than three parts", range));
    if (!std::is_sorted(sizes.begin(), sizes.end())) {
      fail(fmt::format("the sizes in \"{}\" must not fall", range));
    }
    SizeRange result{.min = sizes.front(), .max = sizes.back()};
    if (sizes.size() == 3) result.typical = sizes[1];
    return result;
  }

  std::string_view flag_;
  std::string_view examples_;
  std::string text_;
  std::size_t equals_;
};

ModelSource parse_model(const std::string& argument) {
  std::error_code ignored;
  const std::size_t equals = argument.find('=');
  if (equals == std::string::npos || std::filesystem::exists(argument, ignored)) {
    return {.path = argument};
  }
  return {.path = argument.substr(equals + 1), .name = argument.substr(0, equals)};
}

/// The importer would only say that these are not models.
void refuse_what_is_built(const std::filesystem::path& path) {
  if (is_built(path)) {
    throw UserError("{} is already built, but a model is needed here", path.string())
        .with_hint("give the model's own file; only `run` and `bench` take what `build` wrote");
  }
  if (is_executable(path) && MappedFile(path).text().starts_with("\177ELF")) {
    throw UserError("{} is a program, and no manifest.json beside it describes it", path.string())
        .with_hint("a built program runs by itself: try it with --help");
  }
}

/// Whether an input, or an axis of one, has this name.
bool has_name(const ModelSource& source, const std::string& name) {
  const std::vector<DeclaredInput> inputs = declared_inputs(source.path);
  return std::any_of(inputs.begin(), inputs.end(), [&](const DeclaredInput& input) {
    return input.name == name || std::count(input.labels.begin(), input.labels.end(), name) > 0;
  });
}

/// Gives a setting to the models that have its name, or else to the one that "det:x" picks. That
/// order lets an input be called "input:0".
template <typename Setting>
void assign(std::vector<ModelSource>& sources,
            std::vector<std::pair<std::string, Setting>> ImportOptions::*list,
            const std::string& name, const Setting& setting) {
  const auto set = [&](ModelSource& source, const std::string& key) {
    std::erase_if(source.import.*list, [&](const auto& entry) { return entry.first == key; });
    (source.import.*list).emplace_back(key, setting);
  };
  bool taken = false;
  for (ModelSource& source : sources) {
    if (!has_name(source, name)) continue;
    set(source, name);
    taken = true;
  }
  if (taken) return;
  for (ModelSource& source : sources) {
    const std::string prefix = model_name(source) + ":";
    if (name.starts_with(prefix)) return set(source, name.substr(prefix.size()));
  }
  set(sources.front(), name);  // The importer refuses it, and lists the names that there are.
}

}  // namespace

Flags ModelFlags::declare() {
  return {
      {"--shape", "NAME=SHAPE", "Fix or bound an input's shape: x=1x3x224x224, x=1x3x32:960x32:960",
       &shapes},
      {"--dim", "NAME=SIZE", "Fix or bound a named dimension: seq=128, seq=1:512, seq=1:128:512",
       &dims},
      {"--cc", "COMMAND", "Compile with GCC or Clang in place of zig cc", &cc},
  };
}

std::vector<ModelSource> ModelFlags::sources(std::span<const std::string> arguments,
                                             const std::string& name) const {
  std::vector<ModelSource> sources;
  for (const std::string& argument : arguments) sources.push_back(parse_model(argument));
  for (const ModelSource& source : sources) refuse_what_is_built(source.path);
  if (!name.empty()) {
    if (sources.size() > 1) {
      throw UserError("--name names one model, but {} were given", sources.size())
          .with_hint("name each of them: det=a.onnx rec=b.onnx");
    }
    sources.front().name = name;
  }
  for (const std::string& text : shapes) {
    const Assignment shape("--shape", "x=1x3x224x224, or with ranges, x=1x3x32:960x32:960", text);
    assign(sources, &ImportOptions::shapes, shape.name(), shape.shape());
  }
  for (const std::string& text : dims) {
    const Assignment dim("--dim", "seq=128, seq=1:512 or seq=1:128:512 (min:typical:max)", text);
    assign(sources, &ImportOptions::dims, dim.name(), dim.size());
  }
  return sources;
}

ModelSource ModelFlags::source(const std::string& argument) const {
  return sources({&argument, 1}).front();
}

Flags ProgramFlags::declare() {
  Flags flags = {
      {"MODEL", "", "An ONNX file, or a BUILT: a folder that `build` wrote, or its program", &path},
      {"--name", "NAME", "Which model, if the BUILT folder holds several", &name},
      {"-t,--target", "TARGET", "The machine to compile for (default: host)", &target},
  };
  for (const Flag& flag : model.declare()) flags.push_back(flag);
  return flags;
}

Built ProgramFlags::open() const {
  if (!model.shapes.empty() || !model.dims.empty() || !model.cc.empty()) {
    throw UserError("{} is already built, so --shape, --dim and --cc cannot change it", path)
        .with_hint("give the model's own file, or build it again with those options");
  }
  Built built = open_built(path, name, target);
  if (target != "host" && target != built.target) {  // The default is no demand.
    throw UserError("{} is already built for {}, not for {}", path, built.target, target)
        .with_hint("leave out -t, or give the model's own file");
  }
  return built;
}

ModelSource ProgramFlags::source() const { return model.sources({&path, 1}, name).front(); }

Built ProgramFlags::build(const ModelSource& source) const {
  return build_in_cache(source, {.target = target, .cc = model.cc});
}

Flags declare(RunOptions& options) {
  return {
      {"--threads", "N", "How many threads to run on (default: 1)", &options.threads},
      {"--seed", "N", "The seed of random operators and made-up inputs (default: 0)",
       &options.seed},
  };
}

Flag json_flag(bool& json) { return {"--json", "", "Print the result as JSON", &json}; }

}  // namespace hardtack::cli
