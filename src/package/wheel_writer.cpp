#include "package/wheel_writer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <climits>

#include "package/licence.h"
#include "package/python_text.h"
#include "package/runtime_objects.h"
#include "package/wheel_tags.h"
#include "package/zip.h"
#include "support/error.h"
#include "support/files.h"
#include "support/runtime_files.h"
#include "support/sha256.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

constexpr const char* library_file = "_library.so";
constexpr const char* call_file = "_call.so";

struct Member {
  std::string path;
  std::string_view content;
  std::string sha256 = hardtack::sha256(content);
};

bool is_python(std::string_view path) { return path.ends_with(".py"); }

fs::path link_models(const PackageInput& input) {
  std::string exports;
  for (const ModelFiles& model : input.models) exports += model.name + "_describe; ";
  fs::path library = input.scratch / library_file;
  input.toolchain->link_shared_library(
      input.objects(), library,
      {.soname = library_file,
       .version_script = fmt::format("{{ global: {}local: *; }};\n", exports)});
  return library;
}

fs::path link_native_call(const PackageInput& input) {
  // The stack protector's guard is a different symbol in each C library.
  const RuntimeObjects call = compile_runtime(
      input,
      {"python/call.c", "python/python_api.h", "common/threading.", "common/weak_threads.h",
       "program/array.", "program/describe.", "program/failure.", "program/growing.",
       "program/hardtack_pool.", "program/narrow.", "program/packing.", "program/pages.",
       "program/session.", "program/sizes.h"},
      {"-fvisibility=hidden", "-fno-stack-protector", "-include", "weak_threads.h"});
  fs::path library = input.scratch / call_file;
  input.toolchain->link_shared_library(
      call.objects, library,
      {.soname = call_file,
       .version_script = "{ global: hardtack_python_*; local: *; };\n",
       .borrows_c_library = true});
  return library;
}

void add_runtime(Wheel& wheel) {
  const std::string to = wheel.package + "/_runtime/";
  for (const RuntimeFile& file : runtime_files()) {
    const fs::path path = file.path;
    if (path.parent_path() == "python" && is_python(file.path))
      wheel.files[to + path.filename().string()] = file.text;
  }
  for (const std::string& folder : wheel.runtime_folders)
    wheel.add_from_runtime("python/" + folder, to + folder);
}

std::string print_models(const PackageInput& input) {
  std::string hashes;
  for (const ModelFiles& model : input.models)
    hashes += fmt::format("        \"{}\": \"{}\",\n", model.name, model.description.model_sha256);
  return fmt::format(R"(from pathlib import Path

from ._runtime.wheel import Models

MODELS = Models(
    library=Path(__file__).with_name("{}"),
    sha256={{
{}    }},
    target={},
    cpu={},
    hwcap={:#x},
)
)",
                     library_file, hashes, python_string_literal(input.target->name),
                     python_string_literal(input.target->cpu), input.target->hwcap);
}

/// The letter keeps pip from reading the hash as a number, and dropping its zeros.
std::string version_with_hash(const std::string& version, const std::vector<Member>& members) {
  Sha256 hash;
  for (const Member& member : members) hash.update(member.path + " " + member.sha256 + "\n");
  const bool has_label = version.find('+') != std::string::npos;
  return fmt::format("{}{}h{:.10}", version, has_label ? '.' : '+', hash.hex());
}

std::string print_metadata(const Wheel& wheel) {
  std::string text = fmt::format(
      "Metadata-Version: 2.1\nName: {}\nVersion: {}\nSummary: {}\nRequires-Python: >=3.9\n"
      "Requires-Dist: numpy>=1.19\n",
      wheel.distribution, wheel.version, wheel.summary);
  for (const std::string& requirement : wheel.requirements)
    text += fmt::format("Requires-Dist: {}\n", requirement);
  return text + "Description-Content-Type: text/markdown\n\n" + wheel.description;
}

std::string print_wheel_file(const std::vector<std::string>& platforms) {
  std::string text = fmt::format(
      "Wheel-Version: 1.0\nGenerator: hardtack {}\nRoot-Is-Purelib: false\n", HARDTACK_VERSION);
  for (const std::string& platform : platforms) text += fmt::format("Tag: py3-none-{}\n", platform);
  return text;
}

/// In the alphabet for URLs, without padding.
std::string base64_from_hex(std::string hex) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
  const std::size_t length = (4 * hex.size() + 5) / 6;
  hex += "00";
  std::string text;
  for (std::size_t i = 0; text.size() < length; i += 3) {
    const int twelve_bits = std::stoi(hex.substr(i, 3), nullptr, 16);
    text += {digits[twelve_bits / 64], digits[twelve_bits % 64]};
  }
  return text.substr(0, length);
}

void write_archive(const fs::path& path, const std::vector<Member>& members,
                   const std::string& record_path) {
  ZipWriter zip(path);
  std::string record;
  for (const Member& member : members) {
    zip.add(member.path, member.content, member.path.ends_with(".so"));
    record += fmt::format("{},sha256={},{}\n", member.path, base64_from_hex(member.sha256),
                          member.content.size());
  }
  zip.add(record_path, record + record_path + ",,\n");
  zip.commit();
}

/// How a distribution is spelt in the names of files.
std::string escaped(std::string name) {
  for (char& c : name) {
    if (c == '-' || c == '.') c = '_';
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return name;
}

}  // namespace

void Wheel::add_from_runtime(std::string_view folder, std::string_view to) {
  const std::string prefix = fmt::format("{}/", folder);
  for (const RuntimeFile& file : runtime_files()) {
    if (file.path.starts_with(prefix) && is_python(file.path))
      files[fmt::format("{}/{}", to, file.path.substr(prefix.size()))] = file.text;
  }
}

void write_wheel(Wheel wheel, const PackageInput& input, const fs::path& out) {
  add_runtime(wheel);
  wheel.files[wheel.package + "/_models.py"] = print_models(input);
  const MappedFile call(link_native_call(input));
  const MappedFile library(link_models(input));
  std::vector<Member> members;
  for (const auto& [path, text] : wheel.files) members.push_back({path, text});
  members.push_back({fmt::format("{}/_runtime/{}", wheel.package, call_file), call.text()});
  members.push_back({fmt::format("{}/{}", wheel.package, library_file), library.text()});

  wheel.version = version_with_hash(wheel.version, members);
  const bool is_portable = input.models[0].description.options.cc.empty();
  const std::vector<std::string> platforms = wheel_platforms(*input.target, is_portable);
  const std::string stem = fmt::format("{}-{}", escaped(wheel.distribution), wheel.version);
  const std::string file = fmt::format("{}-py3-none-{}.whl", stem, fmt::join(platforms, "."));
  if (file.size() > NAME_MAX) {
    throw UserError("the name {} is {} characters too long for a wheel", wheel.distribution,
                    file.size() - NAME_MAX)
        .with_hint("give a shorter one with --name");
  }

  const std::string metadata = print_metadata(wheel);
  const std::string wheel_file = print_wheel_file(platforms);
  members.push_back({stem + ".dist-info/METADATA", metadata});
  members.push_back({stem + ".dist-info/WHEEL", wheel_file});
  members.push_back({stem + ".dist-info/licenses/" + own_licence_file, own_licence()});
  write_archive(out / file, members, stem + ".dist-info/RECORD");
}

}  // namespace hardtack
