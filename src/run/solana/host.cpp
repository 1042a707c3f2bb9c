#include "run/solana/host.h"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <nlohmann/json.hpp>

#include "support/error.h"
#include "support/files.h"
#include "support/process.h"
#include "support/python.h"
#include "support/runtime_files.h"
#include "toolchain/cache.h"

namespace hardtack::solana {
namespace {

namespace fs = std::filesystem;

/// The package's place among its neighbours is that of hardtack.solana.
void write_package(const fs::path& package) {
  constexpr std::string_view sources = "solana/host/";
  for (const char* folder : {"", "_runtime", "solana"}) {
    make_folders(package / folder);
    write_file(package / folder / "__init__.py", "");
  }
  write_file(package / "_runtime/errors.py", runtime_file("python/errors.py"));
  for (const RuntimeFile& file : runtime_files()) {
    if (!file.path.starts_with(sources) || file.path.ends_with("host/__init__.py")) continue;
    const fs::path path = package / "solana" / file.path.substr(sources.size());
    make_folders(path.parent_path());
    write_file(path, file.text);
  }
}

/// The working folder is the user's, so nothing may be imported from it.
constexpr const char* start_package = R"(
import sys

if sys.path[0] == "":
    del sys.path[0]
sys.path.insert(0, sys.argv.pop(1))
sys.path.append(sys.argv.pop(1))
import runpy

runpy.run_module("hardtack_host.solana", run_name="__main__")
)";

[[noreturn]] void throw_failure(const ProcessResult& ended) {
  const auto failure = nlohmann::json::parse(ended.out, nullptr, false);
  if (!failure.is_object() || !failure.contains("error")) {
    if (ended.signal != 0) throw EnvironmentError("the Solana client {}", ended.ending());
    throw InternalError("the Solana client {}", ended.ending());
  }
  const std::string message = failure.value("error", "");
  const std::string hint = failure.value("hint", "");
  if (ended.status == 2) throw UserError("{}", message).with_hint("{}", hint);
  if (ended.status == 3) throw EnvironmentError("{}", message).with_hint("{}", hint);
  throw InternalError("{}", message);
}

struct HostCommand {
  std::vector<std::string> words;
  CacheFolder site;  ///< Keeps the package from being evicted.
};

HostCommand host_command(const std::string& verb, const std::vector<std::string>& arguments) {
  const PythonPackage solders = find_solders();
  const CacheFolder site =
      Cache::open().entry(CacheKey().add("solana host"),
                          [](const fs::path& folder) { write_package(folder / "hardtack_host"); });
  // -B, because an entry of the cache must not change.
  std::vector<std::string> command = {solders.python.string(),
                                      "-B",
                                      "-c",
                                      start_package,
                                      site.path.string(),
                                      solders.folder.parent_path().string(),
                                      verb};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return {std::move(command), site};
}

}  // namespace

PythonPackage find_solders() {
  const std::optional<PythonPackage> solders = find_python_package("solders");
  if (!solders) {
    throw EnvironmentError(
        "Solana's VM and clusters need a Python with solders, and none was found")
        .with_hint(
            "run `pip install '.[solana]'` in hardtack's checkout, or `pip install solders`");
  }
  return *solders;
}

std::string call_host(const std::string& verb, const std::vector<std::string>& arguments) {
  const HostCommand command = host_command(verb, arguments);
  ProcessResult ended = run_process(command.words, {.shares_terminal = true});
  if (!ended.ok()) throw_failure(ended);
  return std::move(ended.out);
}

void become_host(const std::string& verb, const std::vector<std::string>& arguments) {
  HostCommand command = host_command(verb, arguments);
  std::vector<char*> argv;
  argv.reserve(command.words.size() + 1);
  for (std::string& word : command.words) argv.push_back(word.data());
  argv.push_back(nullptr);
  ::execvp(argv[0], argv.data());
  throw EnvironmentError("cannot run {}: {}", argv[0], std::strerror(errno));
}

}  // namespace hardtack::solana
