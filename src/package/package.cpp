#include "package/package.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "import/import.h"
#include "package/enclave/enclave.h"
#include "package/oci/image.h"
#include "support/error.h"
#include "support/suggest.h"
#include "support/text.h"
#include "toolchain/cuda_toolkit.h"

namespace hardtack {
namespace {

bool has_linux(const Target& target) {
  return target.architecture.platform == Platform::linux_kernel;
}

bool is_gpu(const Target& target) { return target.architecture.platform == Platform::cuda; }

bool has_system(const Target& target) {
  return has_linux(target) || is_gpu(target) || target.architecture.platform == Platform::wasi;
}

bool is_solana(const Target& target) { return target.architecture.platform == Platform::solana; }

bool has_objects(const Target& target) { return !is_solana(target); }

bool is_processor(const Target& target) { return has_objects(target) && !is_gpu(target); }

bool takes_bundles(const Target& target) {
  return !is_gpu(target) && target.architecture.platform != Platform::wasi;
}

// Rows of one name suit different targets.
constexpr PackageKind kinds[] = {
    {.name = "exe", .one_for_each_model = true, .suits = has_system, .make = make_executable},
    {.name = "exe", .one_for_each_model = true, .suits = is_solana, .make = make_solana_program},
    {.name = "source",
     .needs_compiler = false,
     .one_for_each_model = true,
     .suits = is_processor,
     .make = make_source},
    // Only the linked program tells how the weights are best packed.
    {.name = "source", .one_for_each_model = true, .suits = is_solana, .make = make_source},
    {.name = "source",
     .needs_compiler = false,
     .one_for_each_model = true,
     .suits = is_gpu,
     .make = make_cuda_source},
    {.name = "static", .suits = has_objects, .make = make_static_library},
    {.name = "shared", .suits = has_system, .make = make_shared_library},
    {.name = "wheel", .suits = has_linux, .make = make_wheel},
    {.name = "onnxruntime",
     .suits = has_linux,
     .make = make_onnxruntime,
     .check = check_for_onnxruntime,
     .links = onnxruntime_links,
     .make_stand_in = make_onnxruntime_wheel},
    {.name = "paddle",
     .suits = has_linux,
     .check = check_for_paddle,
     .make_stand_in = make_paddle_wheel},
    {.name = "glow", .one_for_each_model = true, .suits = takes_bundles, .make = make_glow_bundle},
    {.name = "server", .suits = has_linux, .make = make_server},
    {.name = "oci", .suits = oci::has_platform, .make = make_oci},
    {.name = "gramine", .suits = enclave::suits, .make = make_gramine, .is_enclave = true},
    {.name = "occlum", .suits = enclave::suits, .make = make_occlum, .is_enclave = true},
    {.name = "scone", .suits = enclave::suits, .make = make_scone, .is_enclave = true},
    // It needs a compiler only if TensorRT is there to compile against.
    {.name = "tensorrt",
     .needs_compiler = false,
     .one_for_each_model = true,
     .suits = is_gpu,
     .make = make_tensorrt},
};

bool suits(const PackageKind& kind, const Target& target) {
  return kind.suits == nullptr || kind.suits(target);
}

std::vector<std::string> usual_kinds(const Target& target) {
  if (target.gpu.is_jetson && !this_machine_is_a_jetson()) return {"source"};
  if (has_system(target) || is_solana(target)) return {"exe"};
  return {"source", "static"};
}

void check_kind(std::string_view name, const Target& target) {
  const std::vector<std::string_view> suitable = package_kinds(target);
  if (std::ranges::count(suitable, name) > 0) return;
  const bool is_known = std::ranges::count(kinds, name, &PackageKind::name) > 0;
  UserError error = is_known
                        ? UserError("there is no '{}' package for {}", name, target.name)
                        : UserError("this version of hardtack cannot emit '{}'", printable(name));
  throw std::move(error).with_hint("{}for {}, --emit takes: {}",
                                   is_known ? "" : did_you_mean(name, suitable), target.name,
                                   fmt::join(suitable, ", "));
}

/// A bundle's NAME.h is not that of the C interface, and for Solana its layout is its own too.
void check_glow_goes_with(const std::vector<std::string>& names, const Target& target) {
  if (std::ranges::count(names, "glow") == 0) return;
  for (const std::string& name : names) {
    const bool has_header = name == "source" || name == "static" || name == "shared";
    if (name == "glow" || (!has_header && !is_solana(target))) continue;
    throw UserError("for {}, --emit glow cannot share a folder with '{}'", target.name, name)
        .with_hint("build each by itself, with another -o");
  }
}

/// Puts the wheels that stand in for runtimes, if there are any, in the place of the plain one.
std::vector<PackageKind> with_stand_ins(std::vector<PackageKind> chosen) {
  const auto is_wheel = [](const PackageKind& kind) { return kind.name == "wheel"; };
  const bool has_wheel = std::ranges::any_of(chosen, is_wheel);
  std::vector<PackageKind> stand_ins;
  for (const PackageKind& kind : chosen) {
    if (kind.make == nullptr && !has_wheel) {
      throw UserError("there is a '{}' package only as a wheel", kind.name)
          .with_hint("use --emit {},wheel", kind.name);
    }
    if (kind.make_stand_in == nullptr || !has_wheel) continue;
    stand_ins.push_back({.name = "wheel",
                         .make = kind.make_stand_in,
                         .check = kind.make == nullptr ? kind.check : nullptr,
                         .stands_in_for = kind.name});
  }
  if (stand_ins.empty()) return chosen;
  std::erase_if(chosen,
                [&](const PackageKind& kind) { return is_wheel(kind) || kind.make == nullptr; });
  chosen.insert(chosen.end(), stand_ins.begin(), stand_ins.end());
  return chosen;
}

}  // namespace

bool PackageInput::has_kind(std::string_view kind) const {
  return std::ranges::count(kinds, kind) > 0;
}

std::vector<std::filesystem::path> PackageInput::objects() const {
  std::vector<std::filesystem::path> objects;
  for (const ModelFiles& model : models) objects.push_back(model.file(".o"));
  return objects;
}

void refuse_changes(std::string_view kind, const std::filesystem::path& model,
                    const ImportOptions& options) {
  const std::vector<std::string_view> flags = changing_flags(options);
  if (flags.empty()) return;
  throw UserError("--emit {} cannot go with {}: a program that loads {} would get another model",
                  kind, flags.front(), printable(model.filename().string()))
      .with_hint("leave out {}, or make the change in the model's own file", flags.front());
}

bool can_read_weights(const PackageKind& kind) {
  return kind.name == "exe" || kind.name == "server" || kind.is_enclave;
}

bool has_kind(std::span<const PackageKind> kinds, std::string_view name) {
  return std::ranges::count(kinds, name, &PackageKind::name) > 0;
}

bool has_enclave(std::span<const PackageKind> kinds) {
  return std::ranges::any_of(kinds, &PackageKind::is_enclave);
}

std::span<const PackageKind> all_package_kinds() { return kinds; }

std::vector<std::string_view> package_kinds(const Target& target) {
  std::vector<std::string_view> names;
  for (const PackageKind& kind : kinds) {
    if (suits(kind, target)) names.push_back(kind.name);
  }
  return names;
}

std::vector<PackageKind> choose_package_kinds(std::vector<std::string> names,
                                              const Target& target) {
  if (names.empty()) names = usual_kinds(target);
  for (const std::string& name : names) check_kind(name, target);
  check_glow_goes_with(names, target);
  std::vector<PackageKind> chosen;
  for (const PackageKind& kind : kinds) {
    if (std::ranges::count(names, kind.name) > 0 && suits(kind, target)) chosen.push_back(kind);
  }
  for (PackageKind& kind : chosen) {
    if (kind.is_enclave) kind.one_for_each_model = std::ranges::count(names, "server") == 0;
  }
  return with_stand_ins(std::move(chosen));
}

}  // namespace hardtack
