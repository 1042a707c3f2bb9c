#include <fmt/ranges.h>

#include <algorithm>

#include "kernel/c_writer.h"
#include "package/glow/bundle.h"
#include "support/runtime_files.h"

namespace hardtack::glow {
namespace {

using kernel::CWriter;

void define_config(const Bundle& bundle, CWriter& out) {
  // Callers take the first name that begins as they ask, so A1 must come before A12.
  std::vector<Placeholder> sorted = bundle.placeholders;
  std::ranges::sort(sorted, {}, &Placeholder::name);
  out.open("static const ht_glow_symbol ht_glow_symbols[] =");
  for (const Placeholder& each : sorted)
    out.line("{{\"{}\", {}, {}, HT_GLOW_MUTABLE}},", each.name, each.offset, each.elements);
  out.close(";");
  out.open("const ht_glow_config {}{} =", export_prefix, bundle.config());
  out.line("{}, {}, {}, {}, {}, ht_glow_symbols,", bundle.constant_bytes, bundle.mutable_bytes,
           bundle.activation_bytes, alignment, sorted.size());
  out.close(";");
}

}  // namespace

std::string print_entry(const Bundle& bundle, const ModelFiles& model, const Target& target) {
  CWriter out;
  out.line("#define HT_WEIGHTS_FROM_CALLER");
  out.line("#include \"{}.c\"", model.name);
  out.line("#define HT_GLOW_ENTRY {}{}", export_prefix, bundle.entry);
  if (target.architecture.platform == Platform::solana) {
    out.line("#define HT_GLOW_OUTPUTS {}", bundle.port_offsets[model.description.inputs.size()]);
    out.append(runtime_file("glow/solana_entry.h"));
  } else {
    out.line("#define HT_GLOW_OFFSETS {}", fmt::join(bundle.port_offsets, ", "));
    out.line("#define HT_GLOW_CONSTANT_BYTES {}", bundle.constant_bytes);
    out.line("#define HT_GLOW_ACTIVATION_BYTES {}", bundle.activation_bytes);
    out.append(runtime_file("glow/cpu_entry.h"));
  }
  if (bundle.api == Api::dynamic_table) {
    out.append(runtime_file("glow/config.h"));
    define_config(bundle, out);
  }
  return out.text();
}

}  // namespace hardtack::glow
