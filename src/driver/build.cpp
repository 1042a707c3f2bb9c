#include "driver/build.h"

#include <algorithm>
#include <map>
#include <optional>

#include "driver/describe.h"
#include "package/install.h"
#include "package/package.h"
#include "support/error.h"
#include "support/files.h"
#include "support/progress.h"
#include "support/sha256.h"
#include "support/text.h"
#include "toolchain/cache.h"
#include "toolchain/toolchain.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

std::string stamps_of(const std::vector<fs::path>& files) {
  std::string stamps;
  for (const fs::path& file : files) stamps += file_stamp(file);
  return stamps;
}

/// One model, for one target.
class Build {
 public:
  Build(const ModelSource& source, const BuildOptions& options)
      : source_(source),
        name_(model_name(source)),
        target_(options.target),
        options_(describe_options(source.import, options)),
        files_(model_files(source.path, source.import)),
        cache_(Cache::open()),
        progress_("Reading " + source.path.filename().string()) {
    const auto needs_compiler = [](const std::string& kind) {
      return find_package_kind(kind).needs_compiler;
    };
    if (std::ranges::any_of(options_.emit, needs_compiler))
      toolchain_.emplace(target_, options_.cc, cache_);
  }

  Built run() {
    const std::string stamps = stamps_of(files_);
    bool from_cache = true;
    const CacheFolder entry = cache_.entry(key(), [&](const fs::path& folder) {
      from_cache = false;
      make(folder);
      if (stamps_of(files_) != stamps) {  // The result would be filed under another model's key.
        throw UserError("{} changed while it was being built", printable(source_.path.string()))
            .with_hint("build it again");
      }
    });
    Built built = open_built(entry.path);
    built.from_cache = from_cache;
    built.lease = entry.lease;
    return built;
  }

 private:
  CacheKey key() const {
    CacheKey key;
    key.add(name_).add(options_.cc).add(toolchain_ ? toolchain_->identity() : "");
    key.add(fmt::format("{} {} {} {} {} {}", target_.name, target_.cpu, target_.architecture.triple,
                        target_.isa.name, target_.l1_bytes, target_.l2_bytes));
    for (const std::string& kind : options_.emit) key.add("--emit").add(kind);
    for (const std::string& shape : options_.shapes) key.add("--shape").add(shape);
    for (const std::string& dim : options_.dims) key.add("--dim").add(dim);
    for (const std::string& fixed : options_.fixed) key.add("--fix").add(fixed);
    for (const std::string& tensor : options_.from) key.add("--from").add(tensor);
    for (const std::string& tensor : options_.to) key.add("--to").add(tensor);
    for (const std::string& state : options_.states) key.add("--state").add(state);
    for (const std::string& definition : options_.operators) key.add("--op").add(definition);
    for (const FixedInput& fixed : source_.import.fixed) {
      key.add(to_string(fixed.value.type())).add(sha256(fixed.value.bytes()));
    }
    for (const fs::path& file : files_) key.add(sha256_of_file(file));
    return key;
  }

  void make(const fs::path& out) {
    const CacheFolder work = cache_.scratch();
    const ModelFiles input{name_, work.path};
    const PackageInput package{name_,   {input},  &target_, toolchain_ ? &*toolchain_ : nullptr,
                               &cache_, work.path};
    ManifestModel model = write_c(input);
    if (toolchain_) {
      progress_.step(fmt::format("Compiling {}.c", name_));
      toolchain_->compile_model(input.file(".c"), input.file(".o"));
      model.compiler = toolchain_->version();
    }
    for (const std::string& kind : options_.emit) {
      progress_.step(fmt::format("Packaging {} as {}", name_, kind));
      find_package_kind(kind).make(package, out);
    }
    model.name = name_;
    model.source_sha256 = sha256_of_file(input.file(".c"));
    model.hardtack_version = HARDTACK_VERSION;
    model.isa = target_.isa.name;
    model.options = options_;
    model.files = describe_files(out);
    write_manifest(out, {target_.name, {std::move(model)}});
  }

  // The model's memory is given back when this returns, before the C compiler needs its own.
  ManifestModel write_c(const ModelFiles& input) {
    progress_.step("Optimising " + name_);
    const CompiledModel compiled(source_, target_);

    progress_.step("Packing the weights of " + name_);
    AtomicFile weights(input.file(".c.weights"));
    Sha256 hash;
    compiled.compilation().write_weights([&](std::span<const std::byte> piece) {
      weights.write(piece);
      hash.update(piece);
    });
    weights.commit();

    write_file(input.file(".h"), compiled.compilation().header(name_));
    write_file(input.file(".c"), compiled.compilation().source(name_, hash.hex()));
    return describe_model(compiled);
  }

  const ModelSource& source_;
  std::string name_;
  Target target_;
  ManifestOptions options_;
  std::vector<fs::path> files_;
  Cache cache_;
  std::optional<Toolchain> toolchain_;
  Progress progress_;
};

void check_names_differ(const std::vector<ModelSource>& models) {
  std::map<std::string, fs::path> owners;
  for (const ModelSource& model : models) {
    const auto [owner, is_new] = owners.emplace(model_name(model), model.path);
    if (is_new) continue;
    throw UserError("{} and {} would both be called {}", printable(owner->second.string()),
                    printable(model.path.string()), owner->first)
        .with_hint("give each its own name, as NAME=MODEL");
  }
}

}  // namespace

std::vector<std::string_view> package_kinds() {
  std::vector<std::string_view> names;
  for (const PackageKind& kind : all_package_kinds()) names.push_back(kind.name);
  return names;
}

std::vector<Built> build(const std::vector<ModelSource>& models, const BuildOptions& options,
                         const fs::path& out) {
  HT_ASSERT(!models.empty());
  check_names_differ(models);
  std::vector<Built> results;
  std::vector<fs::path> entries;
  for (const ModelSource& model : models) {
    results.push_back(build_in_cache(model, options));
    entries.push_back(results.back().folder);
  }
  const fs::path folder = out / results[0].target;
  install(entries, folder);
  for (Built& result : results) {
    result.folder = folder;
    result.lease.reset();
  }
  return results;
}

Built build_in_cache(const ModelSource& model, const BuildOptions& options) {
  return Build(model, options).run();
}

}  // namespace hardtack
