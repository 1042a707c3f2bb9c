#include "run/firmware.h"

#include <algorithm>

#include "package/program_sources.h"
#include "support/error.h"
#include "support/files.h"
#include "support/progress.h"
#include "support/text.h"
#include "toolchain/c_toolchain.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

constexpr Board boards[] = {{"cortex-m4", "mps2-an386", 0x21000000},
                            {"cortex-m7", "mps2-an500", 0x60000000}};

// Nothing is mapped below the stack, so one that runs out faults.
constexpr std::string_view linker_script = R"(
MEMORY {{
  CODE : ORIGIN = 0, LENGTH = 4M
  STACK : ORIGIN = 0x20000000, LENGTH = 4M
  LARGE : ORIGIN = {address}, LENGTH = {bytes}
}}
SECTIONS {{
  .text : {{ KEEP(*(.vectors)) *(.text*) }} > CODE
  .data : {{ *(.rodata* .data* .bss*) . = ALIGN(64); ht_free_start = .; }} > LARGE
  /DISCARD/ : {{ *(.ARM.exidx* .ARM.extab*) }}
}}
ht_free_end = ORIGIN(LARGE) + LENGTH(LARGE);
ht_stack_top = ORIGIN(STACK) + LENGTH(STACK);
)";

fs::path library_of(const Built& built) {
  const auto is_library = [](const ManifestFile& file) { return file.path.ends_with(".a"); };
  const auto file = std::ranges::find_if(built.model.files, is_library);
  if (file == built.model.files.end() || !fs::exists(built.folder / file->path)) {
    throw UserError("{} has no static library of {}", printable(built.folder.string()),
                    built.model.name)
        .with_hint("build it with --emit static");
  }
  return fs::absolute(built.folder / file->path);
}

void write_harness(const Board& board, const fs::path& folder) {
  write_runtime_sources({"firmware/"}, folder);
  write_file(folder / "board.ld",
             fmt::format(linker_script, fmt::arg("address", board.memory_address),
                         fmt::arg("bytes", Board::memory_bytes)));
}

}  // namespace

const Board& board_for(const Target& target) {
  const Board* board = std::ranges::find(boards, target.emulated_cpus.at(0), &Board::cpu);
  HT_ASSERT(board != std::end(boards));
  return *board;
}

Firmware link_firmware(const Built& built, const Target& target) {
  const fs::path library = library_of(built);
  const Cache cache = Cache::open();
  const CToolchain toolchain(target, "", cache);
  CacheKey key;
  key.add("firmware").add(toolchain.identity()).add(target.name).add(built.model.name);
  key.add(sha256_of_file(library));
  return {cache.entry(key, [&](const fs::path& folder) {
    const Progress progress("Linking firmware around " + built.model.name);
    const CacheFolder sources = cache.scratch();
    write_harness(board_for(target), sources.path);
    toolchain.link_firmware(
        sources.path / "harness.c",
        {fmt::format("-Dht_describe={}_describe", built.model.name), "-Wl,-e,ht_reset"}, library,
        sources.path / "board.ld", Firmware{{folder}}.image());
  })};
}

}  // namespace hardtack
