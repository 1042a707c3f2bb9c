#include "backend/solana/entry_point.h"

#include <algorithm>
#include <array>

#include "backend/runtime_bundle.h"
#include "backend/solana/transactions.h"
#include "runtime/solana/program/interface.h"
#include "support/error.h"
#include "support/rounding.h"
#include "support/sha256.h"
#include "support/units.h"

namespace hardtack::solana {
namespace {

constexpr std::int64_t kib = 1024;
constexpr std::int64_t largest_heap = 256 * kib;
constexpr std::int64_t largest_account = 10 * kib * kib;
/// Of the data that one program passes to another.
constexpr std::int64_t largest_instruction = 10 * kib;
/// A transaction loads 64 MiB at most. Some of that is left for the program.
constexpr std::int64_t most_loaded_bytes = 62 * kib * kib;

using Digest = std::array<std::byte, sizeof(ht_key)>;

Digest from_hex(const std::string& hex) {
  Digest digest;
  for (std::size_t i = 0; i < digest.size(); ++i)
    digest[i] = static_cast<std::byte>(std::stoi(hex.substr(2 * i, 2), nullptr, 16));
  return digest;
}

/// The chain of hashes that ht_seal_weights() computes.
std::string digest_of_part(std::span<const std::byte> part) {
  std::string digest;
  do {
    const std::size_t piece = std::min<std::size_t>(part.size(), HT_PIECE_BYTES);
    Sha256 hash;
    if (!digest.empty()) hash.update(from_hex(digest));
    hash.update(part.first(piece));
    digest = hash.hex();
    part = part.subspan(piece);
  } while (!part.empty());
  return digest;
}

std::uint64_t build_number(const EntryPointNeeds& needs) {
  Sha256 hash;
  hash.update(needs.source);
  hash.update(needs.weights);
  return std::stoull(hash.hex().substr(0, 16), nullptr, 16) | 1;
}

std::string print_key(const std::string& hex) {
  std::array<std::uint64_t, 4> words;
  std::ranges::copy(from_hex(hex), std::as_writable_bytes(std::span(words)).begin());
  return fmt::format("{{{{{:#x}ULL, {:#x}ULL, {:#x}ULL, {:#x}ULL}}}}", words[0], words[1], words[2],
                     words[3]);
}

}  // namespace

std::int64_t EntryPoint::heap_bytes() const {
  const std::int64_t used = round_up(layout.outputs.bytes, 8) + layout.workspace_bytes;
  return std::max(default_heap_bytes, round_up(used, kib));
}

std::int64_t EntryPoint::inputs_offset() const {
  return std::int64_t{sizeof(ht_run_header)} + round_up(layout.outputs.bytes, 8);
}

std::int64_t EntryPoint::run_bytes() const {
  return inputs_offset() + round_up(layout.inputs.bytes, 8) + layout.workspace_bytes;
}

std::optional<std::string> limit_passed(const Footprint& footprint) {
  const RunMemory& run = footprint.least;
  const EntryPoint entry{.layout = {.inputs = {.bytes = run.inputs},
                                    .outputs = {.bytes = run.outputs},
                                    .workspace_bytes = run.workspace}};
  if (entry.run_bytes() > largest_account) {
    return fmt::format("a run needs {}, and an account holds {}", format_bytes(entry.run_bytes()),
                       format_bytes(largest_account));
  }
  if (const std::int64_t loaded = entry.run_bytes() + footprint.weights;
      loaded > most_loaded_bytes) {
    return fmt::format("the weights and a run come to {}, and a transaction can load {} of them",
                       format_bytes(loaded), format_bytes(most_loaded_bytes));
  }
  return std::nullopt;
}

EntryPoint design_entry_point(const EntryPointNeeds& needs) {
  EntryPoint entry{.layout = needs.layout, .build = build_number(needs)};
  if (needs.weights_in_accounts) {
    std::span<const std::byte> rest = needs.weights;
    for (const std::int64_t bytes : needs.layout.weights_parts) {
      entry.weights_digests.push_back(digest_of_part(rest.first(bytes)));
      rest = rest.subspan(bytes);
    }
  }
  // Another program can pass more inputs than a transaction holds, so there may be both ways.
  entry.has_call =
      needs.takes_one_step && needs.layout.outputs.bytes <= HT_RETURN_BYTES &&
      std::int64_t{sizeof(ht_start_data)} + needs.layout.inputs.bytes <= largest_instruction &&
      entry.heap_bytes() <= largest_heap;
  entry.has_runs = !is_one_call(entry);
  return entry;
}

std::string print_program(const EntryPoint& entry, std::string_view model_source) {
  std::string text = fmt::format(
      "{}\n"
      "#define HT_BUILD {:#x}ULL\n"
      "#define HT_HAS_CALL {:d}\n"
      "#define HT_HAS_RUNS {:d}\n"
      "#define HT_RUN_BYTES {}\n"
      "#define HT_WEIGHTS_ACCOUNTS {}\n",
      model_source, entry.build, entry.has_call, entry.has_runs, entry.run_bytes(),
      entry.weights_accounts());
  if (entry.weights_accounts() > 0) {
    text += "#define HT_WEIGHTS_DIGESTS {";
    for (const std::string& digest : entry.weights_digests)
      text += fmt::format(" \\\n  {},", print_key(digest));
    text += "}\n";
  }
  return text + "\n" + RuntimeBundle().paste("solana/program.c");
}

}  // namespace hardtack::solana
