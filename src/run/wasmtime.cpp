#include "run/wasmtime.h"

#include "run/program_runner.h"
#include "support/error.h"
#include "support/python.h"

namespace hardtack {
namespace {

/// What `wasmtime run --dir=.` does, for the package has no such command. The first argument is
/// the folder to import the package from.
constexpr const char* run_module = R"(
import sys

sys.path[0] = sys.argv.pop(1)
import wasmtime

wasi = wasmtime.WasiConfig()
wasi.argv = sys.argv[1:]
wasi.inherit_stdout()
wasi.inherit_stderr()
wasi.preopen_dir(".", ".")
store = wasmtime.Store()
store.set_wasi(wasi)
linker = wasmtime.Linker(store.engine)
linker.define_wasi()
module = wasmtime.Module.from_file(store.engine, sys.argv[1])
try:
    linker.instantiate(store, module).exports(store)["_start"](store)
except wasmtime.ExitTrap as ending:
    sys.exit(ending.code)
)";

std::vector<std::string> wasmtime_command() {
  if (const auto command = find_program("wasmtime")) return {command->string(), "run", "--dir=."};
  if (const auto package = find_python_package("wasmtime")) {
    return {package->python.string(), "-c", run_module, package->folder.parent_path().string()};
  }
  throw EnvironmentError("cannot find wasmtime, which runs WebAssembly on this machine")
      .with_hint("install it with `pip install wasmtime`, or put the wasmtime command on PATH");
}

}  // namespace

Place wasmtime_place() {
  return program_place({.name = "wasmtime"}, launch_here(wasmtime_command()));
}

}  // namespace hardtack
